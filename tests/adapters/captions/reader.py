"""Reads a caption as a stranger would, and checks it against a graph. It shares no code with the writer.

A mention stands for the set of nodes that it could mean. Each sentence narrows the sets that it uses, and is
false if it leaves one empty. A sentence that cannot be read is an error too.
"""

import re
from collections import Counter, defaultdict

NUMBERS = """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen twenty"""
NUMBER = {"one": 1} | {word: value for value, word in enumerate(NUMBERS.split(), 2)}
ORDINAL = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
NO_ARTICLE = {"bread", "lettuce", "toilet paper", "aluminum foil"}

RESTS = {"standing_on", "sitting_on", "lying_on", "supported_by"}
HANGS = {"hanging_on", "fixed_on", "pasted_on"}
MEANS = {
    "on": RESTS | HANGS, "holds?": RESTS, "stands? on": {"standing_on", "supported_by"},
    "sits? on": {"sitting_on"}, "lies? on": {"lying_on"}, "hangs? on": {"hanging_on"},
    "mounted on": {"fixed_on"}, "pasted on": {"pasted_on"}, "set into": {"embedded_on"},
    "in|contains?": {"inside", "in_room"}, "has|have": {"part_of", "attached_on", "in_room"},
    "next to|close to|near": {"close_by"}, "above": {"above"}, "under": {"below"},
}  # fmt: skip
LINK = "(?P<link>" + "|".join(MEANS) + ")"
PLACE = r"(?P<place>it|(?:the|that|those|these|each|\w+ of (?:the|these)) .+?)"
BE, THINGS = "(?P<be>is|are)", "(?P<things>.+?)"
FORMS = [
    rf"this is an? (?P<kind>.+?)(?: with {THINGS})?",
    rf"(?:elsewhere there {BE}|the room also has) {THINGS}",
    rf"there {BE} also {THINGS} {LINK} {PLACE}",
    rf"there {BE} also {THINGS}",
    rf"(?:also )?{LINK} {PLACE} {BE} {THINGS}",
    rf"{PLACE} (?:also )?(?P<link>has|have|holds?|contains?) {THINGS}(?: between them)?",
    rf"there {BE} {THINGS} {LINK} {PLACE}",
    rf"{THINGS} (?:{BE} )?{LINK} {PLACE}",
]


def plurals(name):
    if name in NO_ARTICLE:
        return f"pieces of {name}"
    if name.endswith(("shelf", "knife")):
        return re.sub("fe?$", "ves", name)
    if name.endswith(("ss", "x", "ch", "sh", "ato")):
        return f"{name}es"
    return name if name.endswith("s") else re.sub("(?<=[^aeiou])y$", "ie", name) + "s"


