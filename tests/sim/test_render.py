import numpy as np
import pytest

from scenemem.model.box import Box
from scenemem.model.errors import InputError
from scenemem.sim import grid
from scenemem.sim.axes import camera_pose
from scenemem.sim.noise import Noise, NoiseSettings
from scenemem.sim.render import Renderer
from scenemem.sim.room import Rect, Room, Thing, walls_around
from scenemem.sim.support import set_open
from scenemem.sim.tour import smooth_tour, tour
from scenemem.sim.view import NOTHING

pytest.importorskip("open3d", reason="needs the sim extra", exc_type=ImportError)

FLOOR = Rect(-1, -2, 3, 2)
POSE = camera_pose((2.5, 0, 1.5), np.pi, 0.5)
ROOM = Room(
    "room",
    (
        Thing("table", "dining table", Box((1, -0.8, 0.35), (0.8, 0.8, 0.7), 0.3)),
        Thing("mug", "mug", Box((1, -0.8, 0.75), (0.1, 0.1, 0.1)), parents=("table",), pickupable=True),
        Thing("sofa", "sofa", Box((0, 1.2, 0.45), (0.9, 1.4, 0.9))),
        Thing("card", "card", Box((0.2, 1.2, 0.352), (0.1, 0.1, 0.004)), parents=("sofa",), pickupable=True),
        Thing("fridge", "fridge", Box((0, 0, 0.9), (0.7, 0.7, 1.8)), openable=True),
        Thing("egg", "egg", Box((0.1, 0, 1), (0.06, 0.06, 0.06)), parents=("fridge",), pickupable=True),
    ),
    walls_around(FLOOR),
    (FLOOR,),
)


@pytest.mark.parametrize("style", ["shapes", "boxes"])
def test_masks_lift_into_their_true_boxes(style):
    view = Renderer(ROOM, 320, 240, style=style).render(POSE)
    frame, found = view.frame, view.detections()
    assert {"table", "mug", "sofa", "fridge"} <= set(found.sources)
    assert found.ids is None and NOTHING not in view.instances
    for name, mask in zip(found.sources, found.masks, strict=True):
        rows, columns = np.nonzero(mask)
        rays = np.linalg.solve(frame.intrinsics, [columns, rows, np.ones(len(rows))])
        points = (frame.pose[:3, :3] @ (rays * frame.depth[mask])).T + frame.pose[:3, 3]
        assert ROOM.thing(name).box.contains(points, 1e-3).all()


def test_seats_show_what_lies_on_them_and_doors_hide_contents():
    def seen(room, style="shapes"):
        return Renderer(room, style=style).render(POSE).pixel_counts()

    assert "card" in seen(ROOM) and "card" not in seen(ROOM, "boxes")
    assert "egg" not in seen(ROOM) and "egg" in seen(set_open(ROOM, "fridge", True))


def test_noise_is_seeded_and_has_the_stated_rates():
    view = Renderer(ROOM, 80, 80).render(POSE)
    noise, things = Noise("standard", seed=1), len(view.detections())
    results = [noise(view) for _ in range(600)]
    again = Noise("standard", seed=1)(view)
    assert np.array_equal(again[0].depth, results[0][0].depth)
    assert np.array_equal(again[1].masks, results[0][1].masks)
    kept = [f for _, d in results for s, f in dict(zip(d.sources, d.faults, strict=True)).items() if s]
    assert len(kept) / (600 * things) == pytest.approx(0.85, abs=0.03)
    assert np.mean(["wrong label" in f for f in kept]) == pytest.approx(0.15, abs=0.03)
    assert np.mean(["split" in f for f in kept]) == pytest.approx(0.05, abs=0.02)
    assert np.mean([None in d.sources for _, d in results]) == pytest.approx(0.3, abs=0.06)
    assert np.mean([f.depth == 0 for f, _ in results]) == pytest.approx(0.02, abs=0.002)
    assert np.std([f.pose[:3, 3] - POSE[:3, 3] for f, _ in results]) == pytest.approx(0.005, rel=0.1)


def test_hard_noise_confuses_and_drifts():
    noise = Noise("hard")
    results = [noise(view) for view in Renderer(ROOM, 80, 80).views([POSE] * 100, fps=0.5)]
    assert any("cup" in found.labels for _, found in results)
    assert np.linalg.norm(results[-1][0].pose[:3, 3] - POSE[:3, 3]) == pytest.approx(0.08, abs=0.02)


def test_hard_noise_merges_only_touching_things_of_like_size():
    mugs = [
        Thing(f"mug {y}", "mug", Box((1, y, 0.8), (0.2, 0.2, 0.2)), parents=("table",))
        for y in (-0.1, 0.1, 0.7)
    ]
    table = Thing("table", "dining table", Box((1, 0, 0.35), (1.4, 2, 0.7)))
    view = Renderer(
        Room("room", (table, *mugs), walls_around(FLOOR), (FLOOR,)), 160, 120, style="boxes"
    ).render(POSE)
    only_merging = NoiseSettings(
        missed=0, wrong_label=0, shifted=False, growth=0, split=0, phantom=0, merged=1
    )
    _, found = Noise(only_merging)(view)
    assert len(found) == 3
    assert (found.masks[found.faults.index(("merged",))] == np.isin(view.instances, (1, 2))).all()


def test_tours_keep_clear_of_furniture_and_do_not_depend_on_the_rate():
    slow, fast = smooth_tour(ROOM, fps=1, places=3), smooth_tour(ROOM, fps=10, places=3)
    assert np.allclose(slow, fast[::10])
    places = np.array([*fast, *tour(ROOM, 50)])[:, :2, 3]
    assert len(places) == len(fast) + 50 and grid.clear_of(ROOM.things, places, 0.1).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda: Renderer(ROOM, style="wire"),
        lambda: Renderer(ROOM, width=0),
        lambda: Noise("loud"),
        lambda: tour(ROOM, 0),
        lambda: ROOM.without("piano"),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(InputError):
        call()
