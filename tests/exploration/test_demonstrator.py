from itertools import pairwise

import numpy as np
import pytest

pytest.importorskip("open3d")
pytest.importorskip("gymnasium")

from scenemem.exploration.demonstrator import advice, demonstrate, waypoints
from scenemem.exploration.sightlines import Sightlines
from scenemem.sim.actions import ACTIONS, Move
from scenemem.sim.generate import generate_room
from scenemem.sim.raycast_env import RaycastEnvironment
from tests.exploration.rooms import room_of

ROOM = generate_room("bathroom", 1)


@pytest.fixture(scope="module")
def sight():
    return Sightlines.of(ROOM)


def test_estimated_pixels_agree_with_renderings(sight):
    env, rendered, picked = RaycastEnvironment(ROOM), [], range(0, len(sight.pixels), 37)
    for viewpoint in picked:
        env.reset(options={"start": sight.pose(viewpoint)})
        counts = env.truth.view.pixel_counts()
        assert {name for name, pixels in counts.items() if pixels >= 32} <= set(sight.names)
        rendered.append([counts.get(name, 0) for name in sight.names])
    rendered, estimated = np.array(rendered), sight.pixels[picked]
    assert ((rendered >= 16) == (estimated >= 16)).mean() > 0.97
    assert np.median(np.abs(estimated[rendered > 30] / rendered[rendered > 30] - 1)) < 0.2


def test_moves_end_where_the_environment_ends_them(sight, environment):
    env, rng = environment(ROOM), np.random.default_rng(0)
    here = sight.viewpoint(env.reset(seed=0)[0].agent)
    outcomes = set()
    for number in rng.integers(72, size=80):
        seen, there = env.step(number)[0], sight.after(here, ACTIONS[number])
        assert there == (None if seen.error else sight.viewpoint(seen.agent))
        outcomes.add(there is None)
        here = sight.viewpoint(seen.agent)
    assert outcomes == {True, False}


def test_a_demonstration_is_walkable_sees_all_and_keeps_to_its_steps(sight):
    path = demonstrate(sight, 3, 40)
    assert all(sight.after(a, sight.move(a, b)) == b for a, b in pairwise(path))
    assert (sight.shows[path].any(axis=0) == sight.shows.any(axis=0)).all()
    assert len(demonstrate(sight, 3, 2)) == 3


def test_waypoints_are_nearest_first_and_the_way_between_adds_views():
    pixels = np.zeros((5 * 8, 4))
    pixels[0, 0] = pixels[8 + 5, 1] = pixels[3 * 8 + 6, 0] = 99
    pixels[4 * 8 + 2, 2:] = 99
    corridor = Sightlines(np.column_stack([0.25 * np.arange(5), np.zeros(5)]), tuple("abcd"), pixels)
    assert waypoints(corridor, corridor.shows, 0, 40) == [8 + 5, 4 * 8 + 2]
    assert demonstrate(corridor, 0, 40)[3] == 3 * 8 + 6
    assert corridor.move(0, 8 + 5) == Move(0, 5)


def test_advice_leads_to_the_unseen_then_to_closer_looks_and_then_ends():
    pixels = np.zeros((5 * 8, 2))
    pixels[0, 0], pixels[8 + 3, 0], pixels[4 * 8 + 2, 1] = 40, 200, 99
    corridor = Sightlines(np.column_stack([0.25 * np.arange(5), np.zeros(5)]), tuple("ab"), pixels)
    assert advice(corridor, [0]).tolist() == [8 + 3]
    assert advice(corridor, [0, 3 * 8]).tolist() == [4 * 8 + 2]
    assert advice(corridor, [0, 4 * 8 + 2]).tolist() == list(range(3 * 8, 4 * 8))
    assert not len(advice(corridor, [8 + 3, 4 * 8 + 2]))


def test_an_empty_room_needs_no_step():
    assert demonstrate(Sightlines.of(room_of(size=(1.5, 1.5))), 0, 40) == [0]
