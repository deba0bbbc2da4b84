"""What a question asks, once its wording is gone."""

from dataclasses import dataclass

from scenemem.adapters.questions.lexicon import Noun


@dataclass(frozen=True)
class Thing:
    """A noun phrase. No nouns means any object; `viewer` is the one who asks.

    `number` is `any` (a mug), `the` or `all`. With `each`, the nouns were joined by "and".
    `rank` keeps only the largest, the nearest to `origin`, and so on.
    """

    nouns: tuple[Noun, ...] = ()
    conditions: tuple["Condition", ...] = ()
    number: str = "any"
    each: bool = False
    rank: str | None = None
    origin: "Thing | None" = None
    viewer: bool = False


VIEWER = Thing(viewer=True)


@dataclass(frozen=True)
class Condition:
    """The thing is `relation` the places; with `inverse`, the places are `relation` the thing."""

    relation: str
    places: tuple[Thing, ...] = ()
    inverse: bool = False
    room: str = ""
    metres: float = 0.0
    hour: float = 0.0  # of a clock's face, with 12 ahead


@dataclass(frozen=True)
class Question:
    """`kind` names the function that answers it.

    `claims` are what a yes-or-no question says of `thing`. `other` is the second of two things that are
    measured or compared, and `origin` what they are nearer to. `option` is the kind's own: the side to
    measure, the kind of change, the room. `amount` is a comparison and a number. `since` is in Unix
    seconds.
    """

    kind: str
    thing: Thing = Thing()
    claims: tuple[Condition, ...] = ()
    other: Thing = VIEWER
    origin: Thing = VIEWER
    option: str = ""
    amount: tuple[str, float] | None = None
    since: float | None = None
    unit: str = "m"
    this_room: bool = False
