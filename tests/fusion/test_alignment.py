import numpy as np
import pytest
from scipy import ndimage

import scenemem as sm
from tests.boxworld import CARD, MUG, TABLE, Block, around, categories, one, pose, shot, triples, walk


@pytest.fixture(params=["default", "paper"])
def either(request):
    return sm.SceneMemory(":memory:", preset=request.param)


@pytest.fixture
def memory():
    return sm.SceneMemory(":memory:")


def operations(changes):
    return {node.id: node.operation for node in changes.objects}


def test_add_then_update_then_replace(either):
    added = either.observe(*shot([TABLE, MUG.called("cup", 0.8)]))
    table, mug = added.object_ids
    assert operations(added) == {table: "ADD", mug: "ADD"}
    assert {edge.operation for edge in added.edges} == {"ADD"}

    replaced = either.observe(*shot([TABLE, MUG]))
    assert operations(replaced) == {table: "UPDATE", mug: "REPLACE"}
    assert list(either.get(mug).votes) == ["mug", "cup"]
    assert either.get(mug).label == "Mug"
    assert ("mug", "standing_on", "dining table") in triples(either)


def test_a_new_category_replaces_the_edges_that_depend_on_it(memory):
    memory.observe(*shot([TABLE, MUG.called("vase", 0.8)]))
    changes = memory.observe(*shot([TABLE, MUG.called("sponge")]))
    (edge,) = [edge for edge in changes.edges if edge.operation == "REPLACE"]
    assert (edge.previous_predicate, edge.predicate) == ("standing_on", "lying_on")


def test_replace_keeps_only_the_geometry_of_the_winning_category(either):
    frame, found = shot([Block("box", (0, 0, 0.3), (0.6, 0.4, 0.6))])
    left = found.masks[0] & (np.arange(240) < 132)
    either.observe(frame, sm.Detections(found.masks, ["crate"], [0.76]))
    for _ in range(3):
        either.observe(frame, sm.Detections([left], ["box"], [0.9]))
    assert either.points(one(either, "box"))[:, 0].max() < 0.15


def test_a_larger_or_surer_view_casts_a_heavier_vote(either):
    either.observe(*shot([TABLE, MUG.called("cup", 0.9)], around(0, distance=1.0)))
    either.observe(*shot([TABLE, MUG.called("jar", 0.9)], around(0, distance=1.7)))
    either.observe(*shot([TABLE, MUG.called("can", 0.2)], around(0, distance=1.0)))
    assert list(one(either, "cup").votes) == ["cup", "jar", "can"]


def test_a_walk_around_gives_one_true_box_a_thing(memory):
    walk(memory, [TABLE, MUG, CARD], range(0, 360, 45))
    assert categories(memory) == ["credit card", "dining table", "mug"]
    for block, found in zip([TABLE, MUG, CARD], memory.objects(), strict=True):
        assert found.center == pytest.approx(block.center, abs=0.02)
        assert found.size == pytest.approx(block.size, abs=0.04)
    assert ("dining table", "supported_by", "floor") in triples(memory)


def test_opposite_sides_are_one_thing(memory):
    walk(memory, [TABLE, MUG], (0, 180))
    assert categories(memory) == ["dining table", "mug"]


def test_grown_masks_do_not_spill_on_to_the_background(memory):
    frame, found = shot([TABLE, MUG])
    memory.observe(frame, sm.Detections([ndimage.binary_dilation(found.masks[1], iterations=2)], ["mug"]))
    assert np.abs(memory.points(one(memory, "mug")) - MUG.center).max() < 0.11


def test_a_row_of_touching_namesakes_stays_a_row(memory):
    drawers = [Block("drawer", (0.3 * step, 0, 0.6), (0.3, 0.4, 0.15)) for step in range(-2, 3)]
    for step in range(10):
        missed = [block.called(None) if index == step % 5 else block for index, block in enumerate(drawers)]
        memory.observe(*shot(missed, around(8 * step - 40)))
    assert sorted(round(each.center[0], 1) for each in memory.objects()) == [-0.6, -0.3, 0, 0.3, 0.6]


def test_a_split_mask_joins_one_object(memory):
    walk(memory, [TABLE])
    frame, found = shot([TABLE])
    left = np.arange(240) < 110
    changes = memory.observe(
        frame, sm.Detections([found.masks[0] & left, found.masks[0] & ~left], ["dining table"] * 2)
    )
    assert changes.object_ids == (one(memory, "dining table").id,) * 2


def test_two_names_for_one_mask_are_two_votes(memory):
    frame, found = shot([TABLE, MUG])
    changes = memory.observe(frame, sm.Detections(found.masks[[1, 1]], ["cup", "mug"], [0.6, 0.9]))
    assert changes.object_ids == (one(memory, "mug").id,) * 2
    assert list(one(memory, "mug").votes) == ["mug", "cup"]


def test_pieces_of_a_long_counter_merge_and_the_old_id_follows(memory):
    counter = Block("counter top", (0, 0, 0.45), (6, 0.6, 0.9))
    ends = [memory.observe(*shot([counter], pose((x, -1, 1.5), (x, 0, 0.8)))).object_ids[0] for x in (-2, 2)]
    assert len(set(ends)) == 2
    memory.observe(*shot([counter], pose((0, -3.5, 1.5), (0, 0, 0.8))))
    assert one(memory, "counter top").size[0] > 4.5
    assert memory.get(ends[1]).id == ends[0]
    assert [(event.object_id, event.other_id) for event in memory.events() if event.kind == "merged"] == [
        tuple(ends)
    ]


def test_neighbours_first_seen_under_one_mask_come_apart(memory):
    books = [Block("book", (x, 0, 0.8), (0.25, 0.3, 0.1)) for x in (-0.13, 0.13)]
    frame, found = shot([TABLE, *books])
    memory.observe(frame, sm.Detections([found.masks[1] | found.masks[2]], ["book"]))
    walk(memory, [TABLE, *books], range(0, 80, 10))
    assert sorted(each.center[0] for each in memory.objects("book")) == pytest.approx([-0.13, 0.13], abs=0.03)


def test_people_and_named_structure_are_not_objects(memory):
    frame, found = shot([TABLE, Block("person", (1.2, 0, 0.85), (0.4, 0.3, 1.7))])
    floor = ~found.masks.any(axis=0) & (np.arange(180) > 90)[:, None]
    changes = memory.observe(frame, sm.Detections([*found.masks, floor], [*found.labels, "Floor"]))
    assert changes.object_ids[1:] == (None, None)
    assert categories(memory) == ["dining table"]
    assert "floor" in {each.category for each in memory.structure()}


def test_masks_without_depth_give_no_object(memory):
    frame, found = shot([TABLE])
    blind = sm.Frame(np.full(frame.depth.shape, np.nan), frame.intrinsics, frame.pose)
    assert memory.observe(blind, found).object_ids == (None,)


def test_an_added_box_is_recognised_when_seen(memory):
    added = memory.add("mug", center=MUG.center, size=MUG.size)
    assert memory.observe(*shot([TABLE, MUG])).object_ids[1] == added.id
