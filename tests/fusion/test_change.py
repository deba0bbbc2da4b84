import numpy as np
import pytest

import scenemem as sm
from tests.boxworld import (
    CARD,
    MUG,
    STOOL,
    TABLE,
    Block,
    around,
    categories,
    one,
    pose,
    shot,
    story,
    trace,
    triples,
    walk,
)

ON_STOOL = MUG._replace(center=(1.5, 0.2, 0.66))
AT_STOOL = pose((1.5, -0.9, 1.4), (1.6, 0.2, 0.6))
PHANTOM = Block("bowl", (-0.4, 0.2, 0.7505), (0.2, 0.2, 0.001))


@pytest.fixture
def memory():
    memory = sm.SceneMemory(":memory:")
    walk(memory, [TABLE, MUG, CARD])
    return memory


def test_a_thing_goes_when_its_place_is_seen_without_it(memory):
    mug = one(memory, "mug")
    walk(memory, [TABLE, CARD], (0, 30))
    assert [each.id for each in memory.objects(status="gone")] == [mug.id]
    assert story(memory, "mug") == ["first_seen", "gone"]
    assert memory.events()[-1].before == mug.center
    assert all(mug.id not in (edge.subject, edge.object) for edge in memory.relations())


def test_a_flat_thing_goes_after_a_run_of_misses_and_not_before(memory):
    walk(memory, [TABLE, MUG], (0, 20))
    assert "credit card" in categories(memory)
    walk(memory, [TABLE, MUG], (340, 0, 20))
    assert categories(memory, "gone") == ["credit card"]


@pytest.mark.parametrize("thickness", [0.012, 0.016, 0.02, 0.024, 0.028])
def test_a_thing_goes_however_near_its_thickness_is_to_the_depth_slack(thickness):
    memory = sm.SceneMemory(":memory:")
    walk(
        memory,
        [TABLE, Block("phone", (0.2, 0, 0.75 + thickness / 2), (0.15, 0.07, thickness))],
        range(0, 370, 37),
    )
    walk(memory, [TABLE], range(0, 150, 30))
    assert categories(memory, "gone") == ["phone"]


def hidden():
    return shot([TABLE, Block(None, (0, -0.6, 0.7), (2, 0.05, 1.4))])


def out_of_view():
    return shot([TABLE], pose((0, -1.6, 1.5), (0, -4, 1)))


def too_far():
    frame, found = shot([TABLE], pose((3.9, -3.9, 1.5), (0, 0, 0.7)))
    small = sm.Frame(
        frame.depth[::3, ::3], frame.intrinsics / [[3], [3], [1]], frame.pose, timestamp=frame.timestamp
    )
    return small, sm.Detections(found.masks[:, ::3, ::3], found.labels)


def outside_the_vocabulary():
    return shot([TABLE], vocabulary=["dining table", "chair"])


def no_detector():
    return shot([TABLE])[0], None


@pytest.mark.parametrize("view", [hidden, out_of_view, too_far, outside_the_vocabulary, no_detector])
def test_nothing_goes_without_a_fair_look(memory, view):
    for _ in range(15):
        memory.observe(*view())
    assert categories(memory) == ["credit card", "dining table", "mug"]


def test_a_solid_thing_that_the_detector_misses_stays(memory):
    walk(memory, [TABLE, MUG.called(None), CARD], range(0, 360, 20))
    assert "mug" in categories(memory)


def test_a_narrower_detector_does_not_outvote(memory):
    walk(memory, [TABLE, MUG.called("cup")], range(0, 200, 10), vocabulary=["cup", "dining table"])
    assert one(memory, "mug").votes.keys() == {"mug"}
    assert not memory.objects("cup")


@pytest.mark.parametrize("old_place_first", [True, False])
def test_a_moved_thing_keeps_its_id_and_its_relations_follow(memory, old_place_first):
    mug = one(memory, "mug")
    room = [TABLE, CARD, STOOL, ON_STOOL]
    cameras = [pose((0, -1, 1.5), (-0.1, 0, 0.7))] * 2 + [AT_STOOL] * 2
    seen = [memory.observe(*shot(room, camera)) for camera in (cameras if old_place_first else cameras[::-1])]
    assert one(memory, "mug").id == mug.id
    assert one(memory, "mug").center == pytest.approx(ON_STOOL.center, abs=0.03)
    assert {edge for edge in triples(memory) if edge[:2] == ("mug", "standing_on")} == {
        ("mug", "standing_on", "stool")
    }
    moved = memory.events()[-1]
    assert (moved.kind, moved.object_id, moved.before) == ("moved", mug.id, mug.center)
    assert all(memory.get(id) for changes in seen for id in changes.object_ids)


