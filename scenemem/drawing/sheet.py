"""The whole picture, and the summary that a notebook shows."""

import base64
from collections import Counter
from collections.abc import Sequence
from html import escape

from scenemem.drawing import tree
from scenemem.drawing.canvas import Canvas, text_width
from scenemem.drawing.plan import MARGIN, Plan, Points, levels
from scenemem.drawing.style import MUTED, counted, shown
from scenemem.model.graph import Snapshot
from scenemem.spatial.rooms import Room

MOST_STOREYS = 4
MOST_CATEGORIES = 30  # listed in a notebook
# Pixels.
PLAN_SIDES = (720, 1000)  # least and most
TOP, GUTTER = 62, 20
HEADING_SIZE, NOTE_SIZE = 20, 14


def sheet(snapshot: Snapshot, rooms: Sequence[Room], points: Points) -> Canvas:
    graph = tree.draw(tree.forest(snapshot, rooms))
    storeys = levels(snapshot, rooms)
    side = min(max(graph.height + MARGIN, PLAN_SIDES[0]), PLAN_SIDES[1])
    canvas = Canvas()
    for level in storeys[:MOST_STOREYS]:
        top = canvas.height
        where = f"z = {level.z:.1f} m, one of {len(storeys)} storeys; " if len(storeys) > 1 else ""
        _heading(canvas, MARGIN, top, "Floor plan", f"{where}from above, x to the right and y up")
        canvas.paste(Plan(level, side, points).canvas, 0, top + TOP)
    left = canvas.width + (GUTTER if storeys else MARGIN)
    note = ". Each object is drawn with what holds it in place." if snapshot.objects else ""
    _heading(canvas, left, 0, "Scene graph", counts(snapshot, rooms) + note)
    canvas.paste(graph, left, TOP + GUTTER)
    canvas.width += MARGIN
    canvas.height += GUTTER
    return canvas


def counts(snapshot: Snapshot, rooms: Sequence[Room]) -> str:
    parts = {"object": snapshot.objects, "relation": snapshot.relations, "room": rooms}
    return ", ".join(counted(len(items), noun) for noun, items in parts.items())


def notebook_html(scene: str, snapshot: Snapshot, rooms: Sequence[Room], points: Points) -> str:
    categories = Counter(sorted(each.category for each in snapshot.objects))
    listed = [f"{shown(name)} ({count})" for name, count in categories.most_common(MOST_CATEGORIES)]
    if len(categories) > MOST_CATEGORIES:
        listed.append(f"and {len(categories) - MOST_CATEGORIES} more categories")
    picture = base64.b64encode(sheet(snapshot, rooms, points).svg()).decode()
    # The classes keep MathJax off names with dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>Scene {escape(repr(scene))}</b>, revision {snapshot.revision}: {counts(snapshot, rooms)}</p>"
        f"<p>{escape(', '.join(listed))}</p>"
        '<img alt="Floor plan and scene graph" style="max-width:100%" '
        f'src="data:image/svg+xml;base64,{picture}"></div>'
    )


def _heading(canvas: Canvas, x: float, y: float, title: str, note: str) -> None:
    part = Canvas(text_width(note, NOTE_SIZE), TOP)
    part.text(0, 30, title, HEADING_SIZE)
    part.text(0, 54, note, NOTE_SIZE, MUTED)
    canvas.paste(part, x, y)
