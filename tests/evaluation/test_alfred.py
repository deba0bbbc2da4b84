import numpy as np
import pytest

from scenemem import InputError
from scenemem.adapters.alfred import tasks
from scenemem.adapters.alfred.dataset import Example, read_examples
from scenemem.adapters.alfred.network import shipped
from scenemem.adapters.alfred.tasks import Arguments
from scenemem.evaluation.alfred import parser_figures

ON_BED = Arguments(tasks.PLACE, "book", "bed")


def test_refusals_are_wrong_and_repeated_sentences_are_not_new():
    examples = [Example("Put a book on the bed.", ON_BED), Example("Where is the book?", ON_BED)]
    figures = parser_figures(shipped(), examples, [Example("put a book on the bed", ON_BED)])["goal"]
    assert (figures["right"], figures["right_new"], figures["refused"]) == (0.5, 0.0, 0.5)


def test_the_shipped_parser_keeps_its_accuracy(data_dir):
    figures = parser_figures(shipped(), read_examples(data_dir, "valid_seen")[::3], [])
    assert figures["goal"]["right"] > 0.78 and figures["steps"]["right"] > 0.87
    assert figures["goal"]["refused"] < 0.015


def test_a_folder_without_the_data_says_so(tmp_path):
    with pytest.raises(InputError, match=r"layouts\.json\.gz"):
        read_examples(tmp_path, "train")


def test_plans_reach_their_goals_in_a_toured_kitchen():
    pytest.importorskip("open3d", reason="needs the sim extra")
    from scenemem.evaluation.alfred_plans import attempt_room, plan_figures, possible
    from scenemem.evaluation.alfred_robot import collides, is_done
    from scenemem.evaluation.trial import Conditions
    from scenemem.sim.generate import generate_room
    from scenemem.sim.household import Household

    room = generate_room("kitchen", 1)
    doable = [
        Example("Put a cold bowl in the microwave", Arguments(tasks.COOL, "bowl", "microwave")),
        Example("Put two mugs in the microwave", Arguments(tasks.PLACE_TWO, "mug", "microwave")),
        Example("Put a clean plate in the fridge", Arguments(tasks.CLEAN, "plate", "fridge")),
        Example("Put a heated plate in the fridge", Arguments(tasks.HEAT, "plate", "fridge")),
    ]
    assert set(possible(room, [*doable, Example("Put a book on the bed", ON_BED)], 9)) == set(doable)
    assert not any(is_done(Household(room, np.random.default_rng(0)), each.arguments) for each in doable)
    assert collides(room, np.array([(-1, -1), room.thing("fridge 1").box.center[:2]]))
    figures = plan_figures(
        attempt_room(room, doable, Conditions(width=320, height=240, frames=72), shipped())
    )
    assert (figures["failures"], figures["reached"], figures["collisions"]) == ([], 4, 0)
