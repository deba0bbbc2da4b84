import math

import pytest

from scenemem import InputError
from scenemem.model.box import Box
from scenemem.sim import grid, support
from scenemem.sim.generate import KINDS, generate_room
from scenemem.sim.placing import intersect
from scenemem.sim.rearrange import differences, rearranged
from scenemem.sim.room import Rect, Room, Thing, walls_around
from scenemem.sim.thor_metadata import load_room
from scenemem.sim.thor_rearrangement import before_and_after, read_episodes


def check(before, after):
    change, resting = differences(before, after), support.supporters(after.things)
    assert len(change.removed) == 3 and len(change.moved) >= 3 and not change.added
    for thing in map(after.thing, change.moved):
        if thing.parents:
            assert resting[thing.name].name in thing.parents
        else:
            assert thing.box.bottom <= support.ON_FLOOR
        others = [t for t in after.things if t.pickupable and t.name not in change.moved]
        assert not any(intersect(thing.box, other.box) for other in others)
    assert all(t.box == before.thing(t.name).box for t in after.things if t.name not in change.moved)
    assert len(grid.reachable(after)) > 0.6 * len(grid.reachable(before))


@pytest.mark.parametrize("kind", KINDS)
def test_things_go_and_move_to_free_supported_places(kind):
    room = generate_room(kind, 1)
    check(room, rearranged(room, 2))


def test_the_seed_decides():
    room = generate_room("kitchen", 0)
    assert rearranged(room, 1) == rearranged(room, 1) != rearranged(room, 2)


def test_contents_are_carried_along():
    floor = Rect(0, 0, 4, 4)
    things = [
        Thing("desk", "desk", Box((1, 1, 0.35), (1, 1, 0.7))),
        Thing("table", "dining table", Box((3, 3, 0.45), (1, 1, 0.9))),
        Thing("plate", "plate", Box((1, 1, 0.71), (0.25, 0.25, 0.02)), parents=["desk"], pickupable=True),
        Thing("egg", "egg", Box((1.03, 1, 0.73), (0.04, 0.04, 0.05)), parents=["plate"]),
    ]
    after = rearranged(Room("two tables", things, walls_around(floor), [floor]), remove=0, move=1)
    plate, egg = after.thing("plate"), after.thing("egg")
    assert (plate.parents, egg.parents) == (("table",), ("plate",))
    assert plate.box.bottom == pytest.approx(0.9, abs=1e-4)
    assert math.dist(plate.box.center, egg.box.center) == pytest.approx(math.hypot(0.03, 0.02))


def test_a_negative_count_is_refused():
    with pytest.raises(InputError, match="move must be"):
        rearranged(generate_room("bathroom"), move=-1)


@pytest.mark.parametrize("name", ["FloorPlan2", "FloorPlan203", "FloorPlan304", "FloorPlan405"])
def test_ithor_rooms_are_rearranged(data_dir, name):
    room = load_room(data_dir / f"ithor/events/{name}.json.gz")
    check(room, rearranged(room, 0))


def test_recorded_placements_put_things_on_supporters(data_dir):
    episodes = read_episodes(data_dir / "ithor/rearrangement.jsonl.gz")
    file, gaps, moved = data_dir / "ithor/events/FloorPlan2.json.gz", [], 0
    for episode in episodes["FloorPlan2"][:5]:
        before, after = before_and_after(file, episode)
        moved += len(differences(before, after).moved)
        for thing in after.things:
            hosts = [t for t in map(after.thing, thing.parents) if t.category == "counter top"]
            gaps += [abs(thing.box.bottom - host.box.top) for host in hosts if thing.pickupable]
    assert 3 <= moved <= 25
    assert sum(gap < 0.03 for gap in gaps) > 0.85 * len(gaps) > 20
    with pytest.raises(InputError, match="none of the objects"):
        before_and_after(file, episodes["FloorPlan401"][0])


def test_a_broken_episode_file_is_named(tmp_path):
    (tmp_path / "episodes.jsonl.gz").write_text("{}")
    with pytest.raises(InputError, match=r"episodes\.jsonl\.gz"):
        read_episodes(tmp_path / "episodes.jsonl.gz")
