import random
import shutil
import zipfile

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

import scenemem as sm
from scenemem.cli import app
from scenemem.io.layouts import record3d
from tests import boxworld
from tests.io import scans

WRITERS = {
    "ros1": lambda path, frames: scans.recorded(path / "a.bag", frames, "ros1").save(),
    "ros2": lambda path, frames: scans.recorded(path / "a", frames, "sqlite3", "32FC1").save(),
    "mcap": lambda path, frames: next(scans.recorded(path / "a", frames, packed=True).save().glob("*.mcap")),
    "record3d": lambda path, frames: scans.write_record3d(path / "a.r3d", frames),
    "stray": lambda path, frames: scans.write_stray(path / "a", frames),
}


def with_larger_color(depth, camera, pose, color, time):
    """Colour through the depth camera at twice its size, as in a phone."""
    larger = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]) @ camera
    return sm.Frame(
        np.round(depth * 1000), camera, pose, color, time, depth_scale=1000, color_intrinsics=larger
    )


def table_and_clutter(frame, table_z):
    """Masks by height alone: what lies at the table's, and each patch that stands just over it."""
    v, u = np.indices(frame.depth.shape)
    rays = np.stack([u, v, np.ones_like(u)], axis=-1) @ np.linalg.inv(frame.intrinsics).T
    over = np.where(frame.depth > 0, frame.depth * (rays @ frame.pose[2, :3]) + frame.pose[2, 3] - table_z, 9)
    patches, count = ndimage.label((over > 0.05) & (over < 0.25) & (frame.depth < 1.8))
    masks = [abs(over) < 0.03, *(patches == number for number in range(1, count + 1))]
    masks = [mask.repeat(2, 0).repeat(2, 1) for n, mask in enumerate(masks) if n == 0 or mask.sum() > 200]
    return sm.Detections(masks, ["table"] + ["box"] * (len(masks) - 1), [0.9] * len(masks))


def fused(frames, detections):
    memory = sm.SceneMemory(":memory:")
    memory.observe_all(zip(frames, detections, strict=True))
    return memory


@pytest.fixture(scope="module")
def kitchen(data_dir):
    """A dozen real Kinect frames, their masks, and the memory that they make."""
    real = list(sm.read_sequence(data_dir / "rgbd/7scenes_redkitchen/stride10", stride=2)[:12])
    for frame in real:  # its rotations are a little off, which no quaternion can be
        frame.pose[:3, :3] = Rotation.from_matrix(frame.pose[:3, :3]).as_matrix()
    frames = [
        with_larger_color(f.depth[::2, ::2], np.diag([0.5, 0.5, 1]) @ f.intrinsics, f.pose, f.color, n / 2)
        for n, f in enumerate(real)
    ]
    first = frames[0]
    v, u = np.nonzero(first.depth)
    rays = np.c_[u, v, np.ones_like(u)] @ np.linalg.inv(first.intrinsics).T
    counts, heights = np.histogram(first.depth[v, u] * (rays @ first.pose[2, :3]) + first.pose[2, 3], 100)
    detections = [table_and_clutter(frame, heights[counts.argmax()]) for frame in frames]
    return frames, detections, fused(frames, detections)


@pytest.fixture(scope="module")
def walk():
    """Six small frames, each with a grey of its own."""
    poses = [boxworld.around(10 * step) for step in range(6)]
    camera, room = np.diag([1 / 3, 1 / 3, 1]) @ boxworld.K, [boxworld.TABLE, boxworld.MUG]
    return [
        with_larger_color(
            boxworld.trace(room, pose)[0][::3, ::3],
            camera,
            pose,
            np.full((120, 160, 3), 40 * n, np.uint8),
            n / 4,
        )
        for n, pose in enumerate(poses)
    ]


def assert_same_frames(recording, frames, depth_error=1e-6):
    for read, frame in zip(recording, frames, strict=True):
        assert np.abs(read.depth - frame.depth).max() <= depth_error
        assert np.abs(read.color.astype(int) - frame.color).mean() < 6
        for name in ("pose", "intrinsics", "color_intrinsics", "depth_to_color"):
            assert getattr(read, name) == pytest.approx(getattr(frame, name), abs=2e-6), name


@pytest.mark.parametrize("format", WRITERS)
def test_the_real_kitchen_gives_the_same_graph_from_each_format(kitchen, tmp_path, format):
    frames, detections, expected = kitchen
    recording = sm.read_sequence(WRITERS[format](tmp_path, frames))
    assert_same_frames(recording, frames)
    memory = fused(recording, detections)
    assert len(expected.objects()) >= 3 and expected.relations()
    assert [(o.id, o.category) for o in memory.objects()] == [(o.id, o.category) for o in expected.objects()]
    for found, right in zip(memory.objects(), expected.objects(), strict=True):
        assert (*found.center, *found.size) == pytest.approx((*right.center, *right.size), abs=0.002)
    edges = [[(e.subject, e.predicate, e.object) for e in each.relations()] for each in (memory, expected)]
    assert edges[0] == edges[1]


@pytest.mark.parametrize("format", WRITERS)
def test_frames_can_be_read_in_any_order(walk, tmp_path, format):
    recording, order = sm.read_sequence(WRITERS[format](tmp_path, walk)), [5, 3, 3, 0, 4, 1, 2]
    assert_same_frames([recording[n] for n in order], [walk[n] for n in order])
    assert recording[5].timestamp - recording[0].timestamp == pytest.approx(1.25)


