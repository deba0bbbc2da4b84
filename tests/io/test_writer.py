import numpy as np
import pytest

from scenemem import Detections, Frame, InputError
from scenemem.io.sequence import read_sequence, write_sequence
from tests.box_room import INTRINSICS, SIZE


def test_frames_come_back(tmp_path, originals):
    assert write_sequence(tmp_path / "out", iter(originals[:3]), color_format="png") == 3
    for frame, original in zip(read_sequence(tmp_path / "out"), originals[:3], strict=True):
        np.testing.assert_allclose(frame.depth, original.depth, atol=5.01e-4)
        np.testing.assert_allclose(frame.pose, original.pose, atol=1e-8)
        np.testing.assert_array_equal(frame.color, original.color)
        np.testing.assert_array_equal(frame.detections.masks, original.detections.masks)
        assert (frame.timestamp, frame.detections.labels) == (original.timestamp, original.detections.labels)


def test_every_kind_of_detection_comes_back(tmp_path, originals):
    overlapping = np.random.default_rng(0).random((10, *SIZE)) < 0.5
    overlapping[3] = False
    kinds = [
        Detections(overlapping, ['Tasse "grün"'] * 10, np.linspace(0, 1, 10), ids=[None, *range(9)]),
        Detections(labels=["mug"], boxes=[[1, 2, 30, 40]], vocabulary=["bowl"], embeddings=[[0.5, 1]]),
        Detections(vocabulary=["mug"]),
    ]
    bare = Frame(originals[0].depth, INTRINSICS, np.eye(4))
    write_sequence(tmp_path, [*((bare, kind) for kind in kinds), bare])
    *frames, unlooked = read_sequence(tmp_path)
    assert unlooked.detections is None
    for frame, kind in zip(frames, kinds, strict=True):
        np.testing.assert_equal(vars(frame.detections), vars(kind))


def test_the_colour_camera_and_the_source_axes_come_back(tmp_path, originals):
    shift, mirror = np.eye(4), np.eye(4)[[0, 2, 1, 3]]
    shift[0, 3] = -0.03
    extras = {"color_intrinsics": INTRINSICS, "depth_to_color": shift, "source_to_world": mirror}
    write_sequence(tmp_path, [Frame(originals[0].depth, INTRINSICS, shift, originals[0].color, **extras)])
    [frame] = read_sequence(tmp_path)
    np.testing.assert_equal({name: getattr(frame, name) for name in extras}, extras)
    np.testing.assert_array_equal(frame.pose, shift)


@pytest.mark.parametrize(
    ("depth", "intrinsics", "message"),
    [(70.0, INTRINSICS, "16 bits"), (2.0, np.diag([1.1, 1, 1]) @ INTRINSICS, "one camera")],
)
def test_a_failed_write_leaves_nothing(tmp_path, depth, intrinsics, message):
    frames = [Frame(np.ones(SIZE), INTRINSICS, np.eye(4)), Frame(np.full(SIZE, depth), intrinsics, np.eye(4))]
    with pytest.raises(InputError, match=message):
        write_sequence(tmp_path / "out", frames)
    assert list(tmp_path.iterdir()) == []


def test_it_never_overwrites(tmp_path, originals):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        write_sequence(tmp_path, originals)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "is missing"),
        ('{"detections": [{"label": "", "value": 1}]}', "label is empty"),
        ('{"detections": [{"label": "mug"}]}', "masks or boxes"),
        ('{"detections": [{"name": "mug"}]}', "unknown field"),
        ('{"detections": [{"label": "mug", "val', "truncated"),
    ],
)
def test_bad_labels_are_named_before_the_first_frame(tmp_path, originals, content, message):
    write_sequence(tmp_path, originals[:3])
    path = tmp_path / "masks/000002.json"
    path.unlink()
    if content:
        path.write_text(content)
    with pytest.raises(InputError, match=f"000002.json.*{message}"):
        read_sequence(tmp_path)
