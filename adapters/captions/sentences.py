"""Facts to sentences. Each relation has a few wordings, which take turns."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from scenemem.adapters.captions.names import Names, number
from scenemem.adapters.captions.outline import Fact, section_of
from scenemem.adapters.captions.scene import LARGE_BULK, Node, Scene
from scenemem.adapters.questions import wording
from scenemem.adapters.questions.words import looks_plural
from scenemem.spatial.rooms import UNNAMED

# `be` and `verb` agree with the things; `has`, `holds` and `contains` with the place.
WORDINGS = {
    "this": ("this is {kind} with {things}",),
    "rooms": ("there are {count} rooms: {things}",),
    "room": ("{place} {has} {things}", "in {place} {be} {things}", "{place} {contains} {things}"),
    "elsewhere": ("elsewhere there {be} {things}",),
    "has": ("{place} {has} {things}",),
    "set": ("{things} {be} set into {place}", "set into {place} {be} {things}"),
    "on": ("on {place} {be} {things}", "{things} {verb} on {place}", "there {be} {things} on {place}"),
    "in": ("{place} {contains} {things}", "in {place} {be} {things}", "there {be} {things} in {place}"),
    "hangs": ("{things} {verb} on {place}", "on {place} {be} {things}"),
    "near": (
        "next to {place} {be} {things}",
        "there {be} {things} close to {place}",
        "near {place} {be} {things}",
    ),
    "above": ("above {place} {be} {things}", "there {be} {things} above {place}"),
    "below": ("under {place} {be} {things}",),
    "also": ("there {be} also {things}", "the room also has {things}"),
}
# For a list that goes on from the sentence before.
SEQUELS = {
    "has": "{place} also {has} {things}",
    "on": "{place} also {holds} {things}",
    "in": "{place} also {contains} {things}",
    "near": "also near {place} {be} {things}",
    "floor": "also on {place} {be} {things}",
    "hangs": "also on {place} {be} {things}",
}
INVERSES = {
    "has": "belongs to", "set": "is set into", "on": "is on", "in": "is in", "hangs": "is on",
}  # fmt: skip
VERBS = {
    "standing_on": ("stands", "stand"),
    "sitting_on": ("sits", "sit"),
    "lying_on": ("lies", "lie"),
    "supported_by": ("stands", "stand"),
    "hanging_on": ("hangs", "hang"),
    "fixed_on": ("is mounted", "are mounted"),
    "pasted_on": ("is pasted", "are pasted"),
}
PLAIN_VERB = ("is", "are")
MOST_PRONOUNS = 2  # sentences in a row with "it"
LONGEST_SUBJECT = 3  # kinds of thing; a longer list belongs at the end of its sentence


def write(scene: Scene, kind: str, facts: Sequence[Fact]) -> str:
    """A paragraph for each room. `kind` is what a scene of one room is called."""
    voice = _Voice(scene, kind, facts)
    if len(scene.rooms) < 2:
        return " ".join(map(voice.say, facts))
    paragraphs = groupby(facts, key=lambda fact: fact.room)
    return "\n\n".join(" ".join(map(voice.say, told)) for _, told in paragraphs)


class _Voice:
    def __init__(self, scene: Scene, kind: str, facts: Sequence[Fact]) -> None:
        self._scene, self._kind = scene, kind
        self._rooms = Names(facts)
        self._names = {
            room: Names(fact for fact in facts if fact.room == room) for room in {fact.room for fact in facts}
        }
        self._turns: Counter[str] = Counter()
        self._last = Fact("", (), ())
        self._it: Node | None = None
        self._pronouns = 0
        self._sequels = 0
        self._last_template = ""

    def say(self, fact: Fact) -> str:
        sentence = self._quoted(fact) if fact.text else wording.sentence(self._clause(fact))
        self._last = fact
        return sentence

    def _quoted(self, fact: Fact) -> str:
        for thing in fact.things:
            self._names.setdefault(section_of(self._scene, thing), Names(())).introduce([thing], quoted=True)
        self._it = None
        return fact.text

    def _clause(self, fact: Fact) -> str:
        kind = wording.counted(1, self._kind)
        if fact.relation == "heading":
            return self._heading(fact)
        if not fact.things:
            return f"this is {kind}" if fact.relation == "this" else f"there are {self._count()} rooms"
        place, plural = self._place(fact)
        template = self._last_template = self._template(fact, plural)
        shares = len(fact.places) if fact.each else 1
        names = self._rooms if fact.relation == "rooms" else self._names[fact.room]
        things = names.introduce(fact.things, shares, parts=fact.relation in ("has", "room"))
        many = len(fact.things) > shares or looks_plural(fact.things[0].category)
        if template.startswith(("there", "elsewhere")):  # "there is a mug and two plates"
            many = sum(t.category == fact.things[0].category for t in fact.things) > shares
            many = many or looks_plural(fact.things[0].category)
        self._it = self._topic(fact, template, place)
        agreeing = {"has": "have", "holds": "hold", "contains": "contain"}
        return template.format(
            **{word: other if plural else word for word, other in agreeing.items()},
            kind=kind,
            count=self._count(),
            place=place,
            things=things,
            be="are" if many else "is",
            verb=self._verb(fact)[many],
        )

    def _heading(self, fact: Fact) -> str:
        """Names the room of a paragraph that begins with someone else's sentence."""
        if fact.room is None:
            return "the rest is elsewhere"
        place, _ = self._rooms.refer(fact.places, apart=True)
        return f"{'first' if self._last.relation == 'rooms' else 'next'} comes {place}"

    def _count(self) -> str:
        return number(len(self._scene.rooms))

    def _place(self, fact: Fact) -> tuple[str, bool]:
        if not fact.places:
            return "", False
        first = fact.places[0]
        if first in self._scene.structure:
            several = len(fact.places) > 1 and first.category == "wall"
            return "the walls" if several else f"the {first.category}", several
        if fact.relation == "room":
            return self._rooms.refer(fact.places, apart=True)
        if fact.places == (self._it,) and not looks_plural(first.category):
            return "it", False
        apart = first.bulk >= LARGE_BULK and self._scene.stands(first)
        return self._names[fact.room].refer(fact.places, each=fact.each, apart=apart)

    def _topic(self, fact: Fact, template: str, place: str) -> Node | None:
        """What "it" would mean in the next sentence, if only one thing could be meant."""
        if len(fact.things) == 1:
            leads = template.startswith("{place}") or template.endswith("{place}")
            return None if leads else fact.things[0]
        self._pronouns = self._pronouns + 1 if place == "it" else 0
        clear = len(fact.places) == 1 and fact.places[0] not in self._scene.structure
        return fact.places[0] if clear and self._pronouns < MOST_PRONOUNS else None

    def _template(self, fact: Fact, plural: bool) -> str:
        if fact.inverse:
            verb = INVERSES[fact.relation]
            verb = verb.replace("is ", "are ").replace("belongs", "belong") if plural else verb
            return f"{{place}} {verb} {{things}}"
        last = self._last
        goes_on = (fact.relation, fact.places) == (last.relation, last.places) and fact.relation in SEQUELS
        self._sequels = self._sequels + 1 if goes_on else 0
        if goes_on and self._sequels % 2 == 0 and fact.relation == "on" and not fact.each:
            return "there {be} also {things} on {place}"
        if self._sequels % 2:
            return SEQUELS["floor" if fact.places[0] in self._scene.structure else fact.relation]
        if fact.relation == "has" and len(fact.places) > 1 and not fact.each:
            return "{place} have {things} between them"
        choices = WORDINGS[fact.relation]
        turn = self._turns[fact.relation]
        self._turns[fact.relation] += 1
        fitting = (c for c in (*choices[turn % len(choices) :], *choices) if self._fits(c, fact))
        return next(fitting, choices[0])

    def _fits(self, template: str, fact: Fact) -> bool:
        if template.startswith("the room"):
            return fact.room is not None or (len(self._scene.rooms) < 2 and self._kind != UNNAMED)
        if template.startswith("there") and self._last_template.startswith("there"):
            return False
        if "{verb}" in template and self._verb(fact) == PLAIN_VERB:
            return False
        short = len({thing.category for thing in fact.things}) <= LONGEST_SUBJECT
        return template.endswith("{things}") or (short and not fact.each)

    def _verb(self, fact: Fact) -> tuple[str, str]:
        """The graph's own verb, if all the things share it."""
        links = (self._scene.anchor.get(thing) for thing in fact.things)
        verbs = {VERBS.get(link.predicate if link else "") for link in links}
        return (len(verbs) == 1 and verbs.pop()) or PLAIN_VERB
