"""The paper's streaming caption: an image captioner's sentences, joined and completed by the graph."""

import os
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from scenemem.adapters.captions.caption import DEFAULT_WORDS, check_limit, describe
from scenemem.adapters.captions.captioners import Captioner, as_captioner
from scenemem.adapters.captions.claims import aligned
from scenemem.adapters.captions.outline import Fact, relation_of, section_of
from scenemem.adapters.captions.scene import Node, Scene, largest_first
from scenemem.memory import SceneMemory
from scenemem.model.changes import ChangeSet
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame


@dataclass(frozen=True)
class KeyFrame:
    """The ids of the objects that a frame showed, and what the captioner said of it."""

    object_ids: frozenset[int]
    said: str


class CaptionStream:
    """A caption that grows with a walk. Give it each frame after the memory has observed it.

    The text is always written from the graph as it is then, so what fusion takes back leaves the caption too.

    Args:
        captioner: a callable from an (H, W, 3) RGB array to text, or a Hugging Face model's name or folder.
        max_words: as for `caption`.
    """

    def __init__(
        self,
        memory: SceneMemory,
        captioner: Captioner | str | os.PathLike[str] | None = None,
        *,
        max_words: int | None = DEFAULT_WORDS,
    ) -> None:
        check_limit(max_words)
        self.key_frames: list[KeyFrame] = []
        self._memory, self._max_words = memory, max_words
        self._captioner = as_captioner(captioner)
        self._seen: set[int] = set()

    def add(self, frame: Frame, changes: ChangeSet) -> bool:
        """Whether it is a key frame: one that shows an object for the first time."""
        if not (isinstance(frame, Frame) and isinstance(changes, ChangeSet)):
            given = f"{type(frame).__name__} and {type(changes).__name__}"
            raise InputError(f"expected a Frame and the ChangeSet that observe returned for it, got {given}")
        ids = frozenset(id for id in changes.object_ids if id is not None)
        if ids <= self._seen:
            return False
        self.key_frames.append(KeyFrame(ids, self._said(frame)))
        self._seen |= ids
        return True

    def so_far(self) -> str:
        """What the frames have shown."""
        return self._text(everything=False)

    def finish(self) -> str:
        """That, and all else that the memory holds."""
        return self._text(everything=True)

    def _said(self, frame: Frame) -> str:
        if self._captioner is None:
            return ""
        if frame.color is None:
            raise InputError("the captioner needs frames with `color`")
        said = self._captioner(frame.color)
        if not isinstance(said, str):
            raise InputError(f"a captioner must return text, got {type(said).__name__}")
        return " ".join(said.split())

    def _text(self, *, everything: bool) -> str:
        scene = Scene.read(self._memory)
        present = set(scene.objects)
        nodes = {id: node for id in self._seen if (node := self._node(scene, id)) in present and node}
        told: list[Fact] = []
        mentioned: dict[Node, None] = {}  # a set with an order
        for key_frame in self.key_frames:
            in_view = {nodes[id] for id in key_frame.object_ids if id in nodes}
            named = _named(key_frame.said, scene, in_view)
            if mentioned.keys() >= set(named):
                continue
            room, text = section_of(scene, named[0]), _closed(key_frame.said)
            if not any((fact.room, fact.text) == (room, text) for fact in told):
                for fact in _bridge(scene, mentioned, named):
                    told.append(fact)
                    mentioned.update(dict.fromkeys(fact.things))
                new = tuple(thing for thing in named if thing not in mentioned)
                told.append(Fact("quoted", (), new, room, text=text))
                mentioned.update(dict.fromkeys(new))
        seen = {*nodes.values(), *mentioned}
        wanted = seen.union(*map(scene.holders, seen))
        return describe(scene, self._max_words, told, None if everything else wanted)

    def _node(self, scene: Scene, id: int) -> Node | None:
        """An id that was merged leads to the survivor."""
        if id not in scene.nodes and (survivor := self._memory.get(id)):
            id = survivor.id
        return scene.nodes.get(id)


def _named(said: str, scene: Scene, in_view: Collection[Node]) -> list[Node]:
    """A view through a door shows two rooms. A sentence must be true of one of them."""
    by_room = defaultdict(list)
    for thing in largest_first(in_view):
        by_room[section_of(scene, thing)].append(thing)
    found = (
        aligned(said, scene, things, {room.category if room else scene.kind})
        for room, things in by_room.items()
    )
    return next(filter(None, found), [])


def _bridge(scene: Scene, mentioned: Collection[Node], goals: Collection[Node]) -> list[Fact]:
    """The shortest chain of relations from a mentioned thing to a goal; none if one is mentioned already."""
    reached_by: dict[Node, Fact | None] = dict.fromkeys(reversed(list(mentioned)))
    waiting = deque(reached_by)
    while waiting:
        node = waiting.popleft()
        if node in goals:
            chain = []
            while step := reached_by[node]:
                chain.append(step)
                (node,) = step.places
            return chain[::-1]
        for fact in _steps(scene, node):
            if fact.things[0] not in reached_by and section_of(scene, fact.things[0]) == fact.room:
                reached_by[fact.things[0]] = fact
                waiting.append(fact.things[0])
    return []


def _steps(scene: Scene, node: Node) -> Iterator[Fact]:
    """Never by way of the floor or a wall, which would join anything to anything."""
    room = section_of(scene, node)
    for thing in scene.held[node]:
        yield Fact(relation_of(scene.anchor[thing]), (node,), (thing,), room)
    for thing, link in scene.around[node]:
        yield Fact(link.relation, (node,), (thing,), room)
    if not scene.is_free(node):
        link = scene.anchor[node]
        yield Fact(relation_of(link), (node,), (link.place,), room, inverse=True)


def _closed(text: str) -> str:
    """With a capital and a full stop."""
    text = text.rstrip(" .!")
    return f"{text[0].upper()}{text[1:]}."
