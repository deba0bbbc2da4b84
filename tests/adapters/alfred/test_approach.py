import pytest

from scenemem.adapters.alfred.approach import approach
from scenemem.evaluation.alfred_robot import collides
from scenemem.evaluation.trial import Conditions, Trial
from scenemem.sim import dataset, grid

pytest.importorskip("open3d")


def test_paths_in_a_tight_bathroom_keep_off_the_corners_of_boxes(data_dir, tmp_path):
    (tmp_path / "FloorPlan405.json.gz").symlink_to(data_dir / "ithor/events/FloorPlan405.json.gz")
    (room,) = dataset.rooms(tmp_path, "all", None)
    with Trial(room, Conditions(frames=72, width=320, height=240)) as trial:
        trial.tour()
        maps, objects = trial.memory.maps(grid.AGENT_RADIUS, grid.AGENT_HEIGHT), trial.memory.objects()
    start = next(pose[:2, 3] for pose in trial.poses if maps.roomy.at(pose[:2, 3]))
    paths = {each.id: path for each in objects if (path := approach(maps, tuple(start), each))}
    assert len(paths) >= 0.9 * len(objects)
    assert [id for id, path in paths.items() if collides(room, path.points)] == []
