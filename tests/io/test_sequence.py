import re
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from scenemem import InputError, read_sequence
from scenemem.io.poses import read_trajectory
from tests.recordings import REAL_RECORDINGS

LAYOUTS = ["tum", "7scenes", "redwood", "replica", "scannet", "plain"]


def assert_same(recording, originals):
    assert len(recording) == len(originals)
    for frame, original in zip(recording, originals, strict=True):
        np.testing.assert_allclose(frame.depth, original.depth, atol=6e-4)
        np.testing.assert_allclose(frame.pose, original.pose, atol=1e-6)
        np.testing.assert_array_equal(frame.intrinsics, original.intrinsics)
        np.testing.assert_array_equal(frame.color, original.color)


def rewrite(path, change):
    path.write_bytes(change(path.read_text()).encode())


def save_poses(folder, poses):
    np.savetxt(folder / "poses.txt", [pose.ravel() for pose in poses])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_frames_back_in_order_with_steady_times(saved, originals, layout):
    folder = saved(layout)
    recording = read_sequence(folder)
    assert_same(recording, originals)
    times = [frame.timestamp for frame in recording]
    assert times == sorted(set(times)) == [frame.timestamp for frame in read_sequence(folder)]
    assert recording.skipped == 0
    np.testing.assert_array_equal(recording[0].source_to_world, np.eye(4))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("separator", ["\t", ",", ", ", ";", "   "])
def test_text_reads_alike_however_it_was_saved(saved, originals, layout, separator):
    folder = saved(layout)
    for path in [*folder.rglob("*.txt"), *folder.glob("*.log")]:
        rewrite(
            path,
            lambda text: "\ufeff# a note\r\n\r\n" + text.replace(" ", separator).replace("\n", " \r\n\r\n"),
        )
    assert_same(read_sequence(folder), originals)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("damage", ["missing", "truncated", "empty"])
