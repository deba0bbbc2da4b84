"""Scenes of blocks are ray-cast here, so each pixel's true object is known."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.perception.box_cut import cut_boxes


def legs(x0, x1, y0, y1, height, side=0.05):
    return [((x, y, 0), (x + side, y + side, height)) for x in (x0, x1 - side) for y in (y0, y1 - side)]


def chair(x, y):
    seat, back = ((x, y, 0.41), (x + 0.42, y + 0.42, 0.45)), ((x, y + 0.38, 0.45), (x + 0.42, y + 0.42, 0.98))
    return [seat, back, *legs(x, x + 0.42, y, y + 0.42, 0.41)]


ROOM = {
    "floor": [((-5, -5, -0.1), (5, 5, 0))],
    "wall": [((-5, 3.0, 0), (5, 3.1, 3))],
    "dining table": [((-0.7, 1.3, 0.71), (0.7, 2.1, 0.75)), *legs(-0.68, 0.68, 1.32, 2.08, 0.71, 0.07)],
    "chair 1": chair(-0.5, 2.0),
    "chair 2": chair(0.0, 2.05),
    "chair 3": chair(0.85, 1.7),
    "cup": [((-0.35, 1.5, 0.75), (-0.27, 1.58, 0.85))],
    "box": [((0.35, 1.65, 0.75), (0.55, 1.8, 0.87))],
    "paper": [((-0.1, 1.4, 0.75), (0.15, 1.7, 0.751))],
    "picture": [((-1.3, 2.998, 0.9), (-0.8, 3, 1.3))],
}
BOXED = [name for name in ROOM if name not in ("floor", "wall", "box")]


def camera(width):
    return np.array([[0.8 * width, 0, width / 2 - 0.5], [0, 0.8 * width, width * 3 / 8 - 0.5], [0, 0, 1]])


def looking(x=0.0, yaw=0, roll=0):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("ZXZ", (yaw, -118, roll), degrees=True).as_matrix()
    pose[:3, 3] = (x, 0, 1.5)
    return pose


def render(pose, width):
    """Depth, and each object's true mask."""
    v, u = np.mgrid[: width * 3 // 4, :width]
    rays = np.stack([u, v, np.ones_like(u)]).reshape(3, -1)
    inverse = 1 / (pose[:3, :3] @ np.linalg.inv(camera(width)) @ rays + 1e-12)
    depth, hit = np.full(u.size, np.inf), np.full(u.size, -1)
    for number, blocks in enumerate(ROOM.values()):
        for block in blocks:
            low, high = ((np.array(corner) - pose[:3, 3])[:, None] * inverse for corner in block)
            enter, leave = np.minimum(low, high).max(axis=0), np.maximum(low, high).min(axis=0)
            nearer = (enter <= leave) & (enter > 0) & (enter < depth)
            depth[nearer], hit[nearer] = enter[nearer], number
    return depth.reshape(u.shape), {name: hit.reshape(u.shape) == n for n, name in enumerate(ROOM)}


def boxes_of(truth, names=BOXED):
    found = [np.nonzero(truth[name]) for name in names]
    boxes = [(u.min(), v.min(), u.max() + 1, v.max() + 1) for v, u in found]
    return Detections.from_boxes(boxes, [name.rstrip(" 123") for name in names])


def kinect(depth):
    disparity = 1 / depth + np.random.default_rng(0).normal(0, 0.001, depth.shape)
    with np.errstate(divide="ignore"):
        return 1 / (np.round(disparity / 0.003) * 0.003)


def check(masks, truth):
    for name, mask in zip(BOXED, masks, strict=True):
        shared = (mask & truth[name]).sum()
        assert shared > 0.6 * truth[name].sum(), name
        assert shared > (0.7 if name in ("paper", "picture") else 0.93) * mask.sum(), name
    table = masks[BOXED.index("dining table")]
    for name in ("floor", "wall", "box", "cup", "chair 1", "chair 2"):
        assert (table & truth[name]).sum() < 0.1 * truth[name].sum(), name


@pytest.fixture(scope="module")
def view():
    depth, truth = render(looking(), 320)
    return Frame(depth, camera(320), looking()), truth


@pytest.mark.parametrize(
    ("pose", "width", "sensor"),
    [
        (looking(), 320, np.asarray),
        (looking(), 640, kinect),
        (looking(x=-0.4, yaw=-8, roll=4), 480, kinect),
    ],
)
def test_each_box_gives_its_object_alone(pose, width, sensor):
    depth, truth = render(pose, width)
    color = np.full((*depth.shape, 3), 120, np.uint8)
    color[truth["paper"] | truth["picture"]] = 240
    check(cut_boxes(Frame(sensor(depth), camera(width), pose, color), boxes_of(truth)), truth)


def test_boxes_in_another_camera_give_masks_in_the_depth_image(view):
    frame, truth = view
    shift = np.eye(4)
    shift[0, 3] = -0.05
    rig = Frame(frame.depth, frame.intrinsics, frame.pose, color_intrinsics=camera(480), depth_to_color=shift)
    check(cut_boxes(rig, boxes_of(render(looking(x=0.05), 480)[1])), truth)


def test_the_order_of_boxes_does_not_matter(view):
    frame, truth = view
    assert (cut_boxes(frame, boxes_of(truth)) == cut_boxes(frame, boxes_of(truth, BOXED[::-1]))[::-1]).all()


def test_a_thing_boxed_under_two_names_gets_its_mask_twice(view):
    frame, truth = view
    (box,) = boxes_of(truth, ["chair 3"]).boxes
    masks = cut_boxes(frame, Detections.from_boxes([box, box + np.array([-1, -1, 1, 1])], ["chair", "bench"]))
    assert masks[0].sum() > 500
    assert (masks[0] & masks[1]).sum() > 0.95 * masks[1].sum()


def test_colour_trims_the_corners_of_a_turned_flat_thing():
    v, u = np.mgrid[:240, :320]
    diamond = abs(u - 160) + abs(v - 120) < 40
    color = np.where(diamond[..., None], np.uint8([20, 20, 200]), np.uint8([180, 140, 90]))
    frame = Frame(np.ones((240, 320)), camera(320), np.eye(4), color)
    (mask,) = cut_boxes(frame, Detections.from_boxes([[120, 80, 201, 161]], ["book"]))
    assert (mask & diamond).sum() > 0.9 * (mask | diamond).sum()


def test_a_flat_thing_keeps_clear_of_a_solid_one_in_its_box(view):
    frame, truth = view
    cup, paper = boxes_of(truth, ["cup", "paper"]).boxes
    loose = (cup[0] - 2, cup[1], *paper[2:])
    masks = cut_boxes(frame, Detections.from_boxes([cup, loose], ["cup", "paper"]))
    left, top, right, bottom = cup.astype(int)
    assert masks[1].sum() > 0.8 * truth["paper"].sum()
    assert not masks[1, top - 2 : bottom + 2, left - 2 : right + 2].any()


def test_an_object_without_readings_does_not_get_its_background(view):
    frame, truth = view
    blind = Frame(np.where(truth["cup"], 0, frame.depth), frame.intrinsics, frame.pose)
    assert not cut_boxes(blind, boxes_of(truth, ["cup"])).any()


@pytest.mark.parametrize("box", [(400, 10, 500, 60), (-90, -90, -5, -5), (50, 50, 50, 80)])
def test_a_box_that_frames_nothing_gives_an_empty_mask(view, box):
    masks = cut_boxes(view[0], Detections.from_boxes([box], ["table"]))
    assert masks.shape == (1, 240, 320)
    assert not masks.any()


def test_frames_without_readings_or_boxes(view):
    frame, truth = view
    assert not cut_boxes(Frame(np.zeros((240, 320)), camera(320), np.eye(4)), boxes_of(truth)).any()
    assert cut_boxes(frame, Detections()).shape == (0, 240, 320)
    with pytest.raises(InputError, match="no boxes"):
        cut_boxes(frame, Detections([truth["cup"]], ["cup"]))