class Reader:
    def __init__(self, rows):
        self.category = {row["id"]: row["category"] for row in rows}
        self.objects = {row["id"] for row in rows if row["is_object"]}
        self.rooms = {row["id"] for row in rows if row["is_room"]}
        self.singular = {plurals(name): name for name in self.category.values()}
        self.at = defaultdict(list)
        for row in rows:
            for predicate, place in row["edges"]:
                self.at[place].append((predicate and predicate.lower(), row["id"]))
        self.mentioned, self.left_out = Counter(), 0

    def unmentioned(self):
        there = Counter(self.category[id] for id in self.objects)
        assert not self.mentioned - there, "more things than there are"
        return there - self.mentioned

    def read(self, text):
        rooms = defaultdict(list)
        for paragraph in text.split("\n\n"):
            self.known = defaultdict(list, rooms)  # a category -> a set of candidates for each mention
            self.latest, self.it = {}, None
            assert paragraph.endswith(".")
            for sentence in paragraph[:-1].split(". "):
                assert sentence[0].isupper(), sentence
                self.sentence(sentence[0].lower() + sentence[1:], rooms)
        return self

    def sentence(self, text, rooms):
        if found := re.fullmatch(r"there (?:is|are) (\w+) other objects?", text):
            self.left_out = count_of(found[1])
        elif found := re.fullmatch(r"there are (\w+) rooms(?:: (.+))?", text):
            assert count_of(found[1]) == len(self.rooms), text
            if found[2]:
                listed = self.listed(found[2])
                assert listed == Counter(self.category[id] for id in self.rooms), text
                rooms |= {name: [self.named(name) for _ in range(count)] for name, count in listed.items()}
        else:
            found = next(filter(None, (re.fullmatch(form, text) for form in FORMS)), None)
            assert found, f"cannot read: {text}"
            self.statement(text, **found.groupdict())

    def statement(self, text, things, link=None, place=None, be=None, kind=None):
        listed = self.listed(things) if things else Counter()
        if be and not text.startswith(("there", "elsewhere")):
            assert (be == "are") == (listed.total() > 1 or plurals(*listed) in listed), text
        could_be, subject, shares = set(self.objects), None, 1
        if link:
            predicates = next(meant for words, meant in MEANS.items() if re.fullmatch(words, link))
            could_be, subject, shares = self.check(text, listed, predicates, place)
        for name, count in listed.items():
            self.latest[name] = [self.named(name) & could_be for _ in range(count * shares)]
            self.known[name] = self.known[name] + self.latest[name]
            self.mentioned[name] += count * shares
        self.it = self.latest[next(iter(listed))][0] if listed.total() * shares == 1 else subject

    def check(self, text, listed, predicates, place):
        mentions, how_many = self.referred(place)

        def held(ids):
            return {thing for id in ids for predicate, thing in self.at[id] if predicate in predicates}

        def enough(ids):
            return not listed - Counter(self.category[thing] for thing in held(ids))

        candidates = set().union(*mentions)
        each = place.startswith("each")
        if how_many > 1 and not each:
            assert enough(candidates), f"false: {text}"
            assert "wall" in place or sum(bool(held([id])) for id in candidates) >= how_many, f"false: {text}"
            if "wall" not in place:
                self.latest[self.category[min(candidates)]] = [set(candidates) for _ in range(how_many)]
            return held(candidates), None, 1
        fitting = {id for id in candidates if enough([id])}
        assert len(fitting) >= how_many, f"false: {text}"
        if each:
            return held(fitting), None, how_many
        meant = mentions[0] if len(mentions) == 1 else candidates
        meant &= fitting
        self.latest[self.category[min(meant)]] = [meant]
        return held(meant), meant, 1

    def referred(self, place):
        """The mentions that words point back to, and how many of them are meant."""
        if place == "it":
            assert self.it, '"it" points to nothing'
            return [self.it], 1
        if place in ("the floor", "the ceiling", "the wall", "the walls"):
            return [self.named(place[4:].removesuffix("s"))], 1 + place.endswith("s")
        place = place.removeprefix("each of ")
        if found := re.fullmatch(rf"the ({ORDINAL}) (.+)", place):
            assert len(self.known[found[2]]) > 1, f"needless ordinal: {place}"
            return [self.known[found[2]][ORDINAL.split("|").index(found[1])]], 1
        count, word, name = re.fullmatch(r"(?:(\w+) of )?(the|that|those|these|each) (.+)", place).groups()
        one = word != "each" and name not in self.singular
        name = self.singular.get(name, name)
        mentions = self.known[name] if word in ("the", "each") else self.latest[name]
        assert mentions and (len(mentions) == 1 or not one), f"unclear: {place}"
        return mentions, count_of(count) if count else len(mentions)

    def named(self, name):
        return {id for id, category in self.category.items() if category == name}

    def listed(self, text):
        found = Counter()
        for phrase in re.split(", | and ", text):
            first, _, rest = phrase.partition(" ")
            if first in NUMBER or first.isdigit():
                count, name = count_of(first), self.singular[rest.removeprefix("more ")]
            elif first in ("a", "an", "another"):
                count, name = 1, rest
                assert first == "another" or (first == "an") == (name[0] in "aeiou"), phrase
                assert name not in NO_ARTICLE and name != plurals(name), phrase
            else:
                count, name = 1, phrase.removeprefix("more ")
                assert name in NO_ARTICLE or name == plurals(name), phrase
            assert self.named(name) and name not in found, phrase
            found[name] = count
        return found


def count_of(word):
    return NUMBER.get(word) or int(word)
