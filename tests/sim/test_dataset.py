import math

import pytest

from scenemem.model.errors import InputError
from scenemem.sim import dataset, grid
from scenemem.sim.generate import KINDS, generate_room


def test_the_papers_split_has_104_8_and_8_rooms():
    splits = [dataset.split_of(f"FloorPlan{base + n}") for base in (0, 200, 300, 400) for n in range(1, 31)]
    assert [splits.count(split) for split in ("train", "validation", "test")] == [104, 8, 8]
    assert dataset.split_of("FloorPlan227_physics.json.gz") == "validation"
    assert dataset.split_of("my kitchen 27") is None


def test_generated_splits_share_no_room():
    train, validation = (dataset.rooms(split=split) for split in ("train", "validation"))
    assert [room.kind for room in train] == [room.kind for room in validation] == list(KINDS)
    assert {room.name for room in train}.isdisjoint(room.name for room in validation)


def test_a_few_rooms_of_a_folder_are_of_every_kind(data_dir):
    rooms = dataset.rooms(data_dir / "ithor/events", "train", 4)
    assert [room.kind for room in rooms] == list(KINDS)


def test_a_split_with_no_room_is_refused(tmp_path):
    (tmp_path / "FloorPlan1.json").write_text("{}")
    with pytest.raises(InputError, match="no test room: FloorPlan files ending 29 to 30"):
        dataset.rooms(tmp_path, "test")


def test_starting_points_are_a_seeded_sixteenth_of_the_grid():
    room = generate_room("living room")
    places, starts = grid.reachable(room).tolist(), dataset.starting_points(room)
    assert len({start[:2] for start in starts}) == math.ceil(len(places) / 16)
    assert all([x, y] in places and round(math.degrees(heading)) % 45 == 0 for x, y, heading in starts)
    assert starts == dataset.starting_points(room) != dataset.starting_points(room, 1)
