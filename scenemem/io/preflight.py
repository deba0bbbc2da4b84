"""Checks on a sample of a recording's frames, so that nothing is stored from a wrongly read one."""

import numpy as np

from scenemem.io.recording import Recording
from scenemem.perception.consistency import check_frames

SAMPLE_FRAMES = 60
LONGEST_STEP = 10  # frames; a third of a second of video, over which views differ but still overlap
UPRIGHT = 0.2  # mean height of the image's upward unit vector: 1 for a level camera, 0 for one on its side


def check_recording(recording: Recording) -> None:
    """Raises `InputError` if the frames disagree with each other or the floor is not level."""
    step = min(max(1, 2 * len(recording) // SAMPLE_FRAMES), LONGEST_STEP)
    check_frames(map(recording.geometry, range(0, len(recording), step)[:SAMPLE_FRAMES]))


def doubt_about_up(recording: Recording) -> str | None:
    """A camera on its side or upside down is possible, so this is no error; a wrong up axis is likelier."""
    poses = [recording.calibration.pose(entry.pose) for entry in recording.entries if entry.pose is not None]
    if -np.mean([pose[2, 1] for pose in poses]) > UPRIGHT:
        return None
    return (
        "with this up axis the camera is on its side, upside down or pointing straight up or down. "
        "If it was upright, stop, and build into a new scene with another --up, or --up auto"
    )
