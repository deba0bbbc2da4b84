import dataclasses
import time

import numpy as np
import pytest

from scenemem.model.arrays import invert_rigid
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame

K = np.array([[50.0, 0, 31.5], [0, 50, 23.5], [0, 0, 1]])
DEPTH = np.linspace(1, 3, 48 * 64).reshape(48, 64)
POSE = np.array([[0.0, 0, 1, 2], [-1, 0, 0, 3], [0, -1, 0, 1.5], [0, 0, 0, 1]])
COLOR = np.zeros((48, 64, 3), np.uint8)


def frame(**changes):
    return Frame(**{"depth": DEPTH, "intrinsics": K, "pose": POSE, **changes})


@pytest.mark.parametrize(
    "changes",
    [
        {"depth": DEPTH.tolist(), "intrinsics": K.tolist(), "pose": POSE.tolist()},
        {"depth": DEPTH[:, :, None]},
        {"depth": np.asfortranarray(DEPTH)},
        {"depth": DEPTH.astype(">f4")},
        {"depth": DEPTH.astype(np.float16)},
        {"depth": (DEPTH * 1000).astype(np.uint16), "depth_scale": 1000},
        {"depth": (DEPTH * 5000).astype(">u2"), "depth_scale": np.float32(5000)},
        {"depth": DEPTH * 1000, "depth_scale": 1000},
    ],
)
def test_depth_becomes_float32_metres(changes):
    depth = frame(**changes).depth
    assert depth.dtype == np.float32
    assert depth.flags.c_contiguous
    np.testing.assert_allclose(depth, DEPTH, atol=2e-3)


@pytest.mark.parametrize(
    ("hole", "dtype"),
    [
        (np.nan, "f4"),
        (np.inf, "f4"),
        (-np.inf, "f8"),
        (-1, "f4"),
        (1e300, "f8"),
        (65535, "u2"),
        (65535, ">u2"),
    ],
)
def test_holes_become_zero(hole, dtype):
    depth = (DEPTH * 1000).astype(dtype)
    depth[:30] = hole
    stored = frame(depth=depth, depth_scale=1000).depth
    assert not stored[:30].any()
    assert stored[30:].all()


def test_masked_readings_are_holes():
    assert frame(depth=np.ma.masked_greater(DEPTH, 2)).depth.max() <= 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"depth": DEPTH * 1000}, "not in metres"),
        ({"depth": DEPTH, "depth_scale": 1000}, "not in metres"),
        ({"depth": (DEPTH * 1000).astype(np.uint16), "depth_scale": 0.001}, "not in metres"),
        ({"depth": DEPTH.astype(np.uint16)}, "pass depth_scale"),
        ({"depth_scale": 0}, "positive"),
        ({"depth_scale": "1000"}, "positive"),
        ({"depth": -DEPTH}, "negative"),
        ({"depth": DEPTH[0]}, r"shape \(H, W\)"),
        ({"depth": DEPTH > 2}, "bool"),
        ({"depth": None}, "NoneType"),
        ({"depth": "depth.png"}, "array of numbers"),
        ({"depth": [[1.0, 2.0], [3.0]]}, "not a regular array"),
        ({"pose": POSE.T}, "transposed"),
        ({"pose": POSE * [2, 2, 2, 1]}, "scaled"),
        ({"pose": POSE * [-1, 1, 1, 1]}, "mirrored"),
        ({"pose": POSE * np.nan}, "NaN"),
        ({"pose": POSE[:3]}, r"\(4, 4\), got \(3, 4\)"),
        ({"intrinsics": K.T}, "transposed"),
        ({"intrinsics": K * [1, -1, 1]}, "positive focal"),
        ({"intrinsics": K * [[10], [10], [1]]}, "another resolution"),
        ({"intrinsics": K * [0.01, 0.01, 1]}, "in pixels"),
        ({"intrinsics": K / [[64], [48], [1]]}, "in pixels"),
        ({"intrinsics": [50, 50, 32, 24]}, r"\(3, 3\)"),
        ({"color": COLOR / 255}, "uint8"),
        ({"color": COLOR.transpose(2, 0, 1)}, r"\(H, W, 3\)"),
        ({"color": COLOR[:24]}, "color_intrinsics"),
        ({"depth_to_color": np.eye(4)}, "needs color_intrinsics"),
        ({"color_intrinsics": K, "depth_to_color": POSE.T}, "depth_to_color is not rigid"),
        ({"timestamp": 1.7e12}, "milliseconds"),
        ({"timestamp": np.nan}, "Unix seconds"),
        ({"timestamp": "noon"}, "Unix seconds"),
        ({"detections": ["mug"]}, "must be Detections"),
    ],
)
def test_bad_input_names_its_cause(changes, message):
    with pytest.raises(InputError, match=message):
        frame(**changes)


def test_defaults():
    before = time.time()
    made = frame(color=np.zeros((96, 128, 4), np.uint8), color_intrinsics=K * [[2], [2], [1]])
    assert before <= made.timestamp <= time.time()
    assert made.color.shape == (96, 128, 3)
    assert (made.depth_to_color == np.eye(4)).all()
    assert frame(timestamp=0).timestamp == 0


def test_a_frame_keeps_its_own_copies():
    buffers = {"depth": DEPTH.astype(np.float32), "pose": POSE.copy(), "color": COLOR.copy()}
    made = frame(**buffers)
    for name, buffer in buffers.items():
        assert not np.shares_memory(getattr(made, name), buffer)
    with pytest.raises(dataclasses.FrozenInstanceError):
        made.pose = POSE
    assert dataclasses.replace(made, timestamp=5).timestamp == 5


def test_rigid_inverse():
    np.testing.assert_allclose(invert_rigid(POSE), np.linalg.inv(POSE), atol=1e-12)
