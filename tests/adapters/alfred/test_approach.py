import pytest

from scenemem.adapters.alfred.approach import approach
from scenemem.adapters.alfred.ground import ground
from scenemem.evaluation.alfred_robot import collides
from scenemem.evaluation.trial import Conditions, Trial
from scenemem.sim import dataset, grid
from scenemem.sim.render import Renderer

pytest.importorskip("open3d")


def test_paths_in_a_tight_bathroom_keep_off_the_corners_of_boxes(data_dir, tmp_path):
    (tmp_path / "FloorPlan405.json.gz").symlink_to(data_dir / "ithor/events/FloorPlan405.json.gz")
    (room,) = dataset.rooms(tmp_path, "all", None)
    with Trial(room, Conditions(frames=72, width=320, height=240)) as trial:
        trial.tour()
        to_soap = ground(trial.memory, "Put the soap bar in the bin", start=(-2.33, 0.82)).plan[0].path
        maps, objects = trial.memory.maps(grid.AGENT_RADIUS, grid.AGENT_HEIGHT), trial.memory.objects()
    start = next(pose[:2, 3] for pose in trial.poses if maps.roomy.at(pose[:2, 3]))
    paths = {each.id: path for each in objects if (path := approach(maps, tuple(start), each))}
    assert len(paths) >= 0.9 * len(objects)
    assert [id for id, path in paths.items() if collides(room, path.points)] == []
    # A corner of the wall hides the soap from the nearest places.
    shown = Renderer(room).render(to_soap.pose).pixel_counts()
    assert "soap bar" in {room.thing(name).category for name in shown}
