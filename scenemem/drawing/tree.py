"""The graph as a tree: each object hangs from what holds it in place, or else from its room."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from scenemem.drawing.canvas import Canvas, text_width
from scenemem.drawing.style import FAINT, INK, MUTED, PAPER, WALL, color_of, shown, tint
from scenemem.model.graph import Snapshot
from scenemem.relations.vocabulary import ANCHORING
from scenemem.spatial.rooms import Room

DEEPEST = 5  # a taller pile is summed up
ROWS_A_COLUMN, MOST_COLUMNS = 36, 3
# Pixels.
ROW, PILL, NAME_SIZE, EDGE_SIZE = 28, 23, 15, 11.5
BEND = 24


@dataclass
class Node:
    """`predicate` reads from this node to its parent. `count` like leaves share one node."""

    name: str
    predicate: str = ""
    children: list["Node"] = field(default_factory=list)
    count: int = 1
    is_object: bool = True

    @property
    def rows(self) -> int:
        return sum(child.rows for child in self.children) or 1

    @property
    def total(self) -> int:
        return self.count + sum(child.total for child in self.children)

    @property
    def text(self) -> str:
        if not self.name:
            return f"and {self.count:,} more"
        return shown(self.name) + (f" ({self.count:,})" if self.count > 1 else "")


def forest(snapshot: Snapshot, rooms: Sequence[Room]) -> list[Node]:
    """A tree a room, and one for the objects that are in none. Each object is counted once."""
    things = {each.id: each for each in snapshot.objects}
    anchors = {edge.subject: edge for edge in snapshot.relations if edge.predicate in ANCHORING}
    structure = {each.id: each.category for each in snapshot.structure}
    held = defaultdict(list)
    for id in things.keys() & anchors.keys():
        held[anchors[id].object].append(id)
    left = set(things)

    def grow(id: int) -> Node:
        left.remove(id)
        return Node(things[id].category)

    def tree(top: int) -> Node:
        root = grow(top)
        if top in anchors and anchors[top].object in structure:
            root.predicate = f"{anchors[top].predicate} {structure[anchors[top].object]}"
        queue = [(top, root, 1)]
        for id, node, depth in queue:
            for other in sorted(left.intersection(held[id])):
                if depth == DEEPEST:
                    left.remove(other)
                    node.children = node.children or [_more(0)]
                    node.children[0].count += 1
                    queue.append((other, node, depth))
                else:
                    node.children.append(child := grow(other))
                    child.predicate = anchors[other].predicate
                    queue.append((other, child, depth + 1))
        return root

    roots = {room.id: Node(room.category, count=0, is_object=False) for room in rooms}
    homeless = Node("no room" if rooms else "scene", count=0, is_object=False)
    homes = {id: roots[room.id] for room in rooms for id in room.objects}
    # Those that hang from another object come last: any that are left by then form a ring.
    for id in sorted(things, key=lambda id: id in anchors and anchors[id].object in things):
        if id in left:
            homes.get(id, homeless).children.append(tree(id))
    return [_tidied(root) for root in (*roots.values(), homeless) if root.children or root is not homeless]


def draw(trees: Sequence[Node]) -> Canvas:
    columns = [Canvas()]
    most = max(ROWS_A_COLUMN * MOST_COLUMNS // max(len(trees), 1), 4)
    for index, root in enumerate(trees):
        part = _drawn(_pruned(root, min(most, ROWS_A_COLUMN)))
        if columns[-1].height + part.height > (ROWS_A_COLUMN + 1) * ROW:
            if len(columns) == MOST_COLUMNS:
                columns[-1].text(
                    0, columns[-1].height, f"and {len(trees) - index} more rooms", NAME_SIZE, MUTED
                )
                break
            columns.append(Canvas())
        columns[-1].paste(part, 0, columns[-1].height)
    canvas = Canvas()
    for column in columns:
        canvas.paste(column, canvas.width + (BEND if canvas.width else 0), 0)
    return canvas


def _more(count: int) -> Node:
    return Node("", count=count, is_object=False)


def _tidied(node: Node) -> Node:
    leaves: dict[tuple[str, str], Node] = {}
    branches = []
    for child in node.children:
        if child.children:
            branches.append(_tidied(child))
        elif (first := leaves.setdefault((child.predicate, child.name), child)) is not child:
            first.count += child.count
    node.children = sorted([*branches, *leaves.values()], key=lambda n: (-n.rows, n.predicate, n.name))
    return node


def _pruned(node: Node, rows: int) -> Node:
    """What does not fit in so many rows becomes a count."""
    if node.rows <= rows:
        return node
    kept: list[Node] = []
    spare = rows - 1
    for child in node.children:
        if spare < 1:
            break
        kept.append(_pruned(child, min(spare, max(rows // 3, spare - len(node.children) + len(kept) + 1))))
        spare -= kept[-1].rows
    if rest := sum(child.total for child in node.children[len(kept) :]):
        kept.append(_more(rest))
    return Node(node.name, node.predicate, kept, node.count, node.is_object)


def _drawn(root: Node) -> Canvas:
    """Left to right. The nodes of one depth start at one x, after the longest predicate."""
    starts: list[tuple[float, float]] = []
    level, x = [root], 0.0
    while level:
        gap = max(text_width(node.predicate, EDGE_SIZE) + 12 for node in level) if starts else 0.0
        starts.append((x, x + gap))
        x += gap + max(map(_width, level)) + BEND
        level = [child for node in level for child in node.children]
    canvas = Canvas(x - BEND + 2, (root.rows + 0.6) * ROW)
    _draw_branch(canvas, root, starts, 0)
    return canvas


def _draw_branch(canvas: Canvas, node: Node, starts: Sequence[tuple[float, float]], row: int) -> float:
    """Returns the node's y."""
    y, left = (row + node.rows / 2 + 0.1) * ROW, starts[0][1]
    right = left + _width(node)
    for child in node.children:
        (bent, end), child_y = starts[1], _draw_branch(canvas, child, starts[1:], row)
        t = np.linspace(0, 1, 17)
        across = bent - BEND + BEND * (1.8 * t - 2.4 * t**2 + 1.6 * t**3)
        curve = np.column_stack([across, y + (child_y - y) * (3 * t**2 - 2 * t**3)])
        color = tint(color_of(node.name), 0.6) if node.is_object else FAINT
        canvas.line([(right, y), *curve, (end, child_y)], color, 1.25)
        canvas.text(end - 6, child_y - 8, child.predicate, EDGE_SIZE, MUTED, "end")
        row += child.rows
    bounds = (left, y - PILL / 2, right, y + PILL / 2)
    if node.is_object:
        canvas.pill(bounds, tint(color_of(node.name), 0.2), color_of(node.name))
    elif node.name:
        canvas.pill(bounds, WALL)
    ink = INK if node.is_object else PAPER if node.name else MUTED
    canvas.text((left + right) / 2, y, node.text, NAME_SIZE, ink, "middle")
    return y


def _width(node: Node) -> float:
    return text_width(node.text, NAME_SIZE) + PILL
