"""Questions that the grammar refuses: a chat model writes the Cypher, and the rows are the answer."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from scenemem.adapters import guard
from scenemem.adapters.questions import wording
from scenemem.adapters.questions.answer import Answer, Value
from scenemem.memory import SceneMemory
from scenemem.model.errors import InputError, NotUnderstood, QueryError

ATTEMPTS = 2  # the second is told what was wrong with the first
_DECLINED = "UNKNOWN"
_FENCED = re.compile(r"```(?:cypher)?(.*?)(?:```|$)", re.DOTALL | re.IGNORECASE)
_DOUBT = "A language model wrote this query, and may have misread the question."
_PROMPT = """\
Write one read-only Cypher query that answers a question about a 3D scene. Reply with the query alone.
Return one column: a boolean for yes or no, a number for how many or how far, or else categories.
To name the objects, add a column `id`. Use no procedures.
If the graph does not record what is asked, reply {declined}.

{schema}

{context}
Question: {question}"""


class ChatModel(Protocol):
    def invoke(self, prompt: str, /) -> Any: ...


Model = ChatModel | Callable[[str], str]


def ask_model(memory: object, question: str, llm: Model, context: Mapping[str, Any]) -> Answer:
    """Never certain: the rows are true, but nothing shows that they are what was asked for."""
    if not isinstance(memory, SceneMemory):
        raise InputError(f"llm= needs a SceneMemory, got {type(memory).__name__}")
    facts = "\n".join(f"{name}: {value}" for name, value in context.items() if value is not None)
    prompt = _PROMPT.format(declined=_DECLINED, schema=memory.schema, context=facts, question=question)
    for _ in range(ATTEMPTS):
        cypher = _written_by(llm, prompt)
        if cypher.upper().startswith(_DECLINED):
            raise NotUnderstood("The language model found nothing in the graph that answers this.")
        try:
            if not guard.checked(cypher).reads_graph:
                raise QueryError("the query does not read the graph")
            return _answer(memory, guard.run(memory, cypher))
        except QueryError as error:
            fault = str(error)
            prompt += f"\n\nYou wrote: {cypher[: guard.MAX_CYPHER_LENGTH]}\nThat failed: {fault}\nTry again."
    raise NotUnderstood(f"The language model wrote no usable query: {fault}")


def _written_by(llm: Model, prompt: str) -> str:
    call = getattr(llm, "invoke", llm)
    if not callable(call):
        raise InputError(
            f"llm must be a chat model, or a function from text to text, got {type(llm).__name__}"
        )
    reply = call(prompt)
    text = reply if isinstance(reply, str) else getattr(reply, "text", None)
    if not isinstance(text, str):
        raise InputError(f"llm must reply with text or a message, got {type(reply).__name__}")
    return (fenced[1] if (fenced := _FENCED.search(text)) else text).strip()


def _answer(memory: SceneMemory, result: guard.Result) -> Answer:
    rows = [_flat(row) for row in result.rows]
    ids = sorted({row["id"] for row in rows if type(row.get("id")) is int})
    things = [thing for thing in map(memory.get, ids) if thing]
    only_ids = all(row.keys() == {"id"} for row in rows)
    said = [", ".join(f"{key}: {value}" for key, value in row.items()) for row in rows]
    text = f"The graph gives {wording.listed([f'({each})' for each in said]) or 'no rows'}"
    return Answer(
        value=sorted({each.category for each in things}) if only_ids else _value(rows),
        text=f"{text}{', cut short' if result.truncated else ''}. {_DOUBT}",
        objects=things,
        cypher=result.statement.cypher,
        parameters=result.statement.parameters,
        certain=False,
    )


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """A whole node is reduced to its category and id."""
    first = next(iter(row.values()), None)
    if len(row) == 1 and isinstance(first, dict) and {"category", "id"} <= first.keys():
        return {"category": first["category"], "id": first["id"]}
    return row


def _value(rows: list[dict[str, Any]]) -> Value:
    """None where the rows have none of the shapes of an answer."""
    cells = [value for row in rows for key, value in row.items() if key != "id"]
    if len(cells) == 1 and isinstance(cells[0], bool | int | float):
        return cells[0]
    names = [name for cell in cells for name in (cell if isinstance(cell, list) else [cell])]
    return sorted(set(names)) if all(isinstance(name, str) for name in names) else None
