import pytest

pytest.importorskip("torch")
pytest.importorskip("open3d")
pytest.importorskip("gymnasium")

import scenemem as sm
from scenemem.exploration import explore
from scenemem.learning.policy.loading import SHIPPED_WEIGHTS
from scenemem.learning.weights import provenance
from scenemem.sim.dataset import split_of
from scenemem.sim.generate import generate_room
from scenemem.sim.raycast_env import RaycastEnvironment


@pytest.mark.parametrize("name", SHIPPED_WEIGHTS)
def test_a_shipped_policy_adds_to_the_first_view_and_saw_only_training_rooms(name):
    counts, env = [], RaycastEnvironment(generate_room("bedroom", 27), 100, 100)
    with sm.SceneMemory(":memory:") as memory:
        explore(memory, env, name, steps=8, on_step=lambda *_: counts.append(len(memory.objects())))
    assert counts[-1] > counts[0]
    assert {split_of(room) for room in provenance(SHIPPED_WEIGHTS[name])["rooms"]} <= {"train", None}
    assert SHIPPED_WEIGHTS[name].stat().st_size < 5e6
