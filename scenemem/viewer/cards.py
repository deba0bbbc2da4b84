"""The panel's HTML. Stored text reaches it only through `_text`; viser's markdown would run it as code."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from time import localtime, strftime
from typing import Any

from scenemem.drawing.style import color_of, counted, css, shown
from scenemem.model.graph import Event, Relation, SceneObject
from scenemem.viewer.answers import Reply

MOST_ROWS = 20  # of any list
LONGEST_VALUE = 300  # characters
LONGEST_REPLY = 2000
HINTS = (
    "Press Enter to light up the answer. For example:",
    "What is on the table?",
    "MATCH (o:Object) WHERE o.z > 1 RETURN o",
)
_DIM, _RED = "color:#687282", "color:#b4232a"


def note(text: str, *, failed: bool = False) -> str:
    return _card(f'<span style="{_RED if failed else _DIM}">{_text(text, LONGEST_REPLY)}</span>')


def reply_card(reply: Reply, typed: str) -> str:
    """It repeats what was answered, since the field may hold something else by now."""
    if not reply.text:
        return _card(f'<span style="{_DIM}">{"<br>".join(map(_text, HINTS))}</span>')
    if reply.failed:
        return note(typed) + note(reply.text, failed=True)
    rows = [[_text(_value(value)) for value in row.values()] for row in reply.rows[:MOST_ROWS]]
    header = [f"<b>{_text(name)}</b>" for name in reply.rows[0]] if rows else []
    return note(typed) + _card(_text(reply.text, LONGEST_REPLY) + _table(rows, len(reply.rows), header))


def object_card(
    thing: SceneObject, relations: Sequence[Relation], events: Sequence[Event], names: Mapping[int, str]
) -> str:
    """`names` gives the category of each id that the relations lead to."""
    total = sum(thing.votes.values()) or 1.0
    votes = [[_text(name), _bar(name, weight / total)] for name, weight in thing.votes.items()]
    edges = [
        [_text(" ".join(_name(id, thing, names) for id in (edge.subject, edge.predicate, edge.object)))]
        for edge in relations
    ]
    sections = {
        "": [[_text(key), _text(value)] for key, value in _facts(thing)],
        "Votes": votes,
        "Relations": edges,
        "History": [[_time(event.time), _text(_happening(event))] for event in reversed(events)],
        "Properties": [[_text(key), _text(_value(value))] for key, value in thing.properties.items()],
    }
    body = "".join(
        f'<div style="margin-top:.5em"><b>{title}</b></div>{_table(rows[:MOST_ROWS], len(rows))}'
        for title, rows in sections.items()
        if rows
    )
    dot = f'<span style="color:{css(color_of(thing.category))}">&#9679;</span>'
    return _card(f'<b style="font-size:1.25em">{dot} {_text(thing.category)}</b> #{thing.id}{body}')


def _facts(thing: SceneObject) -> Iterable[tuple[str, str]]:
    if thing.status != "present":
        yield "status", thing.status
    if thing.center and thing.size:
        yield "centre", ", ".join(f"{each:.2f}" for each in thing.center) + " m"
        yield "size", " x ".join(f"{each:.2f}" for each in thing.size) + " m"
    if thing.observations:
        yield "seen", f"in {counted(thing.observations, 'frame')}, last {_time(thing.last_seen)}"


def _name(part: int | str, thing: SceneObject, names: Mapping[int, str]) -> str:
    if isinstance(part, str):
        return part
    return "this" if part == thing.id else f"{names.get(part, '')} #{part}"


def _happening(event: Event) -> str:
    if event.kind == "relabelled":
        return f"relabelled from {event.previous_category} to {event.category}"
    if event.kind == "moved" and event.before:
        return f"moved from {_value(list(event.before))}"
    return f"merged with #{event.other_id}" if event.kind == "merged" else event.kind.replace("_", " ")


def _time(seconds: float) -> str:
    """A recording's own clock starts near 0, and is not a date."""
    return (
        strftime("%Y-%m-%d %H:%M:%S", localtime(seconds)) if 1e8 < seconds < 1e10 else f"at {seconds:.1f} s"
    )


def _value(value: Any) -> str:
    if isinstance(value, Mapping) and {"id", "category", "scene"} <= value.keys():
        return f"{value['category']} #{value['id']}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value[:LONGEST_VALUE]))}]"
    return str(round(value, 3)) if isinstance(value, float) and abs(value) > 0.01 else str(value)


def _bar(category: str, share: float) -> str:
    style = f"display:inline-block;height:.7em;width:{7 * share:.2f}em;background:{css(color_of(category))}"
    return f'<span style="{style}"></span> {share:.0%}'


def _table(rows: Sequence[Sequence[str]], total: int, header: Sequence[str] = ()) -> str:
    cell = '<td style="padding:0 .8em 0 0;vertical-align:top;overflow-wrap:break-word">{}</td>'
    lines = "".join(f"<tr>{''.join(map(cell.format, row))}</tr>" for row in (header, *rows) if row)
    more = f'<div style="{_DIM}">and {total - len(rows):,} more</div>' if total > len(rows) else ""
    return f'<div style="overflow-x:auto"><table style="border-spacing:0">{lines}</table></div>{more}'


def _card(html: str) -> str:
    return (
        f'<div style="padding:0 .9em .7em;font-size:.8em;line-height:1.5;overflow-wrap:anywhere">{html}</div>'
    )


def _text(text: str, longest: int = LONGEST_VALUE) -> str:
    return escape(shown(text.replace("\n", " "), longest))