@pytest.mark.parametrize("format", WRITERS)
def test_damaged_files_raise_only_our_errors(walk, tmp_path, format):
    path, chance, refused = WRITERS[format](tmp_path, walk[:4]), random.Random(0), 0
    files = [path] if path.is_file() else sorted(file for file in path.rglob("*") if file.is_file())
    for _ in range(25):
        whole = (file := chance.choice(files)).read_bytes()
        at = chance.choice([chance.randrange(len(whole)), chance.randrange(min(len(whole), 5000))])
        file.write_bytes(whole[:at] + chance.choice([b"", chance.randbytes(8) + whole[at + 8 :]]))
        try:
            list(sm.read_sequence(path))
        except sm.InputError:
            refused += 1
        file.write_bytes(whole)
    assert refused >= 5


def test_inverse_depth_is_unpacked_and_colour_keeps_its_own_camera(walk, tmp_path):
    offset = np.eye(4) + np.eye(4, k=3) * 0.03
    options = {"color_intrinsics": [[110, 0, 80], [0, 111, 61], [0, 0, 1]], "depth_to_color": offset}
    frames = [sm.Frame(f.depth, f.intrinsics, f.pose, f.color, f.timestamp, **options) for f in walk]
    bag = scans.recorded(tmp_path / "a", frames, depth="32FC1", packed=True).save()
    assert_same_frames(sm.read_sequence(bag), frames, depth_error=0.004)


def test_topics_are_asked_for_and_named_on_the_command_line(walk, tmp_path, local_server):
    bag = scans.recorded(tmp_path / "a", walk)
    bag.image("/rear/depth/image", 0, "rear", scans.millimetres(walk[0]), "16UC1")
    bag.image("/camera/ir/image", 0, "depth_optical", scans.millimetres(walk[0]), "16UC1")
    command = ["build", local_server["location"], str(bag.save()), "--scene", "from a bag"]
    choice = "(--depth-topic) to choose from: /camera/depth/image_rect_raw, /rear/depth/image\n"
    assert CliRunner().invoke(app, command).stderr.endswith(choice)
    command += [
        "--depth-topic",
        "camera/depth/image_rect_raw",
        "--color-topic",
        "none",
        "--world-frame",
        "odom",
    ]
    assert "Added 6 of 6" in CliRunner().invoke(app, command).stdout
    assert "Nothing added" in CliRunner().invoke(app, command).stdout


def test_a_bag_without_poses_is_refused_and_frames_past_its_poses_are_skipped(walk, tmp_path):
    still = scans.recorded(tmp_path / "still", walk, tf=False).save()
    with pytest.raises(sm.InputError, match="holds no poses"):
        sm.read_sequence(still)
    with pytest.raises(sm.InputError, match=r"does not join .* base_link"):
        sm.read_sequence(still, world_frame="map")
    with pytest.raises(sm.InputError, match="--up"):
        sm.read_sequence(still, world_frame="base_link")
    assert sm.read_sequence(still, world_frame="base_link", up="z")[0].pose == pytest.approx(scans.OPTICAL)

    lost = scans.recorded(tmp_path / "lost", walk)
    lost.queue = [each for each in lost.queue if each[1] != "/tf" or each[0] < (scans.START + 2) * 10**9]
    recording = sm.read_sequence(lost.save())
    assert (len(recording), recording.skipped) == (4, 2)


def test_a_phones_camera_may_refocus_or_be_given_once(walk, tmp_path):
    zoomed = [
        with_larger_color(f.depth, f.intrinsics + np.diag([n, 2 * n, 0]), f.pose, f.color, f.timestamp)
        for n, f in enumerate(walk)
    ]
    for format in ("record3d", "stray"):
        assert_same_frames(sm.read_sequence(WRITERS[format](tmp_path, zoomed)), zoomed)
    older = scans.write_stray(tmp_path / "older", walk, per_frame_camera=False)
    assert_same_frames(sm.read_sequence(older), walk)
    older = scans.write_record3d(
        tmp_path / "older.r3d", walk, perFrameIntrinsicCoeffs=None, frameTimestamps=None
    )
    shutil.unpack_archive(older, tmp_path / "unzipped", "zip")
    assert_same_frames(sm.read_sequence(tmp_path / "unzipped"), walk)


def test_a_scan_that_unpacks_too_far_is_refused(walk, tmp_path, monkeypatch):
    path = scans.write_record3d(tmp_path / "a.r3d", walk, dw=40, dh=30)
    with pytest.raises(sm.InputError, match=r"0\.depth: it does not unpack to a 40x30 image"):
        sm.read_sequence(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as scan:
        scan.writestr("sound.m4a", bytes(2_000_000))
    monkeypatch.setattr(record3d, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(sm.InputError, match="the limits are 1,000,000"):
        sm.read_sequence(path)


def test_record3d_poses_may_count_from_the_first_frame_or_be_absent(walk, tmp_path):
    def numbers(pose):
        return [*scans.quaternion(pose), *pose[:3, 3]]

    arkit = [scans.Y_UP @ frame.pose @ np.diag([1, -1, -1, 1]) for frame in walk]
    relative = [numbers(np.linalg.inv(arkit[0]) @ pose) for pose in arkit]
    older = scans.write_record3d(tmp_path / "older.r3d", walk, poses=relative, initPose=numbers(arkit[0]))
    assert_same_frames(sm.read_sequence(older), walk)

    oldest = scans.write_record3d(tmp_path / "oldest.r3d", walk, poses=relative, initPose=None)
    with pytest.raises(sm.InputError, match="--up"):
        sm.read_sequence(oldest)
    assert sm.read_sequence(oldest, up="auto")[3].pose[2, :3] == pytest.approx(walk[3].pose[2, :3], abs=0.02)

    selfie = scans.write_record3d(tmp_path / "selfie.r3d", walk, poses=[[0, 0, 0, 1, 0, 0, 0]] * len(walk))
    with pytest.raises(sm.InputError, match="Face ID"):
        sm.read_sequence(selfie)
