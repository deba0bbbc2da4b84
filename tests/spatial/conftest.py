import pytest

import scenemem as sm
from tests.spatial.flat import tour


@pytest.fixture(scope="session")
def flat_frames():
    return tour()


@pytest.fixture
def flat(flat_frames):
    memory = sm.SceneMemory(":memory:")
    memory.observe_all(flat_frames)
    return memory