def test_a_bad_image_is_named_before_the_first_frame(saved, layout, damage):
    folder = saved(layout)
    for path in [path for path in folder.rglob("*.png") if re.search(r"7\D*$", path.name)]:
        whole = path.read_bytes()
        path.unlink()
        if damage != "missing":
            path.write_bytes(whole[: len(whole) // 2 if damage == "truncated" else 0])
        with pytest.raises(InputError, match=re.escape(str(path))):
            read_sequence(folder)
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("layout", "file"),
    [
        ("tum", "groundtruth.txt"),
        ("7scenes", "frame-000004.pose.txt"),
        ("redwood", "trajectory.log"),
        ("replica", "traj.txt"),
        ("scannet", "intrinsic/intrinsic_depth.txt"),
        ("plain", "poses.txt"),
        ("plain", "recording.json"),
    ],
)
def test_a_truncated_text_file_is_named(saved, layout, file):
    folder = saved(layout)
    rewrite(folder / file, lambda text: text[: len(text) * 3 // 5])
    with pytest.raises(InputError, match=file):
        read_sequence(folder)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0,5 0 0 0 0 0 1", "line 1.*decimal"),
        ("0 0 0 0 0 0 3", "line 1.*quaternion"),
        ("0 0 0 0", "line 9.*four lines of four"),
        ("tx ty tz qw qx qy qz", "line 2.*expected numbers"),
        ("x y z roll pitch yaw", "line 1.*a header that names"),
        ("#N/A 0 0 0 0 0 1", "line 1.*#N/A"),
        ("0 0 0 0 1", "line 1.*got 5 numbers"),
        ("1700000000000 0 0 0 0 0 0 1", "line 1.*milliseconds"),
        ("2 0 0 0 0 2 0 0 0 0 2 0", "line 1.*scaled"),
    ],
)
def test_a_bad_pose_is_refused_by_line(saved, line, message):
    folder = saved("plain")
    (folder / "poses.txt").write_text(f"{line}\n" * 11)
    with pytest.raises(InputError, match=message):
        read_sequence(folder)


@pytest.mark.parametrize(
    "text",
    [
        "# ground truth\n# timestamp tx ty tz qw qx qy qz\n5 1 2 3 0.8 0.6 0 0",
        "# format: time x y z qx qy qz qw in metres\n5 1 2 3 0.6 0 0 0.8",
        "sep=;\nRun 4\n;Time (s);q_w;q_x;q_y;q_z;X [m];Y [m];Z [m];quality of fix\n0;5;0.8;0.6;0;0;1;2;3;ok",
        "5 1 2 3 0.6 0 0 0.8\n# timestamp tx ty tz qx qy qz qw",
    ],
)
def test_a_header_says_which_column_is_which(tmp_path, text):
    (file := tmp_path / "poses.csv").write_text(text)
    ((time, pose),) = read_trajectory(file)
    assert (time, *pose[:3, 3], pose[2, 1]) == pytest.approx((5, 1, 2, 3, 0.96))


@pytest.mark.parametrize("word", ["-inf", "nan", "-1.#INF", "0"])
def test_untracked_frames_are_skipped_and_counted(saved, originals, word):
    folder = saved("scannet")
    (folder / "pose/3.txt").write_text(f"{word} {word} {word} {word}\n" * 4)
    recording = read_sequence(folder)
    assert recording.skipped == 1
    assert_same(recording, originals[:3] + originals[4:])


def test_tum_interpolates_poses_and_skips_frames_without_a_match(saved):
    folder = saved("tum")
    half = np.sqrt(0.5)
    (folder / "groundtruth.txt").write_text(
        f"99.99 0 0 0 0 0 0 1\n100.03 4 0 0 0 0 {half} {half}\n101.01 7 0 0 0 0 0 1\n102 0 0 0 0 0 0 1\n"
    )
    rewrite(folder / "rgb.txt", lambda text: text.replace("102.01", "102.3"))
    recording = read_sequence(folder)
    assert (len(recording), recording.skipped) == (2, 9)
    assert [frame.pose[0, 3] for frame in recording] == pytest.approx([1, 7])
    assert Rotation.from_matrix(recording[0].pose[:3, :3]).magnitude() == pytest.approx(np.pi / 8)


def full_size(folder):
    for path in folder.rglob("*.png"):
        Image.open(path).resize((640, 480), Image.Resampling.NEAREST).save(path, compress_level=0)


def test_a_freiburg_name_brings_the_published_camera_but_not_for_resized_images(saved):
    folder = saved("tum", "rgbd_dataset_freiburg2_desk")
    (folder / "recording.json").unlink()
    with pytest.raises(InputError, match="does not state its intrinsics"):
        read_sequence(folder)
    full_size(folder)
    assert read_sequence(folder)[0].intrinsics[0].tolist() == [520.9, 0, 325.1]


def test_the_official_7scenes_layout_joins_its_sequences(saved, tmp_path):
    folder = saved("7scenes", "chess/seq-01")
    for name in ("camera-intrinsics.txt", "gravity-direction.txt"):
        (folder / name).unlink()
    full_size(folder)
    shutil.copytree(folder, tmp_path / "chess/seq-02")
    with pytest.raises(InputError, match="--up"):
        read_sequence(folder)
    recording = read_sequence(tmp_path / "chess", up="z")
    assert len(recording) == 22
    assert recording[11].timestamp > recording[10].timestamp
    assert (recording[0].intrinsics[0, 0], recording[0].color_intrinsics[0, 0]) == (585, 527)


def test_scannet_colour_of_another_size_has_its_own_camera(saved):
    folder = saved("scannet")
    assert read_sequence(folder)[0].color_intrinsics is None
    for path in folder.glob("color/*"):
        Image.open(path).resize((320, 240)).save(path)
    assert read_sequence(folder)[0].color_intrinsics[0, 0] == 260


def test_all_that_is_unstated_is_asked_for_at_once(saved, originals):
    folder = saved("plain")
    (folder / "recording.json").unlink()
    with pytest.raises(InputError, match=r"--intrinsics.*--depth-scale.*--up"):
        read_sequence(folder)
    assert_same(
        read_sequence(folder, intrinsics=originals[0].intrinsics, depth_scale=1000, up="z"), originals
    )


def test_float_depth_is_in_metres(saved, originals):
    folder = saved("scannet")
    for number, frame in enumerate(originals):
        (folder / f"depth/{number}.png").unlink()
        np.save(folder / f"depth/{number}.npy", frame.depth)
    assert_same(read_sequence(folder), originals)


@pytest.mark.parametrize("up", ["y", "-y", "x", "-z", (0.0, -0.8, -0.6), "0, -0.8, -0.6", "auto"])
def test_the_world_comes_out_z_up_and_can_go_back(saved, originals, up):
    axes = {"y": (0, 1, 0), "-y": (0, -1, 0), "x": (1, 0, 0), "-z": (0, 0, -1)}
    to_source = np.eye(4)
    to_source[:3, :3] = Rotation.align_vectors([axes.get(up, (0, -0.8, -0.6))], [(0, 0, 1)])[0].as_matrix()
    folder = saved("plain")
    save_poses(folder, [to_source @ frame.pose for frame in originals])
    frame = read_sequence(folder, up=up)[3]
    np.testing.assert_allclose(frame.pose[2], originals[3].pose[2], atol=0.01 if up == "auto" else 1e-9)
    np.testing.assert_allclose(frame.pose, frame.source_to_world @ to_source @ originals[3].pose, atol=1e-9)


def test_other_pose_conventions_are_options(saved, originals):
    folder = saved("plain")
    poses = np.array([np.linalg.inv(frame.pose @ np.diag([1, -1, -1, 1])) for frame in originals])
    poses[:, :3, 3] *= 1000
    save_poses(folder, poses)
    assert_same(
        read_sequence(folder, poses="world-to-camera", camera_axes="opengl", pose_scale=1000), originals
    )


def test_a_negative_fy_means_a_left_handed_world(saved, originals):
    folder = saved("plain")
    swap_y_and_z = np.eye(4)[[0, 2, 1, 3]]
    save_poses(folder, [swap_y_and_z @ frame.pose @ np.diag([1, -1, 1, 1]) for frame in originals])
    recording = read_sequence(folder, up="y", intrinsics=(130, -130, 79.5, 59.5))
    assert_same(recording, originals)
    np.testing.assert_array_equal(recording.source_to_world, swap_y_and_z)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"up": "top"}, "up must be"),
        ({"up": (0, 0, 0)}, "zero"),
        ({"stride": 0}, "stride"),
        ({"start": -1}, "start"),
        ({"intrinsics": (1, 2, 3)}, "fx, fy, cx, cy"),
        ({"intrinsics": (525, 525, 319.5, 239.5)}, "another resolution"),
        ({"depth_scale": 1}, "not in metres"),
        ({"pose_scale": 0}, "pose_scale"),
        ({"poses": "inverse"}, "camera-to-world or world-to-camera"),
    ],
)
def test_bad_options_are_refused(saved, options, message):
    with pytest.raises(InputError, match=message):
        read_sequence(saved("plain"), **options)


