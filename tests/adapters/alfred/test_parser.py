import numpy as np
import pytest

from scenemem import InputError, NotUnderstood
from scenemem.adapters.alfred import scores, tasks
from scenemem.adapters.alfred.inventory import inventory_of
from scenemem.adapters.alfred.network import SHIPPED, Network, shipped
from scenemem.adapters.alfred.parser import parse
from scenemem.adapters.alfred.tasks import Arguments

KITCHEN = {
    "apple", "bread", "cabinet", "counter top", "cup", "dining table", "drawer", "fork", "fridge", "pan",
    "knife", "microwave", "plate", "pot", "sink", "sink basin", "spoon", "stove burner", "tomato",
}  # fmt: skip


def parsed(goal, holds=(), steps=()):
    return parse(shipped(), goal, steps, inventory_of(frozenset(holds))).arguments


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("Put a book on the sofa.", Arguments(tasks.PLACE, "book", "sofa")),
        ("Can you put the laptop in the fridge?", Arguments(tasks.PLACE, "laptop", "fridge")),
        ("move two candles to the toilet", Arguments(tasks.PLACE_TWO, "candle", "toilet")),
        ("Put a bowl with a fork in it in the sink", Arguments(tasks.STACK, "fork", "sink basin", "bowl")),
        ("Put a clean mug on the desk", Arguments(tasks.CLEAN, "mug", "desk")),
        ("PLACE A HEATED EGG IN THE TRASH!", Arguments(tasks.HEAT, "egg", "garbage can")),
        (
            "put a cold slice of tomato on the counter",
            Arguments(tasks.COOL, "tomato", "counter top", sliced=True),
        ),
        ("Examine the keys by the floor lamp", Arguments(tasks.LOOK, "key chain", toggle="floor lamp")),
        ("Pick up the mug and turn on the desk lamp", Arguments(tasks.LOOK, "mug", toggle="desk lamp")),
        ("put teh spatual in the refrigerattor", Arguments(tasks.PLACE, "spatula", "fridge")),
    ],
)
def test_each_task_parses_with_no_inventory(goal, expected):
    assert parsed(goal) == expected


def test_the_room_settles_what_people_mix_up():
    assert parsed("Put a cup on the table", {"mug", "coffee table"})[1:3] == ("mug", "coffee table")
    assert parsed("Put a mug on the table", KITCHEN)[1:3] == ("cup", "dining table")
    assert parsed("Put a cup on the counter", {"mug", "counter top"}).target == "mug"


def test_a_named_container_is_not_swapped_for_an_unlike_one():
    assert parsed("Put a bowl with a fork in it in the sink", {"mug", "counter top"}).container == "bowl"


@pytest.mark.parametrize("holds", [(), {"fridge"}, {"tomato", "fridge"}, KITCHEN])
def test_what_is_plainly_named_stands_though_the_room_lacks_it(holds):
    assert parsed("Put a potato on the bed", holds)[:3] == (tasks.PLACE, "potato", "bed")


def test_nothing_is_done_that_was_not_asked_for():
    assert parsed("Put an egg on the counter", {*KITCHEN, "egg"}) == Arguments(
        tasks.PLACE, "egg", "counter top"
    )
    assert parsed("Put a clean cup on the desk", {"cup", "desk"}) == Arguments(tasks.CLEAN, "cup", "desk")
    assert parsed("Put the apple in the fridge", KITCHEN) == Arguments(tasks.PLACE, "apple", "fridge")
    assert parsed("Pick up the mug and wash it", {"mug", "floor lamp", "sink"}).task_type == tasks.CLEAN


def test_steps_supply_what_the_goal_leaves_out():
    steps = [
        "Walk to the counter.", "Pick up the apple.", "Go to the microwave.",
        "Heat the apple in the microwave.", "Go to the fridge.", "Put the apple in the fridge.",
    ]  # fmt: skip
    assert parsed("Put the apple away", KITCHEN, steps) == Arguments(tasks.HEAT, "apple", "fridge")


@pytest.mark.parametrize(
    "text",
    [
        "", " ?! ", "Where is the mug?", "is the apple in the fridge", "How many mugs are on the table?",
        "Hello there", "I like apples", "asdf qwer zxcv", "Open the window", "Water the plants",
        "Put the giraffe on the table", "Put the mug in the volcano", "Don't put the mug on the table",
        "Put three mugs on the table", "MATCH (n) DETACH DELETE n", "把杯子放在桌子上",
    ],
)  # fmt: skip
def test_text_that_is_no_command_is_refused(text):
    with pytest.raises(NotUnderstood):
        parsed(text, KITCHEN)


@pytest.mark.parametrize(
    "text",
    [
        "Pick up the mug", "Could you grab the keys next to the sofa?", "bring me a book", "Put the mug",
        "Go to the sofa and pick up the book", "Turn on the lamp",
    ],
)  # fmt: skip
def test_half_a_task_is_refused(text):
    with pytest.raises(NotUnderstood, match="does not say"):
        parsed(text, {"mug", "key chain", "book", "desk lamp", "sofa"})


def test_a_list_of_loose_things_says_nothing_of_the_furniture():
    loose = inventory_of(frozenset(tasks.TARGETS[:20]))
    assert (loose.fullness(furniture=False), loose.fullness(furniture=True)) == (1, 0)


def test_every_valid_cell_reads_back():
    for cell in map(tuple, np.argwhere(scores.valid())[::97].tolist()):
        assert scores.cell_of(scores.arguments_at(*cell)) == cell


def test_a_parser_file_is_small_and_never_a_pickle(tmp_path):
    assert SHIPPED.stat().st_size <= 5_000_000
    np.savez(tmp_path / "pickled.npz", vocabulary=np.array([{}], dtype=object))
    for name in ("pickled.npz", "absent.npz"):
        with pytest.raises(InputError, match="no parser"):
            Network(tmp_path / name)
