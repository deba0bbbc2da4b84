import json

import numpy as np
import pytest
from typer.testing import CliRunner

from scenemem import SceneMemory
from scenemem.cli import app
from scenemem.model.box import Box
from scenemem.sim.room import Rect, Room, Thing, walls_around

pytest.importorskip("open3d", reason="needs the sim extra")

from scenemem.evaluation.questions import Result, examine, figures
from scenemem.evaluation.quiz import Quiz, make_quizzes
from scenemem.sim.truth import Visibility


def small(name, x, y, bottom, *parents):
    box = Box((x, y, bottom + 0.03), (0.06, 0.06, 0.06))
    return Thing(name, name.rstrip("12"), box, parents=parents, pickupable=True)


FLOOR = Rect(-3, -3, 3, 3)
THINGS = (
    Thing("table", "dining table", Box((0, 0, 0.35), (1.2, 0.8, 0.7))),
    Thing("fridge", "fridge", Box((2, 0, 0.9), (0.7, 0.7, 1.8)), openable=True),
    small("mug1", 0.3, 0, 0.7, "table"),
    small("mug2", -0.3, 0, 0.7, "table"),
    small("knife", 0, 0.2, 0.7, "table"),
    small("butter knife", 0, -0.2, 0.7, "table"),
    small("egg", 2, 0, 1.0, "fridge"),
    small("apple", 2, 0.2, 1.8, "fridge"),
)
ROOM = Room("kitchen", THINGS, walls_around(FLOOR), (FLOOR,))
EVERYTHING = set(ROOM.by_name)


def truths(known, glimpsed):
    """Over enough seeds that every no is drawn."""
    quizzes = (q for s in range(40) for q in make_quizzes(ROOM, known, glimpsed, np.random.default_rng(s)))
    return {(q.kind, q.category, q.place): q.answer for q in quizzes}


def test_answers_come_from_the_true_room():
    answers = truths(EVERYTHING, EVERYTHING)
    assert (answers["existence", "egg", ""], answers["existence", "tomato", ""]) == (True, False)
    assert (answers["counting", "mug", ""], answers["counting", "cup", ""]) == (2, 0)
    assert (answers["spatial", "egg", "fridge"], answers["spatial", "mug", "fridge"]) == (True, False)
    assert ("spatial", "apple", "fridge") not in answers  # it is on top
    assert not any(category == "knife" for _, category, _ in answers)


def test_the_hidden_is_absent_and_the_half_seen_is_not_asked_about():
    answers = truths(EVERYTHING - {"egg", "mug2"}, EVERYTHING - {"egg"})
    assert (answers["existence", "egg", ""], answers["existence", "mug", ""]) == (False, True)
    assert ("counting", "mug", "") not in answers


def test_noes_are_as_many_as_yeses():
    quizzes = make_quizzes(ROOM, EVERYTHING, EVERYTHING, np.random.default_rng(0))
    for kind in ("existence", "spatial"):
        assert np.mean([quiz.answer for quiz in quizzes if quiz.kind == kind]) == 0.5


def test_a_constant_guess_scores_chance_and_a_refusal_is_wrong():
    guesses = [Result("", "all", Quiz("counting", "", n, "mug"), 1, True, "") for n in (0, 1, 1, 1, 1, 2, 3)]
    refusal = Result("", "all", Quiz("existence", "", False, "mug"), None, False, "")
    scores = figures([*guesses, refusal])["all"]
    assert (scores["counting"]["accuracy"], scores["counting"]["wrong_and_certain"]) == (0.25, 3)
    assert (scores["existence"]["accuracy"], scores["existence"]["refused"]) == (0, 1)
    assert scores["spatial"]["accuracy"] is None


def test_a_memory_of_what_was_in_view_is_wrong_only_about_the_hidden(engine):
    seen = Visibility()
    for _ in range(3):
        seen.add(dict.fromkeys(EVERYTHING - {"egg"}, 500))
    with SceneMemory(**engine) as memory:
        for thing in ROOM.without("egg").things:
            memory.add(thing.category, thing.box.center, thing.box.size)
        memory.add("stove burner")  # as in AI2-THOR's rooms, where a mug is no cup
        wrong = [result for result in examine(memory, ROOM, seen) if not result.right]
    assert {(result.scope, result.quiz.category) for result in wrong} == {("all", "egg")}
    assert [result.certain for result in wrong if result.quiz.kind == "spatial"] == [False]


def test_the_command():
    result = CliRunner().invoke(
        app, ["eval", "questions", "--count", "1", "--frames", "12", "--json", "--errors"]
    )
    report = json.loads(result.stdout)
    scores = [kind for scope in ("in_view", "all") for kind in report[scope].values()]
    assert report["conditions"]["noise"] == "standard"
    assert report["in_view"]["existence"]["accuracy"] > report["all"]["existence"]["accuracy"] >= 0.5
    assert sum(kind["wrong"] for kind in scores) == len(report["errors"])
    assert not any(kind["refused"] for kind in scores)
