"""Scores the whole pipeline by questions: tour a room, ask the memory, compare with the true room."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from scenemem.adapters.questions.answer import Value
from scenemem.adapters.questions.ask import ask
from scenemem.adapters.questions.graph import Queryable
from scenemem.evaluation.quiz import WORDINGS, Quiz, make_quizzes
from scenemem.evaluation.trial import Conditions, Trial
from scenemem.model.errors import NotUnderstood
from scenemem.sim.room import Room
from scenemem.sim.truth import Visibility

Scope = Literal["in_view", "all"]


class Result(NamedTuple):
    """A refusal has no value, and is wrong."""

    room: str
    scope: Scope
    quiz: Quiz
    value: Value
    certain: bool
    text: str

    @property
    def right(self) -> bool:
        return type(self.value) is type(self.quiz.answer) and self.value == self.quiz.answer


def evaluate_room(
    room: Room, conditions: Conditions, *, on_frame: Callable[[int, int], object] | None = None
) -> list[Result]:
    with Trial(room, conditions, on_frame=on_frame) as trial:
        trial.tour()
        return examine(trial.memory, room, trial.seen, conditions.seed)


def examine(memory: Queryable, room: Room, seen: Visibility, seed: int = 0) -> list[Result]:
    """Ask a memory that has `seen` this much of the room."""
    rng, everything = np.random.default_rng(seed), room.by_name.keys()
    quizzes: dict[Scope, list[Quiz]] = {
        "in_view": make_quizzes(room, seen.counted, seen.glimpsed, rng),
        "all": make_quizzes(room, everything, everything, rng),
    }
    return [
        Result(room.name, scope, quiz, *_reply(memory, quiz)) for scope in quizzes for quiz in quizzes[scope]
    ]


def _reply(memory: Queryable, quiz: Quiz) -> tuple[Value, bool, str]:
    try:
        answer = ask(memory, quiz.text)
    except NotUnderstood as refusal:
        return None, False, str(refusal)
    return answer.value, answer.certain, answer.text


def figures(results: Sequence[Result]) -> dict[str, Any]:
    """By scope, then by kind of question."""
    return {
        scope: {
            kind: _scores([r for r in results if (r.scope, r.quiz.kind) == (scope, kind)])
            for kind in WORDINGS
        }
        for scope in get_args(Scope)
    }


def _scores(results: Sequence[Result]) -> dict[str, Any]:
    """Each true answer weighs the same in `accuracy`, so a constant guess gets 1/2, or 1/4 in counting."""
    by_answer = defaultdict(list)
    for result in results:
        by_answer[result.quiz.answer].append(result.right)
    return {
        "accuracy": fmean(map(fmean, by_answer.values())) if results else None,
        "asked": len(results),
        "wrong": sum(not result.right for result in results),
        "wrong_and_certain": sum(result.certain and not result.right for result in results),
        "refused": sum(result.value is None for result in results),
        "by_answer": {
            str(answer).lower(): {"asked": len(rights), "right": sum(rights)}
            for answer, rights in sorted(by_answer.items())
        },
    }


def mistakes(results: Iterable[Result]) -> list[dict[str, Any]]:
    return [
        {"room": r.room, "scope": r.scope, "question": r.quiz.text, "truth": r.quiz.answer, "answer": r.text}
        for r in results
        if not r.right
    ]
