"""Captions of whole rooms, checked by an independent reader."""

import pytest

from scenemem.adapters.captions.caption import describe
from scenemem.adapters.captions.scene import Scene
from scenemem.sim import dataset
from scenemem.sim.generate import generate_house, generate_room
from tests.adapters.captions.graphs import row, true_rows
from tests.adapters.captions.reader import Reader

LIMITS = (5, 12, 40, 80, 150)


def check(rows):
    scene = Scene(rows)
    whole = describe(scene, None)
    assert not Reader(rows).read(whole).unmentioned(), whole
    assert describe(Scene(rows[::-1]), None) == whole
    assert describe(scene, len(whole.split())) == whole
    for limit in LIMITS:
        text = describe(scene, limit)
        reader = Reader(rows).read(text)
        assert len(text.split()) <= limit
        assert reader.left_out in (0, reader.unmentioned().total()), text
        if limit >= 80:
            assert reader.left_out == reader.unmentioned().total(), text
            assert len(text.split()) >= 0.8 * min(limit, len(whole.split())), text
    return whole


def test_every_ithor_room(data_dir):
    rooms = dataset.rooms(data_dir / "ithor")
    assert len(rooms) == 112
    for room in rooms:
        assert check(true_rows(room)).startswith(f"This is a {room.kind} with "), room.name


@pytest.mark.parametrize("kind", ["kitchen", "living room", "bedroom", "bathroom"])
def test_generated_rooms(kind):
    for seed in range(3):
        assert check(true_rows(generate_room(kind, seed))).startswith(f"This is a {kind} with ")


def test_a_house_is_told_room_by_room():
    house = generate_house(1, ["kitchen", "bedroom", "bedroom", "bathroom"])
    first, *rooms = check(true_rows(house)).split("\n\n")
    assert first.startswith("There are four rooms: ") and "two bedrooms" in first
    for name in ("the kitchen", "the first bedroom", "the second bedroom", "the bathroom"):
        assert sum(name in paragraph.lower().partition(".")[0] for paragraph in rooms) == 1


@pytest.mark.parametrize(
    "text",
    [
        "This is a room with three desks.",
        "This is a room with a sofa.",
        "This is a room with two desks. On the desk is a mug.",
        "This is a room with two desks. On the first desk are a mug and a pen.",
        "This is a room with two desks. On the first desk is a mug. There is a pen on the first desk.",
        "This is a room with two desks. A mug lies on one of the desks.",
        "This is a room with two desks. Under the first desk is a mug.",
        "This is a room with two desks. On each desk is a mug.",
    ],
)
def test_the_reader_catches_falsehoods(text):
    rows = [row(1, "desk"), row(2, "desk")]
    rows += [row(3, "mug", edges=[["STANDING_ON", 1]]), row(4, "pen", edges=[["LYING_ON", 2]])]
    true = "This is a room with two desks. On the first desk is a mug. A pen lies on the second desk."
    assert not Reader(rows).read(true).unmentioned()
    with pytest.raises(AssertionError):
        Reader(rows).read(text).unmentioned()
