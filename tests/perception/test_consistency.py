from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from scenemem import Frame, InputError, read_sequence
from scenemem.perception.consistency import MAX_FRAMES, FrameChecker, check_frames
from tests.box_room import FURNITURE, INTRINSICS, SIZE, frames, look, orbit, render
from tests.recordings import REAL_RECORDINGS

OPENGL = np.diag([1.0, -1, -1, 1])
OPEN_AIR = ((-99, -99, -99), (99, 99, 99))


def turned(axis, degrees):
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
    return transform


def scaled(pose, scale):
    pose = pose.copy()
    pose[:3, 3] *= scale
    return pose


def spoilt(originals, pose=lambda pose: pose, depth=1):
    return (Frame(frame.depth * depth, frame.intrinsics, pose(frame.pose)) for frame in originals)


def seen(poses, **scene):
    return (Frame(render(pose, **scene)[0], INTRINSICS, pose) for pose in poses)


@cache
def real(folder, name):
    recording = read_sequence(folder / "rgbd" / name, **REAL_RECORDINGS[name])
    return [recording.geometry(index) for index in range(min(len(recording), 60))]


POSE_FAULTS = {
    "inverted": ({"pose": np.linalg.inv}, "look inverted"),
    "opengl": ({"pose": lambda pose: pose @ OPENGL}, "OpenGL"),
    "view matrices": ({"pose": lambda pose: np.linalg.inv(pose @ OPENGL)}, "inverted.*OpenGL"),
    "poses in mm": ({"pose": lambda pose: scaled(pose, 1000)}, "one scale.*too large"),
    "TUM depth as mm": ({"depth": 5}, "one scale.*too small"),
}
LEVEL_FAULTS = {
    "tilted": ({"pose": lambda pose: turned("x", 25) @ pose}, "not level: it is 25 degrees"),
    "y up": ({"pose": lambda pose: turned("x", -90) @ pose}, r"up seems to be \+y"),
    "y down": ({"pose": lambda pose: turned("x", 90) @ pose}, "up seems to be -y"),
    "z down": ({"pose": lambda pose: turned("x", 180) @ pose}, "up seems to be -z"),
}


@pytest.mark.parametrize("fault", POSE_FAULTS | LEVEL_FAULTS)
def test_a_fault_is_named(fault):
    change, message = (POSE_FAULTS | LEVEL_FAULTS)[fault]
    with pytest.raises(InputError, match=f"{message}.*check_frames=False"):
        check_frames(spoilt(frames(orbit(5 if fault in POSE_FAULTS else 14, start=20)), **change))


@pytest.mark.parametrize("name", REAL_RECORDINGS)
@pytest.mark.parametrize("fault", POSE_FAULTS)
def test_a_fault_in_a_real_recording_is_named(data_dir, name, fault):
    change, message = POSE_FAULTS[fault]
    with pytest.raises(InputError, match=message):
        check_frames(spoilt(real(data_dir, name), **change))


@pytest.mark.parametrize("name", REAL_RECORDINGS)
def test_real_recordings_pass_in_any_order_and_with_a_noisy_tracker(data_dir, name):
    originals, random = real(data_dir, name), np.random.default_rng(0)

    def jitter(pose):
        noise = np.eye(4)
        noise[:3, :3] = Rotation.from_rotvec(random.normal(0, 0.01, 3)).as_matrix()
        noise[:3, 3] = random.normal(0, 0.03, 3)
        return pose @ noise

    for run in (originals, originals[::-1], originals[::7], random.permutation(originals)):
        check_frames(run)
        check_frames(spoilt(run, jitter))


def changing_room():
    random = np.random.default_rng(1)
    for pose in orbit(15):
        shift = (*random.uniform(-0.6, 0.6, 2), 0)
        yield from seen([pose], furniture={name: np.add(box, shift) for name, box in FURNITURE.items()})


def one_image_anywhere(depth):
    poses = [*orbit(10), *(look((x, 0, 1), 0) for x in range(10)), *(turned("x", 20 * n) for n in range(10))]
    return (Frame(depth, INTRINSICS, pose) for pose in poses)


RIGHT_INPUT = {
    "views 30 degrees apart": lambda: seen(orbit(step=30)),
    "views 90 degrees apart": lambda: seen(orbit(step=90, start=45)),
    "turning in an empty room": lambda: seen([look((0, 0, 1.3), 45 * n, 0) for n in range(16)], furniture={}),
    "no overlap": lambda: seen([look((1.5, 1, 1.5), 120 * n) for n in range(9)]),
    "static": lambda: seen(orbit(step=0)),
    "changing room": changing_room,
    "straight down": lambda: seen([look((0.3 * n - 2, 0, 2.4), 20 * n, 90) for n in range(14)]),
    "one wall": lambda: seen([look((-2 - n / 20, n / 9 - 1, 1.3), 180 + n, 0) for n in range(12)]),
    "ramp": lambda: seen(orbit(pitch=45), furniture={}, room=OPEN_AIR, ramp=0.4),
    "ramp between walls": lambda: seen(orbit(30), furniture={}, room=((-9, -2.2, -9), (9, 2.2, 9)), ramp=0.4),
    "camera on its side": lambda: seen(orbit(20, roll=90)),
    "camera on its side, nodding": lambda: seen([look((1, 1, 1.4), 30, 9 * n - 60, 90) for n in range(12)]),
    "camera upside down": lambda: seen(orbit(20, roll=180)),
    "looking at the ceiling": lambda: seen(orbit(20, pitch=-45)),
    "empty depth": lambda: one_image_anywhere(np.zeros(SIZE)),
    "constant depth": lambda: one_image_anywhere(np.full(SIZE, 2.0)),
    "one image of a room": lambda: one_image_anywhere(render(orbit()[0])[0]),
    "noise": lambda: one_image_anywhere(np.random.default_rng(0).uniform(0.5, 4, SIZE)),
    "identity poses": lambda: spoilt(seen(orbit()), lambda _: np.eye(4)),
    "a wall that comes closer": lambda: (
        Frame(np.full(SIZE, 4 - n / 4), INTRINSICS, look((-n / 4, 0, 1), 0, 0)) for n in range(12)
    ),
    "tiny images": lambda: (
        Frame(np.full((n, n), 1.0 + n), [[n, 0, (n - 1) / 2], [0, n, (n - 1) / 2], [0, 0, 1]], pose)
        for n, pose in enumerate(orbit(), 2)
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", RIGHT_INPUT)
def test_right_or_made_up_frames_raise_nothing(case):
    check_frames(RIGHT_INPUT[case]())


def test_it_stops_looking_once_the_frames_have_proved_right():
    checker = FrameChecker()
    for frame in seen(orbit(5)):
        checker.check(frame)
    assert checker.done


def test_it_gives_up_on_a_camera_that_never_moves():
    checker, [frame] = FrameChecker(), seen(orbit(1))
    for _ in range(MAX_FRAMES):
        assert not checker.done
        checker.check(frame)
    assert checker.done
