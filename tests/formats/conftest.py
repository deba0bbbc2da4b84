import pytest

import scenemem as sm
from tests.boxworld import eventful, one


@pytest.fixture(scope="session")
def frames():
    return eventful()


@pytest.fixture
def home(frames):
    """A memory with no database that has seen a relabelling, a move and a removal."""
    with sm.SceneMemory(":memory:") as memory:
        memory.observe_all(frames)
        memory.update(one(memory, "mug"), owner='Zoë "<b>\x01', sizes=[1, 2])
        memory.add("keys")
        yield memory