def test_a_pushed_table_moves_as_one():
    memory = sm.SceneMemory(":memory:")
    walk(memory, [STOOL.at(0, 0)])
    walk(memory, [STOOL.at(0.3, 0)])
    assert one(memory, "stool").center[:2] == pytest.approx((0.3, 0), abs=0.03)
    assert story(memory, "stool") == ["first_seen", "moved"]


def test_a_thing_comes_back_under_its_old_id(memory):
    mug = one(memory, "mug")
    walk(memory, [TABLE, CARD])
    walk(memory, [TABLE, MUG, CARD])
    assert one(memory, "mug").id == mug.id
    assert story(memory, "mug") == ["first_seen", "gone", "appeared"]


def test_a_new_thing_in_a_known_place_has_appeared(memory):
    walk(memory, [TABLE, MUG, CARD, Block("vase", (-0.3, 0.2, 0.9), (0.15, 0.15, 0.3))])
    assert story(memory, "vase") == ["appeared"]


def test_a_weak_sighting_waits_for_a_second():
    memory = sm.SceneMemory(":memory:")
    memory.observe(*shot([TABLE, MUG.called("mug", 0.5)]))
    assert (categories(memory), categories(memory, "candidate")) == (["dining table"], ["mug"])
    memory.observe(*shot([TABLE, MUG.called("mug", 0.5)], around(20)))
    assert categories(memory) == ["dining table", "mug"]


def test_a_phantom_is_taken_back_and_leaves_no_history(memory):
    before = memory.events()
    memory.observe(*shot([TABLE, MUG, CARD, PHANTOM]))
    assert "bowl" in categories(memory)
    memory.observe(*shot([TABLE, MUG, CARD]))
    assert "bowl" not in categories(memory)
    walk(memory, [TABLE, MUG, CARD], range(0, 360, 30))
    assert memory.events() == before
    assert [each.center for each in memory.objects(status="candidate")] == [None]


@pytest.mark.parametrize("room", [[TABLE, CARD], [TABLE, CARD, MUG.at(-0.3, 0.25)]])
def test_a_late_frame_does_not_undo_a_departure(memory, room):
    late = [shot([TABLE, MUG, CARD], around(angle)) for angle in (0, 10, 20, 30)]
    walk(memory, room)
    before = [(each.id, each.center) for each in memory.objects("mug")], memory.events()
    memory.observe_all(late)
    assert ([(each.id, each.center) for each in memory.objects("mug")], memory.events()) == before


def test_old_votes_can_lose(memory):
    walk(memory, [TABLE, MUG.called("apple")], [0] * 100)
    apple = one(memory, "apple")
    walk(memory, [TABLE, MUG.called("apple sliced")], [0] * 14)
    assert one(memory, "apple sliced").id == apple.id
    assert memory.events()[-1].previous_category == "apple"


def test_a_held_thing_stays_out_of_the_map_and_keeps_its_id(memory):
    mug = one(memory, "mug")
    for angle, label in ((0, "mug"), (30, "jar"), (60, "mug")):
        camera = around(angle)
        in_hand = MUG.called(label)._replace(center=tuple(camera[:3] @ (0.1, 0.1, 0.5, 1)))
        assert memory.observe(*shot([TABLE, CARD, in_hand], camera), held=[mug]).object_ids[-1] == mug.id
        assert categories(memory) == ["credit card", "dining table"]
    memory.observe(*shot([TABLE, CARD, STOOL, ON_STOOL], AT_STOOL))
    assert one(memory, "mug").id == mug.id
    assert story(memory, "mug") == ["first_seen", "moved"]


def test_a_tracker_id_is_followed_anywhere():
    memory = sm.SceneMemory(":memory:")
    first = memory.observe(*shot([TABLE, MUG], ids=[1, 2])).object_ids[1]
    assert memory.observe(*shot([STOOL, ON_STOOL], AT_STOOL, ids=[3, 2])).object_ids[1] == first
    assert one(memory, "mug").center == pytest.approx(ON_STOOL.center, abs=0.03)


