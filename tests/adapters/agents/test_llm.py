import pytest

import scenemem as sm
from scenemem import adapters

QUESTION = "Which things are red?"
RED = "MATCH (o:Object {colour: 'red'}) RETURN "


class Model:
    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        return self.replies.pop(0)


def test_the_grammar_comes_first(home):
    assert adapters.ask(home, "How many mugs are there?", llm=Model()).certain


@pytest.mark.parametrize(
    ("returned", "value", "things"),
    [
        ("o.category AS category, o.id AS id", ["mug"], ["mug"]),
        ("o.id AS id", ["mug"], ["mug"]),
        ("o", ["mug"], ["mug"]),
        ("count(o) AS n", 1, []),
        ("count(o) > 0 AS found", True, []),
        ("collect(o.category) AS names", ["mug"], []),
        ("o.x AS x, o.y AS y", None, []),
    ],
)
def test_the_rows_are_the_answer_and_it_is_not_certain(home, returned, value, things):
    model = Model(f"Here:\n```cypher\n{RED}{returned}\n```")
    answer = adapters.ask(home, QUESTION, llm=model)
    assert (answer.value, [each.category for each in answer.objects], answer.certain) == (
        value,
        things,
        False,
    )
    assert "language model" in answer.text
    assert home.query(answer.cypher, answer.parameters)
    assert home.schema in model.prompts[0] and QUESTION in model.prompts[0]


def test_a_mistake_is_shown_to_the_model_once(home):
    model = Model(f"{RED}nobody", f"{RED}o")
    assert adapters.ask(home, QUESTION, llm=model).value == ["mug"]
    assert "nobody" in model.prompts[1]


@pytest.mark.parametrize(
    "reply", ["UNKNOWN", "The mug is red.", "RETURN 'mug'", "MATCH (n) DETACH DELETE n", ""]
)
def test_what_does_not_come_from_the_graph_is_no_answer(home, reply):
    with pytest.raises(sm.NotUnderstood):
        adapters.ask(home, QUESTION, llm=Model(reply, reply))


@pytest.mark.parametrize("llm", ["a model's name", lambda prompt: None])
def test_a_bad_model(home, llm):
    with pytest.raises(sm.InputError, match="llm must"):
        adapters.ask(home, QUESTION, llm=llm)
