import json

import numpy as np
import pytest

from scenemem.model.errors import InputError
from scenemem.sim import grid, walls
from scenemem.sim.thor_metadata import load_room, load_rooms


def table(**changes):
    box = {"center": {"x": 1, "y": 0.4, "z": 2}, "size": {"x": 1.2, "y": 0.8, "z": 0.6}}
    entry = {"objectId": "t", "objectType": "DiningTable", "rotation": {"y": 0}}
    return {**entry, "axisAlignedBoundingBox": box, **changes}


def test_unity_axes_become_ours():
    (thing,) = load_room([table()]).things
    assert thing.category == "dining table" and thing.facing == pytest.approx(np.pi / 2)
    assert np.allclose([thing.box.center, thing.box.size], [(1, 2, 0.4), (1.2, 0.6, 0.8)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"objects": [', "JSON"),
        ("{}", "objects"),
        (json.dumps([table(rotation={"y": "north"})]), r"objects\[0\].rotation.y"),
        (json.dumps([table(objectType="")]), "objectType"),
        (json.dumps([table(), table()]), "several things"),
    ],
)
def test_a_malformed_file_is_named_with_its_field(tmp_path, text, cause):
    (tmp_path / "broken.json").write_text(text)
    with pytest.raises(InputError, match=rf"broken\.json.*{cause}"):
        load_rooms(tmp_path)


def test_every_ithor_room_has_free_floor_and_a_wall_for_each_hung_thing(data_dir):
    rooms = load_rooms(data_dir / "ithor")
    assert len(rooms) == 112
    for room in rooms:
        assert len(grid.reachable(room)) >= len(room.reachable) / 2, room.name
        solids = [box for wall in room.walls for box in wall.solids(room.ceiling_height)]
        for thing in room.things:
            if walls.hangs(thing, room.things):
                assert any(walls.touches(thing, box) for box in solids), (room.name, thing.name)
