import numpy as np
import pytest

import scenemem as sm
from scenemem.perception.novelty import HEARTBEAT, SETTLING, Novelty
from tests.boxworld import CARD, MUG, TABLE, K, around, categories, pose, shot, story

SHADES = {"DiningTable": (150, 110, 70), "Mug": (200, 40, 40), "credit card": (120, 120, 140)}
QUIET = 14  # frames, after which a still camera is left alone


def film(takes, *, noisy=True, color=True, jitter=0.0):
    """Frames and detections of (blocks, camera), with a Kinect's noise and holes."""
    random, made, traced = np.random.default_rng(0), [], {}
    for time, (blocks, camera) in enumerate(takes):
        key = tuple(blocks), camera.tobytes()
        frame, found = traced[key] = traced.get(key) or shot(blocks, camera)
        depth, rgb = frame.depth, np.full((*frame.depth.shape, 3), 180.0)
        for label, mask in zip(found.labels, found.masks if len(found) else (), strict=True):
            rgb[mask] = SHADES[label]
        if noisy:
            depth = (depth + random.normal(0, 0.0015 * depth**2)) * (random.random(depth.shape) > 0.03)
            rgb += random.normal(0, 4, rgb.shape)
        pose = camera.copy()
        pose[:3, 3] += random.normal(0, jitter, 3)
        made.append((sm.Frame(depth, K, pose, rgb.astype(np.uint8) if color else None, time), found))
    return made


def still(*parts):
    return [(blocks, around(0)) for blocks, count in parts for _ in range(count)]


def kept(pairs, start=0):
    is_new = Novelty(start)
    return [number for number, (frame, _) in enumerate(pairs[start:], start) if is_new(frame)]


def test_a_still_camera_is_looked_through_at_first_and_then_seldom():
    pairs = film(still(([TABLE, MUG], 2 * HEARTBEAT + 1)), jitter=0.0005)
    assert kept(pairs) == [*range(SETTLING + 1), HEARTBEAT, 2 * HEARTBEAT]


@pytest.mark.parametrize(
    ("before", "after", "color"),
    [
        ([MUG], [], True),
        ([], [MUG], True),
        ([MUG], [MUG.at(0.33, 0)], True),
        ([CARD], [], True),  # too flat for depth
        ([], [CARD], True),
        ([MUG], [], False),
        ([], [MUG], False),
        ([MUG], [MUG.at(0.33, 0)], False),
    ],
)
@pytest.mark.parametrize("jitter", [0, 0.001])
def test_no_change_before_a_still_camera_is_skipped(before, after, color, jitter):
    takes = still(([TABLE, *before], QUIET), ([TABLE, *after], SETTLING))
    looks = kept(film(takes, color=color, jitter=jitter))
    assert QUIET - 1 not in looks
    assert looks[-SETTLING:] == list(range(QUIET, QUIET + SETTLING))


def test_a_thing_that_creeps_is_noticed():
    creeping = [([TABLE, MUG.at(0.3 + 0.003 * step, 0)], 1) for step in range(12)]
    assert max(kept(film(still(([TABLE, MUG], QUIET), *creeping)))) > QUIET


def test_a_change_is_noticed_after_the_camera_has_crept():
    takes = [([TABLE, CARD], around(min(0.1 * step, 1.2))) for step in range(20)] + [([TABLE], around(1.2))]
    assert [number for number in kept(film(takes)) if number > 15] == [20]


@pytest.mark.parametrize(("degrees", "least", "most"), [(0.4, 4, 8), (5, 20, 20)])
def test_a_moving_camera_is_looked_through_as_its_view_changes(degrees, least, most):
    assert least <= len(kept(film([([TABLE, MUG], around(degrees * step)) for step in range(20)]))) <= most


def test_votes_and_removals_take_effect_as_without_skipping():
    weak = MUG.called("Mug", 0.6)  # needs a second sighting
    parts = [([TABLE, CARD], 25), ([TABLE, CARD, weak], 25), ([TABLE, weak], 25), ([TABLE], 25)]
    pairs = film(still(*parts), noisy=False)
    looks = kept(pairs)
    assert len(looks) < 40
    with sm.SceneMemory(":memory:") as skipping, sm.SceneMemory(":memory:") as whole:
        whole.observe_all(pairs)
        skipping.observe_all((frame, found if n in looks else None) for n, (frame, found) in enumerate(pairs))
        assert categories(skipping) == ["dining table"]
        assert categories(skipping, "gone") == ["credit card", "mug"]
        assert all(story(skipping, name) == story(whole, name) for name in ("credit card", "mug"))


def test_a_shaking_camera_finds_that_a_flat_thing_went_while_it_looked_away():
    shake = np.random.default_rng(0).normal(0, 0.012, (60, 3))
    takes = [([TABLE, CARD], around(angle)) for angle in range(-60, 0, 6)]
    takes += [([TABLE], pose((0, -1.6, 1.5), (0, -4, 1)))] * 3
    takes += [([TABLE], pose((0, -1.6, 1.5), np.add((0, 0, 0.7), each))) for each in shake]
    pairs = film(takes, noisy=False)
    looks = kept(pairs)
    assert len(looks) < len(pairs) / 2
    with sm.SceneMemory(":memory:") as memory:
        memory.observe_all((frame, found if n in looks else None) for n, (frame, found) in enumerate(pairs))
        assert categories(memory, "gone") == ["credit card"]


def test_from_its_lead_in_it_decides_as_if_it_had_seen_all():
    pairs = film(still(([TABLE, MUG], 92), ([TABLE], 12)), noisy=False)
    start = Novelty.lead_in(95)
    assert start > 0
    assert [n for n in kept(pairs, start) if n >= 95] == [n for n in kept(pairs) if n >= 95] != []


def test_another_size_no_readings_or_no_colour_is_news():
    (frame, _), *_ = pairs = film(still(([TABLE], QUIET)))
    for other in (
        sm.Frame(frame.depth[:150], K, frame.pose, frame.color[:150]),
        sm.Frame(frame.depth, K, frame.pose),
        sm.Frame(0 * frame.depth, K, frame.pose, 0 * frame.color),
    ):
        assert kept([*pairs, (other, None)])[-1] == QUIET
    with pytest.raises(sm.InputError, match="expected a Frame"):
        Novelty()(frame.color)


def test_a_real_camera_in_a_hand(data_dir):
    recording = sm.read_sequence(data_dir / "rgbd/7scenes_redkitchen/consecutive60")
    assert 15 <= sum(map(Novelty(), recording)) <= 30


def test_a_small_thing_in_a_real_still_picture(data_dir):
    frame = sm.read_sequence(data_dir / "rgbd/7scenes_redkitchen/stride10")[0]
    color = frame.color.copy()
    color[300:308, 300:308] //= 2
    changed = sm.Frame(frame.depth, frame.intrinsics, frame.pose, color)
    same = sm.Frame(frame.depth, frame.intrinsics, frame.pose, frame.color)
    assert kept([(same, None)] * QUIET + [(changed, None)])[-2:] == [SETTLING, QUIET]