def test_what_is_not_a_recording_is_explained(saved, tmp_path):
    folder = saved("plain")
    for path, message in [
        (tmp_path / "nothing", "does not exist"),
        (folder / "poses.txt", "is a file"),
        (folder / "depth", "known layout"),
        (tmp_path, "name one of: scene"),
    ]:
        with pytest.raises(InputError, match=message):
            read_sequence(path)


def test_start_stride_and_slices_agree(saved, originals):
    folder = saved("plain")
    assert_same(read_sequence(folder, start=1, stride=3), originals[1::3])
    assert_same(read_sequence(folder, stride=2)[4:], originals[8::2])


def test_the_fingerprint_follows_the_content_and_not_the_path(saved, originals):
    first, second = saved("plain", "a"), saved("plain", "b")
    assert read_sequence(first).fingerprint == read_sequence(second).fingerprint
    shutil.copy(second / "depth/2.png", second / "depth/3.png")
    assert read_sequence(first).fingerprint != read_sequence(second).fingerprint


@pytest.mark.parametrize(
    ("name", "count", "floor"),
    [
        ("7scenes_redkitchen/stride10", 100, -1.52),
        ("tum_freiburg3_cabinet_keyframes", 58, 0.0),
        ("redwood_livingroom1", 53, -0.42),
        ("icl_nuim_livingroom", 5, -1.36),
    ],
)
def test_real_recordings_have_their_floor_at_the_bottom(data_dir, name, count, floor):
    recording = read_sequence(data_dir / "rgbd" / name, **REAL_RECORDINGS[name])
    assert (len(recording), recording.skipped) == (count, 0)
    heights = []
    for frame in recording[:: count // 5]:
        rows, columns = np.nonzero(frame.depth)
        points = (
            np.linalg.inv(frame.intrinsics) @ [columns, rows, np.ones_like(rows)] * frame.depth[rows, columns]
        )
        heights.append(frame.pose[2, :3] @ points + frame.pose[2, 3])
    assert np.quantile(np.concatenate(heights), 0.005) == pytest.approx(floor, abs=0.15)
