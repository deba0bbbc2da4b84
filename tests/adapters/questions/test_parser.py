import csv
import gzip
import json
from datetime import datetime

import pytest

from scenemem import NotUnderstood
from scenemem.adapters.questions.lexicon import lexicon_for
from scenemem.adapters.questions.parser import parse
from scenemem.model.categories import normalize_category

LEXICON = lexicon_for(frozenset({"mug", "dining table"}))
NOW = datetime(2026, 3, 10, 15, 0).timestamp()


def test_every_iquad_question_is_read_as_its_labels_say(data_dir):
    names = [
        normalize_category(n) for n in json.loads((data_dir / "iquad/templates.json").read_text())["OBJECTS"]
    ]
    lexicon, rows = lexicon_for(frozenset(names)), {}
    for path in sorted((data_dir / "iquad").glob("*.csv.gz")):
        with gzip.open(path, "rt") as file:
            rows |= {row["question"]: row for row in csv.DictReader(file)}
    assert len(rows) == 267
    for text, row in rows.items():
        question = parse(text, lexicon, NOW)
        assert question.kind in (("count",) if row["question_type"] == "1" else ("exists", "claim")), text
        assert question.amount is None and not question.claims
        assert question.thing.nouns[0].categories == (names[int(row["object_id"])],), text
        places = [condition.places[0].nouns[0].categories for condition in question.thing.conditions]
        assert places == ([(names[int(row["container_id"])],)] if row["question_type"] == "2" else []), text


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("Is there a red mug?", "'red'.*colours"),
        ("Where is the orange mug?", "'orange'.*colours"),
        ("Is the mug orange?", "'orange'"),
        ("What color is the sofa?", "'color'"),
        ("How many mugs are not on the table?", "'not'.*negation"),
        ("Isn't there a mug?", "'not'"),
        ("Are there no mugs?", "'no'"),
        ("What is besides the mug?", "besides"),
        ("What is in my bedroom?", "my bedroom.*owns"),
        ("What is at my 13 o'clock?", "1 to 12"),
        ("Is there a table without a mug on it?", "'without'"),
        ("Where is John's mug?", "john's.*owns"),
        ("Where is the cat's bowl?", "cat's.*owns"),
        ("Where is her mug?", "'her'.*owns"),
        ("Is the fridge open?", "'open'.*states"),
        ("How many dirty mugs are there?", "'dirty'"),
        ("How many empty mugs are there?", "empty"),
        ("Is the lamp on?", "lamp on"),
        ("Is the TV on or off?", "'off'"),
        ("Is there a glass table?", "'glass'"),
        ("Is there a big mug?", "big"),
        ("Where is the other mug?", "mug"),
        ("Is there another mug?", "another"),
        ("Where is the left chair?", "left"),
        ("What is on the top shelf?", "shelf"),
        ("What is on the second shelf?", "second"),
        ("How many kinds of fruit are there?", "kinds"),
        ("How many pairs of shoes are there?", "'pairs'"),
        ("How many different objects are there?", "different"),
        ("Is the mug on the table or the counter?", "the counter"),
        ("Is only the mug on the table?", "the mug"),
        ("Was there a mug on the table yesterday?", "yesterday"),
        ("Where was the mug an hour ago?", "hour"),
        ("Where should I put the mug?", "put"),
        ("Can I see the mug?", "see"),
        ("Is there room on the table?", "room"),
        ("Are there just mugs on the table?", "mugs"),
        ("Is there a mug on every table?", "every table"),
        ("Is the chair available?", "available"),
        ("On which floor is the sofa?", "storeys"),
        ("What is that thing?", "that thing"),
        ("Is there a zorblax?", "'zorblax'"),
        ("Is there a \U0001f534 mug?", "\U0001f534"),
        ("Are there > 2 mugs?", "'>'"),
        ("Are there -2 mugs?", "'-2'"),
        ("What is a mug?", "what you want to know"),
        ("Put the mug on the table", "put|mug"),
        ("Is there a mug? Where is the table?", "where"),
        ("What changed since 25:61?", "time"),
        ("What changed since 9?", "14:30"),
        ("?!", "empty"),
        ("Is there a mug" + " on the table" * 7, "6 conditions"),
        ("please " * 61, "60 words"),
    ],
)
def test_what_changes_the_meaning_is_never_dropped(question, named):
    with pytest.raises(NotUnderstood, match=named):
        parse(question, LEXICON, NOW)


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("in the last 10 minutes", datetime(2026, 3, 10, 14, 50)),
        ("in the past half hour", datetime(2026, 3, 10, 14, 30)),
        ("since two hours ago", datetime(2026, 3, 10, 13)),
        ("since 9:30", datetime(2026, 3, 10, 9, 30)),
        ("since 2 pm", datetime(2026, 3, 10, 14)),
        ("since 2 o'clock", datetime(2026, 3, 10, 14)),
        ("since 4:15 p.m.", datetime(2026, 3, 9, 16, 15)),
        ("since noon", datetime(2026, 3, 10, 12)),
        ("today", datetime(2026, 3, 10)),
        ("since yesterday", datetime(2026, 3, 9)),
        ("since 2026-03-01T08:00", datetime(2026, 3, 1, 8)),
        ("since 1700000000", datetime.fromtimestamp(1700000000)),
    ],
)
def test_times(words, start):
    assert parse(f"What has changed {words}?", LEXICON, NOW).since == start.timestamp()
