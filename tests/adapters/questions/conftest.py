import uuid

import pytest

from scenemem import SceneMemory
from tests.adapters.questions.home import furnish
from tests.conftest import delete_scenes


@pytest.fixture(scope="package")
def home(server):
    """The furnished home, on each engine. Tests must not change it."""
    scene = f"test-{uuid.uuid4().hex[:12]}"
    with SceneMemory(**server, scene=scene) as memory:
        furnish(memory)
        yield memory
    delete_scenes(server, scene)


@pytest.fixture
def memory(engine):
    with SceneMemory(**engine) as memory:
        yield memory
