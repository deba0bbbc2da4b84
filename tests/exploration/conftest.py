import pytest

import scenemem as sm
from tests.exploration.rooms import SIDE


@pytest.fixture
def memory():
    with sm.SceneMemory(":memory:") as memory:
        yield memory


@pytest.fixture
def environment():
    pytest.importorskip("open3d")
    pytest.importorskip("gymnasium")
    from scenemem.sim.raycast_env import RaycastEnvironment

    return lambda room, **options: RaycastEnvironment(room, SIDE, SIDE, **options)
