import gzip
import json
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import scenemem as sm
from scenemem.model.thor import pose_to_thor, position_from_thor, position_to_thor
from tests.thor_stand_in import make_event, server, view_metadata


def cloud(frame):
    rows, columns = np.nonzero(frame.depth)
    rays = np.column_stack([columns, rows, np.ones(len(rows))]) @ np.linalg.inv(frame.intrinsics).T
    return (rays * frame.depth[rows, columns, None]) @ frame.pose[:3, :3].T + frame.pose[:3, 3]


def pixels(frame, points):
    projected = (points - frame.pose[:3, 3]) @ frame.pose[:3, :3] @ frame.intrinsics.T
    return projected[:, :2] / projected[:, 2:]


def wall_with_window(wall, window):
    depth = np.full((48, 64), wall, np.float32)
    depth[:5] = window
    return depth


@pytest.mark.parametrize(
    ("unit", "options"), [("Meters", {}), ("Millimeters", {}), ("Normalized", {"depth_format": "Normalized"})]
)
def test_recent_depth_is_stretched_back_and_the_far_plane_is_no_reading(unit, options):
    event = make_event(view_metadata(), depth=wall_with_window(6 * 0.995, 19.9), unit=unit)
    np.testing.assert_allclose(sm.Frame.from_thor(event, **options).depth, wall_with_window(6, 0), atol=1e-4)


def test_old_depth_is_millimetres_cut_off_at_five_metres():
    metadata = view_metadata()
    del metadata["depthFormat"]
    event = SimpleNamespace(metadata=metadata, depth_frame=wall_with_window(3000, 5000), frame=None)
    np.testing.assert_allclose(sm.Frame.from_thor(event).depth, wall_with_window(3, 0))


def test_facing_unity_x_the_right_of_the_picture_is_towards_minus_z():
    frame = sm.Frame.from_thor(make_event(view_metadata(1, 2, yaw=90), depth=np.full((48, 64), 1.99)))
    top_right = position_to_thor(cloud(frame)[63])
    assert top_right == pytest.approx({"x": 3, "y": 1.575 + 2 * 23.5 / 24, "z": 2 - 2 * 31.5 / 24})
    np.testing.assert_allclose(frame.source_to_world @ [*top_right.values(), 1], [*cloud(frame)[63], 1])


@pytest.mark.parametrize(("yaw", "horizon"), [(0, 0), (45, 60), (265, -30)])
def test_a_pose_goes_back_as_the_arguments_of_teleport(yaw, horizon):
    event = make_event(view_metadata(1, -2, yaw, horizon), depth=np.ones((48, 64)))
    agent = event.metadata["agent"]
    expected = {"position": agent["position"], "rotation": agent["rotation"], "horizon": horizon}
    assert pose_to_thor(sm.Frame.from_thor(event).pose, event) == expected | {"standing": True}


