import random
from contextlib import suppress

import pytest

from scenemem import InputError, NotUnderstood
from scenemem.adapters import ask
from tests.adapters.questions.home import VIEWPOINT, agrees, phrasings
from tests.box_room import look

SETS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"]


@pytest.mark.parametrize("name", SETS)
def test_phrasings(home, name):
    failures = []
    for question, value, certain in phrasings(name):
        try:
            answer = ask(home, question, viewpoint=VIEWPOINT)
        except NotUnderstood as error:
            failures.append((question, str(error)))
            continue
        if not agrees(answer.value, value) or answer.certain != certain:
            failures.append((question, answer))
    assert not failures


def test_an_answer_carries_its_objects_and_a_statement_that_finds_them(home):
    answer = ask(home, "How many mugs are on the table?")
    assert answer.text == str(answer) == "There are 2 mugs on the table."
    assert answer.objects == home.objects("mug")[:2]
    assert "mug" not in answer.cypher and answer.parameters["categories"] == ["mug"]
    rows = home.query(answer.cypher, answer.parameters)
    assert sorted(row["thing"]["id"] for row in rows) == [each.id for each in answer.objects]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Where is the apple?", "The apple is in the bowl on the dining table."),
        ("What is on the counter?", "There are 2 knives, a microwave and a mug on the counter."),
        ("Does the fridge have eggs in it?", "Yes, the refrigerator has eggs in it."),
        ("Are all the mugs on the table?", "No, 2 of the 3 mugs are on the table."),
        (
            "Any eggs in the cabinet?",
            "No, I have seen no egg in the cabinet. I have not seen inside the cabinet.",
        ),
    ],
)
def test_sentences(home, question, text):
    assert ask(home, question).text == text


def test_aliases(home):
    aliases = {"Big Bertha": "fridge", "my mug": "Mug", "blades": ["knife", "sword"]}
    assert ask(home, "What is in big bertha?", aliases=aliases).value == ["egg"]
    assert ask(home, "How many blades are there?", aliases=aliases).value == 2
    assert len(ask(home, "Where is my mug?", aliases=aliases).objects) == 3
    with pytest.raises(NotUnderstood, match=r"'my laptop'.*alias"):
        ask(home, "Where is my laptop?", aliases=aliases)


def test_refusals(home):
    answered = []
    for question, _, _ in phrasings("refused"):
        with suppress(NotUnderstood):
            answered.append((question, ask(home, question, viewpoint=VIEWPOINT).text))
    assert not answered


def test_left_and_right_follow_the_viewpoint(home):
    question = "Is the side table to the left of the sofa?"
    assert ask(home, question, viewpoint=look((2, 0, 1.5), yaw=0)).value
    assert not ask(home, question, viewpoint=look((7, 0, 1.5), yaw=180)).value
    assert ask(home, "Is the sofa on my right?", viewpoint=look((2, 0, 1.5), yaw=90, pitch=90)).value
    with pytest.raises(NotUnderstood, match="viewpoint"):
        ask(home, question)
    with pytest.raises(NotUnderstood, match="which way you face"):
        ask(home, "What is behind me?", viewpoint=(2, 0, 1.5))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"question": None}, "must be text"),
        ({"question": "mug " * 200}, "500 characters"),
        ({"viewpoint": (1, 2)}, "shape"),
        ({"viewpoint": "here"}, "viewpoint must be"),
        ({"viewpoint": (0, 0, float("nan"))}, "NaN"),
        ({"viewpoint": look((1, 2, 3), 40).T}, "transposed"),
        ({"aliases": ["mug"]}, "must map"),
        ({"aliases": {"cup": 3}}, "must be text"),
        ({"aliases": {"cup": []}}, "names no category"),
        ({"now": "noon"}, "Unix seconds"),
    ],
)
def test_bad_arguments(home, arguments, cause):
    with pytest.raises(InputError, match=cause):
        ask(home, **{"question": "Is there a mug?"} | arguments)


def test_shuffled_questions_raise_only_our_errors(home):
    rng = random.Random(0)
    questions = [text.split() for name in SETS for text, _, _ in phrasings(name)]
    words = [word for question in questions for word in question]
    words += [
        "me",
        "floor",
        "kitchen",
        "'",
        "$scene",
        "`",
        "\x00",
        "\ud800",
        "\u0663",
        "1e999",
        "99:99",
        "9" * 30,
    ]
    answered = 0
    for _ in range(1500):
        question = list(rng.choice(questions))
        at = rng.randrange(len(question))
        question[at:] = rng.choice(
            [
                [rng.choice(words), *question[at + 1 :]],
                question[at + 1 :],
                rng.choice(questions)[-rng.randint(1, 4) :],
            ]
        )
        with suppress(NotUnderstood):
            answered += bool(ask(home, " ".join(question), viewpoint=rng.choice([None, VIEWPOINT])).text)
    assert answered > 150