def test_appearance_tells_twins_apart():
    memory = sm.SceneMemory(":memory:")
    looks = [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
    _, red, blue = walk(memory, [TABLE, MUG, MUG.at(-0.3, 0)], embeddings=looks)[0].object_ids
    walk(memory, [TABLE])
    walk(memory, [TABLE, MUG.at(-0.5, 0.2), MUG.at(0.5, 0.2)], embeddings=looks)
    assert (memory.get(red).center[0], memory.get(blue).center[0]) == pytest.approx((-0.5, 0.5), abs=0.03)
    assert memory.get(red).embedding == (1, 0, 0)


def test_a_pinned_category_holds_through_votes_and_moves(memory):
    mug = memory.update(one(memory, "mug"), category="Kim's mug")
    walk(memory, [TABLE, MUG, CARD], range(0, 360, 20))
    walk(memory, [TABLE, MUG.at(-0.3, 0.25), CARD], vocabulary=["mug", "dining table"])
    assert (one(memory, "kim's mug").id, memory.objects("mug")) == (mug.id, [])
    assert memory.get(mug).center[0] == pytest.approx(-0.3, abs=0.03)


def test_each_object_has_a_pose_from_which_it_was_seen_well(memory):
    close = around(0, target=MUG.center, distance=0.5)
    memory.observe(*shot([TABLE, MUG, CARD], close))
    assert np.allclose(one(memory, "mug").seen_from, close)
    assert trace([TABLE, CARD], np.array(one(memory, "credit card").seen_from))[1][1].sum() > 40


def test_prune_drops_old_history_and_keeps_the_present(memory):
    walk(memory, [TABLE, CARD])
    cut = memory.events()[-1].time + 0.5
    walk(memory, [TABLE, CARD, STOOL.at(1.1, 0.6)])
    memory.prune(before=cut)
    assert (
        [event.category for event in memory.events()]
        == ["stool"]
        == [e.category for e in memory.events(since=cut)]
    )
    assert (categories(memory), categories(memory, "gone")) == (["credit card", "dining table", "stool"], [])
    assert all(each.seen_from for each in memory.objects())


def test_users_properties_and_edges_survive_leaving_and_merging(engine):
    link = """MATCH (o:Object {scene: $scene, id: $id}), (t:Object {scene: $scene, category: 'dining table'})
              CREATE (o)-[:BELONGS_WITH {since: 2020}]->(t)"""
    linked = """MATCH (o:Object {scene: $scene})-[r:BELONGS_WITH]->()
                RETURN o.id AS id, o.owner AS owner, r.since AS since"""
    with sm.SceneMemory(**engine) as memory:
        mug = walk(memory, [TABLE, MUG])[0].object_ids[1]
        double = memory.observe(*shot([STOOL, ON_STOOL], AT_STOOL)).object_ids[1]
        memory.update(double, owner="Kim")
        memory.query(link, {"id": double}, write=True)
        walk(memory, [TABLE], (0, 20))
        assert memory.query(linked) == [{"id": mug, "owner": "Kim", "since": 2020}]
        for _ in range(2):
            memory.observe(*shot([STOOL], AT_STOOL))
        assert memory.query(linked) == []
        walk(memory, [TABLE, MUG])
        assert memory.query(linked) == [{"id": mug, "owner": "Kim", "since": 2020}]


def test_a_tracker_that_starts_its_numbers_again_confuses_nothing():
    memory = sm.SceneMemory(":memory:")
    table, mug = walk(memory, [TABLE, MUG], ids=[1, 2])[0].object_ids
    assert {changes.object_ids for changes in walk(memory, [TABLE, MUG], ids=[2, 1])} == {(table, mug)}


def test_a_late_frame_adds_nothing_where_newer_ones_saw_nothing():
    memory = sm.SceneMemory(":memory:")
    walk(memory, [TABLE])
    memory.observe(*shot([TABLE, MUG], time=1))
    assert categories(memory) == ["dining table"]


def test_a_thing_that_was_never_missed_and_then_always_is_gone():
    memory = sm.SceneMemory(":memory:")
    poster = Block("poster", (0, 3.999, 1.5), (1, 0.002, 1))
    for blocks in [[poster]] * 3 + [[]] * 4:
        memory.observe(*shot(blocks, pose((0, 2, 1.5), (0, 4, 1.5))))
    assert story(memory, "poster") == ["first_seen", "gone"]


def test_a_thing_added_at_a_rough_place_is_the_one_seen_there():
    memory = sm.SceneMemory(":memory:")
    added = memory.add("dining table", center=(0.2, 0, 0.4))
    walk(memory, [TABLE])
    assert (one(memory, "dining table").id, story(memory, "dining table")) == (added.id, ["first_seen"])
    assert one(memory, "dining table").size == pytest.approx(TABLE.size, abs=0.05)
