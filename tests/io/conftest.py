import json

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from tests.box_room import frames, orbit

CAMERA = [130.0, 130.0, 79.5, 59.5]


@pytest.fixture(scope="session")
def originals():
    return frames(orbit(11))


def text(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def quaternion_row(pose):
    return [*pose[:3, 3], *Rotation.from_matrix(pose[:3, :3]).as_quat()]


def files_of(layout, originals):
    """Each layout as its publishers describe it: depth units, image names, and the text files."""
    poses = [frame.pose for frame in originals]
    matrix = np.eye(4)
    matrix[:3, :3] = originals[0].intrinsics
    if layout == "tum":
        numbers = range(len(poses))
        return 5000, "depth/{}.png", "rgb/{}.png", {
            "depth.txt": text((100 + n, f"depth/{n}.png") for n in numbers),
            "rgb.txt": text((100.01 + n, f"rgb/{n}.png") for n in numbers),
            "groundtruth.txt": text([100 + n, *quaternion_row(poses[n])] for n in numbers),
            "recording.json": json.dumps({"intrinsics": CAMERA, "depth_scale": 5000, "up": "z"}),
        }  # fmt: skip
    if layout == "7scenes":
        return 1000, "frame-{:06}.depth.png", "frame-{:06}.color.png", {
            "camera-intrinsics.txt": text(matrix[:3, :3]),
            "gravity-direction.txt": "0\n0\n-1\n",
            **{f"frame-{n:06}.pose.txt": text(pose) for n, pose in enumerate(poses)},
        }  # fmt: skip
    if layout == "redwood":
        return 1000, "depth/{:05}.png", "image/{:05}.png", {
            "trajectory.log": "".join(f"{n} {n} {n + 1}\n{text(pose)}" for n, pose in enumerate(poses)),
            "camera_intrinsic.json": json.dumps({"intrinsic_matrix": matrix[:3, :3].T.ravel().tolist()}),
            "recording.json": '{"up": "z"}',
        }  # fmt: skip
    if layout == "replica":
        camera = dict(zip(("fx", "fy", "cx", "cy"), CAMERA, strict=True), scale=6553.5, w=160, h=120)
        return 6553.5, "results/depth{:06}.png", "results/frame{:06}.png", {
            "traj.txt": text(pose.ravel() for pose in poses),
            "../cam_params.json": json.dumps({"camera": camera}),
        }  # fmt: skip
    if layout == "scannet":
        return 1000, "depth/{}.png", "color/{}.png", {
            "intrinsic/intrinsic_depth.txt": text(matrix),
            "intrinsic/intrinsic_color.txt": text(np.diag([2, 2, 1, 1]) @ matrix),
            **{f"pose/{n}.txt": text(pose) for n, pose in enumerate(poses)},
        }  # fmt: skip
    return 1000, "depth/{}.png", "color/{}.png", {
        "poses.txt": text(map(quaternion_row, poses)),
        "recording.json": json.dumps({"intrinsics": CAMERA, "depth_scale": 1000, "up": "z"}),
    }  # fmt: skip


@pytest.fixture
def saved(tmp_path, originals):
    """Saves the frames in a layout, without the library's writer, and returns the folder."""

    def save(layout, name="scene"):
        folder = tmp_path / name
        scale, depth_name, color_name, texts = files_of(layout, originals)
        for file in (depth_name, color_name, *texts):
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
        for file, content in texts.items():
            (folder / file).write_text(content)
        for number, frame in enumerate(originals):
            Image.fromarray(np.rint(frame.depth * scale).astype(np.uint16)).save(
                folder / depth_name.format(number)
            )
            Image.fromarray(frame.color).save(folder / color_name.format(number))
        return folder

    return save
