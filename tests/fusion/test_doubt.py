"""A detector's confident mistakes, and looks that prove less than they seem to."""

from dataclasses import replace

import pytest

import scenemem as sm
from scenemem.fusion.merging import merge
from tests.boxworld import (
    CARD,
    MUG,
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


@pytest.fixture
def memory():
    return sm.SceneMemory(":memory:")


def test_a_phantom_does_not_bring_back_what_has_gone(memory):
    walk(memory, [TABLE, MUG])
    walk(memory, [TABLE])
    phantom = Block("mug", (-0.4, -0.45, 0.5), (0.15, 0.001, 0.15), 0.85)
    walk(memory, [TABLE, phantom], [0])
    walk(memory, [TABLE], [30, 60])
    assert (categories(memory, "gone"), story(memory, "mug")) == (["mug"], ["first_seen", "gone"])


def test_two_modest_sightings_bring_it_back(memory):
    walk(memory, [TABLE, MUG])
    mug = one(memory, "mug")
    walk(memory, [TABLE])
    walk(memory, [TABLE, MUG.at(-0.4, 0.1).called("mug", 0.8)], [0, 30])
    assert one(memory, "mug").id == mug.id


def test_a_phantom_on_a_cabinet_door_is_taken_back(memory):
    cabinet = Block("cabinet", (0, 0, 0.6), (0.9, 0.6, 1.2))
    walk(memory, [cabinet], [0, 60, 120, 180, 240, 300])
    walk(memory, [cabinet, Block("mug", (0, -0.3, 0.7), (0.2, 0.001, 0.2), 0.95)], [0])
    assert ("mug", "inside", "cabinet") in triples(memory)
    walk(memory, [cabinet], [20])
    assert categories(memory) == ["cabinet"]


def test_two_weak_sightings_under_two_names_do_not_agree(memory):
    walk(memory, [TABLE, MUG.called("toaster", 0.7)], [0])
    walk(memory, [TABLE, MUG.called("vase", 0.35)], [30])
    assert categories(memory) == ["dining table"]


def test_a_flat_thing_does_not_go_for_one_look_along_its_edge(memory):
    shelf, phone = (
        Block("dresser", (0, 0, 0.65), (0.3, 0.3, 1.3)),
        Block("phone", (0, 0, 1.305), (0.3, 0.3, 0.01)),
    )
    for x in (-0.3, 0, 0.3):
        memory.observe(*shot([shelf, phone], pose((x, -0.6, 2), phone.center)))
    frame, found = shot([shelf, phone._replace(label=None)], pose((0, -1.5, 1.32), phone.center))
    too_low = frame.pose.copy()
    too_low[2, 3] -= 0.035
    memory.observe(sm.Frame(frame.depth, frame.intrinsics, too_low, timestamp=frame.timestamp), found)
    assert story(memory, "phone") == ["first_seen"]


@pytest.mark.parametrize("turns_up", [False, True])
def test_misses_that_depth_cannot_confirm_count_only_once_its_like_turns_up(memory, turns_up):
    jar = Block("jar", (0.4, 0, 0.85), (0.2, 0.2, 0.2))
    walk(memory, [TABLE, jar])
    known = one(memory, "jar")
    stand_in = jar._replace(label=None)  # something that the detector has no name for fills its place
    for angle in [0, 30, 60, 30] * 6:
        memory.observe(*shot([TABLE, stand_in], around(angle)))
    walk(memory, [TABLE, stand_in, *[jar.at(-0.4, 0)] * turns_up])
    assert one(memory, "jar").id == known.id
    assert story(memory, "jar") == ["first_seen", *["moved"] * turns_up]


def test_a_thing_that_depth_often_looks_past_does_not_go_for_two_misses(memory):
    def look(*, found, too_far):
        frame, detections = shot([TABLE, MUG if found else MUG.called(None)])
        _, (_, mug) = trace([TABLE, MUG], frame.pose)
        memory.observe(replace(frame, depth=frame.depth + 0.055 * too_far * mug), detections)

    for step in range(36):
        look(found=True, too_far=step % 12 == 4)
    for _ in range(2):
        look(found=False, too_far=True)
    assert story(memory, "mug") == ["first_seen"]
    walk(memory, [TABLE], [0, 30, 60])
    assert story(memory, "mug") == ["first_seen", "gone"]


def test_a_merge_does_not_forget_how_often_a_thing_is_missed(memory):
    for step in range(45):
        walk(memory, [TABLE, CARD if step % 3 != 1 else CARD.called(None)], [30 * step])
    walk(memory, [TABLE, CARD, CARD.at(0.4, 0.2)], (0, 10))
    card, scrap = memory.objects("credit card")
    memory._edit(lambda scene: [merge(scene, card.id, scrap.id, None, memory.settings).id])
    walk(memory, [TABLE, CARD.called(None)], (0, 30, 60, 90))
    assert "gone" not in story(memory, "credit card")