def test_masks_become_detections_without_structure():
    names = ["Floor|0", "Sink|1|SinkBasin", "Mug|2", "Cube.001|3", "Apple|4"]
    types = {"Floor|0": "Floor", "Sink|1|SinkBasin": "SinkBasin", "Mug|2": "Mug", "Apple|4": "Apple"}
    ids = np.repeat(np.arange(48)[:, None] // 10 - 1, 64, axis=1)
    metadata = view_metadata(objects=[{"objectId": id, "objectType": kind} for id, kind in types.items()])
    event = make_event(metadata, ids=ids, names=names)
    found = sm.Detections.from_thor(event)
    assert (found.categories, found.ids) == (("sink basin", "mug"), ("Sink|1|SinkBasin", "Mug|2"))
    np.testing.assert_array_equal(found.masks, [ids == 1, ids == 2])
    blank = make_event(metadata, ids=ids * 0 - 1, names=names)
    assert len(sm.Detections.from_thor(blank)) == 0
    assert len(sm.Detections.from_thor(server.MultiAgentEvent(1, [blank, event]))) == 2


def test_what_is_missing_is_named():
    with pytest.raises(sm.InputError, match="renderDepthImage"):
        sm.Frame.from_thor(make_event(view_metadata()))
    with pytest.raises(sm.InputError, match="renderInstanceSegmentation"):
        sm.Detections.from_thor(make_event(view_metadata()))
    with pytest.raises(sm.InputError, match="last_event"):
        sm.Frame.from_thor(view_metadata())
    event = make_event(view_metadata(), depth=np.ones((48, 64)))
    del event.metadata["cameraPosition"]
    with pytest.raises(sm.InputError, match="cameraPosition"):
        sm.Frame.from_thor(event)


def episode(folder):
    for number, line in enumerate(gzip.decompress((folder / "metadata.jsonl.gz").read_bytes()).splitlines()):
        color = np.array(Image.open(folder / f"{number:02}.webp").convert("RGB"))
        event = make_event(json.loads(line), color=color, depth=np.ones(color.shape[:2]))
        yield event, sm.Frame.from_thor(event)


def outline(frame, entry):
    corners = entry["axisAlignedBoundingBox"]["cornerPoints"]
    shown = pixels(frame, np.array([position_from_thor(dict(zip("xyz", c, strict=True))) for c in corners]))
    return shown.min(axis=0), shown.max(axis=0)


def test_a_real_apple_is_drawn_where_its_box_projects(data_dir):
    (_, before), (event, after), *_ = episode(data_dir / "ithor/rgb_events/pickup_mug")
    low, high = outline(after, event.get_object(event.metadata["inventoryObjects"][0]["objectId"]))
    changed = np.argwhere(np.abs(before.color.astype(int) - after.color).max(axis=2) > 40)[:, ::-1]
    assert ((changed >= low) & (changed <= high)).all(axis=1).mean() > 0.98
    assert len(changed) > 0.4 * np.prod(high - low)


def test_a_real_black_bin_is_on_the_right_and_not_mirrored(data_dir):
    event, frame = next(episode(data_dir / "ithor/rgb_events/CleanToilets"))
    (left, top), (right, bottom) = np.array(outline(frame, *event.objects_by_type("GarbageCan")), int)
    dark = frame.color.max(axis=2) < 25
    assert dark[top:bottom, left:right].mean() > 0.25 > 10 * dark[:, ::-1][top:bottom, left:right].mean()


def house(folder):
    for line in (folder / "poses.jsonl").read_text().splitlines():
        pose = json.loads(line)
        x, y, z = pose["position"]
        depth = np.array(Image.open(folder / f"depth/{pose['frame']:03}.png")) / 1000
        event = make_event(view_metadata(x, z, pose["yaw_deg"], 30, y=y, width=360, height=240), depth=depth)
        yield sm.Frame.from_thor(event, pose["frame"], clip_planes=(0.01, 20))


def test_a_real_house_has_a_flat_floor_and_sharp_walls(data_dir):
    points = np.concatenate([cloud(frame)[::23] for frame in house(data_dir / "rgbd/procthor_house")])
    assert np.abs(points[points[:, 2] < 0.01, 2]).mean() < 0.001
    high = points[points[:, 2] > 1.7]
    on_a_wall = np.zeros(len(high), bool)
    for axis in (0, 1):
        _, slab, counts = np.unique(np.round(high[:, axis] / 0.01), return_inverse=True, return_counts=True)
        on_a_wall |= np.isin(slab, counts.argsort()[-6:])
    assert on_a_wall.mean() > 0.8
    assert np.abs(points).max() < 15


def test_a_real_house_fuses_into_one_floor_and_square_walls(data_dir):
    memory = sm.SceneMemory(":memory:")
    memory.observe_all(house(data_dir / "rgbd/procthor_house"))
    (floor,) = [each for each in memory.structure() if each.category == "floor"]
    walls = [each for each in memory.structure() if each.category == "wall"]
    assert floor.box.top == pytest.approx(0, abs=0.02)
    assert len(walls) >= 4 and all(abs(np.sin(2 * wall.yaw)) < 0.04 for wall in walls)
    assert len(memory.rooms()) == 2
