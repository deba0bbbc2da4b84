"""Real recordings, end to end with default settings."""

import math
from collections import Counter

import numpy as np
import pytest

import scenemem as sm
from scenemem.model.box import Box
from scenemem.perception.segmenters import DEFAULT_SEGMENTER, load_segmenter

CABINET_MARGIN = 0.15  # metres around the measured box that a mask takes in: more than the error allowed
FLOOR_CLEARANCE = 0.03  # metres
KITCHEN_STRIDE = 5


def measured_cabinet(folder):
    x, y, z, yaw, *halves = np.loadtxt(folder / "truth_objects.txt").tolist()
    return Box((x, y, z), tuple(2 * half for half in halves), yaw)


def cut_by(box, frame):
    rows, columns = np.indices(frame.depth.shape)
    rays = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(frame.intrinsics).T
    points = (rays * frame.depth[..., None]).reshape(-1, 3) @ frame.pose[:3, :3].T + frame.pose[:3, 3]
    inside = box.contains(points, CABINET_MARGIN) & (points[:, 2] > FLOOR_CLEARANCE)
    return sm.Detections([inside.reshape(frame.depth.shape) & (frame.depth > 0)], ["cabinet"])


def test_the_cabinet_agrees_with_its_measured_box(data_dir):
    folder = data_dir / "rgbd/tum_freiburg3_cabinet_keyframes"
    measured = measured_cabinet(folder)
    with sm.SceneMemory(":memory:") as memory:
        memory.observe_all((frame, cut_by(measured, frame)) for frame in sm.read_sequence(folder))
        (cabinet,) = memory.objects()
        below = {(edge.predicate, memory.get(edge.object).category) for edge in memory.relations()}
    corners = Box(cabinet.center, cabinet.size, cabinet.yaw).corners()
    errors = {
        "centre": math.dist(cabinet.center, measured.center),
        "worst corner": max(min(math.dist(one, other) for other in corners) for one in measured.corners()),
    }
    print({name: f"{100 * error:.1f} cm" for name, error in errors.items()})
    assert max(errors.values()) < 0.1
    assert ("supported_by", "floor") in below


@pytest.fixture(scope="module")
def kitchen(data_dir):
    pytest.importorskip("transformers", reason="needs the vision extra")
    try:
        pytest.importorskip("huggingface_hub").hf_hub_download(DEFAULT_SEGMENTER, "config.json")
    except OSError as error:
        pytest.skip(f"the model cannot be downloaded: {error}")
    detector = load_segmenter()
    frames = sm.read_sequence(data_dir / "rgbd/7scenes_redkitchen/stride10")[::KITCHEN_STRIDE]
    return [(frame, detector(frame)) for frame in frames]


def test_the_kitchen_has_a_table_two_cups_on_it_and_chairs(kitchen, engine):
    """The counts are model-labelled from the frames."""
    with sm.SceneMemory(**engine) as memory, sm.SceneMemory(":memory:") as no_database:
        memory.observe_all(kitchen)
        no_database.observe_all(kitchen)
        assert memory.snapshot() == no_database.snapshot()
        rows = memory.query("MATCH (o:Object {scene: $scene}) RETURN o.category AS category")
        cups = memory.query(
            """MATCH (cup:Object {scene: $scene, category: 'cup'})-[:STANDING_ON]->(table:Object)
               RETURN table.category AS on"""
        )
    counts = Counter(row["category"] for row in rows)
    assert (counts["dining table"], counts["cup"]) == (1, 2)
    assert cups == [{"on": "dining table"}] * 2
    assert 4 <= counts["chair"] <= 6
