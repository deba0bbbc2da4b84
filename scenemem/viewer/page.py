"""One browser tab, with its own filters, answer and chosen object."""

import numpy as np
import viser
from viser.transforms import SO3

from scenemem.drawing.footprint import strips
from scenemem.drawing.sheet import counts
from scenemem.model.graph import SceneObject
from scenemem.spatial.rooms import Room
from scenemem.viewer import cards, stage
from scenemem.viewer.answers import Reply, reply
from scenemem.viewer.detail import Detail
from scenemem.viewer.mirror import Mirror
from scenemem.viewer.selection import (
    ALL,
    RELATION_CHOICES,
    VIEW_FROM,
    Camera,
    filtered,
    framing,
    labelled,
    picked,
)

SWITCHES = ("Surfaces", "Boxes", "Labels", "Rooms", "Camera path")
ZOOM_OUT = "Zoom to fit"
SIGN_INSET = 0.25  # of the way from a room's front corner to its middle
MOST_DEPARTED = 200  # gone or held objects of one answer that are looked up


class Page:
    """Viser's callbacks only note what the user wants. `update`, on the viewer's thread, does the drawing."""

    def __init__(self, client: viser.ClientHandle, mirror: Mirror) -> None:
        self._client, self._mirror = client, mirror
        self._reply = Reply()
        self._chosen: int | None = None
        self._visible: list[SceneObject] = []
        self._lit: list[SceneObject] = []
        self._signposts: list[SceneObject] = []
        self._answered = False
        self._batches: stage.Batches = {}
        self._detail = Detail(())
        self._drawn: tuple = ()
        self._seen: tuple = ()
        self._scene, self._surfaces, self._labels = (
            stage.Layer(client.scene, name) for name in ("scene", "surfaces", "labels")
        )
        self._add_controls(client.gui)
        client.scene.on_click()(self._clicked)

    def _add_controls(self, gui: viser.GuiApi) -> None:
        self._status = gui.add_html("")
        with gui.add_form(None) as form:
            self._typed = gui.add_text("Question or Cypher", "")
        form.on_submit(lambda _: self._ask())
        self._answer = gui.add_html(cards.reply_card(self._reply, ""))
        self._category = gui.add_dropdown("Category", [ALL])
        self._relation = gui.add_dropdown("Relations", list(RELATION_CHOICES))
        self._zoom = gui.add_button(ZOOM_OUT, color="gray")
        self._zoom.on_click(lambda _: self._frame())
        self._details = gui.add_html("")
        with gui.add_folder("Show"):
            self._switches = {name: gui.add_checkbox(name, True) for name in SWITCHES}

    def _frame(self) -> None:
        """The chosen object, or else the answer, or else all that shows; from the same side as now."""
        things = [each for each in self._lit if each.id == self._chosen] or self._lit or self._visible
        if corners := [box.corners() for each in things if (box := each.box)]:
            camera = self._client.camera
            with self._client.atomic():
                camera.position, camera.look_at = framing(corners, camera.position - camera.look_at)

    def _ask(self) -> None:
        typed = self._typed.value
        self._answer.content = cards.note("Working...")
        self._reply, self._chosen = reply(self._mirror.memory, typed), None
        self._answer.content = cards.reply_card(self._reply, typed)

    def _clicked(self, event: viser.SceneClickEvent) -> None:
        surfaces = {id: item.points for id, item in self._mirror.items.items() if item.points is not None}
        self._chosen = picked([*self._visible, *self._lit], surfaces, event.ray_origin, event.ray_direction)

    def update(self, trouble: str) -> None:
        """`trouble` is why the memory cannot be read, if it cannot."""
        mirror = self._mirror
        status = trouble or f"{counts(mirror.snapshot, mirror.rooms)}; revision {mirror.snapshot.revision}"
        self._status.content = cards.note(status, failed=bool(trouble))
        on = {name for name, switch in self._switches.items() if switch.value}
        wanted = (
            mirror.version,
            self._category.value,
            self._relation.value,
            on,
            self._reply.ids,
            self._chosen,
        )
        parts = None
        if wanted != self._drawn and not trouble:
            parts, self._drawn = self._select(on), wanted
        if (seen := (self._drawn, self._client.camera.update_timestamp)) != self._seen:
            with self._client.atomic():
                if parts is not None:
                    self._scene.show(parts)
                self._follow_camera(on)
            self._seen = seen

    def _select(self, on: set[str]) -> stage.Parts:
        """Settles what shows, and gives the parts that look the same from anywhere."""
        mirror, snapshot = self._mirror, self._mirror.snapshot
        categories = {each.category for each in snapshot.objects} | {self._category.value}
        if (options := (ALL, *sorted(categories - {ALL}))) != self._category.options:
            self._category.options = options
        ids, edges = filtered(snapshot, self._category.value, self._relation.value)
        items = [item for id, item in mirror.items.items() if id in ids]
        lit, chosen = self._things(self._reply.ids), self._things(frozenset(filter(None, [self._chosen])))
        if lit:
            edges = [edge for edge in edges if edge.subject in self._reply.ids]
        self._visible, self._lit = [item.thing for item in items], [each for each in lit + chosen if each.box]
        self._batches, self._detail = stage.colored(items, {each.id for each in lit}), Detail(items)
        self._answered = bool(lit)
        self._signposts = list(map(_signpost, mirror.rooms if "Rooms" in on else ()))
        self._details.content = self._card(chosen or lit)
        self._zoom.label = "Zoom to this object" if chosen else "Zoom to the answer" if lit else ZOOM_OUT

        parts = stage.box_parts(self._batches) if "Boxes" in on else {}
        parts |= stage.relation_parts(edges, mirror.items, snapshot.structure)
        parts |= stage.place_parts(snapshot.structure, mirror.rooms) if "Rooms" in on else {}
        parts |= stage.path_parts(mirror.poses) if "Camera path" in on else {}
        return parts | stage.highlight_parts([each for each in lit if each.id != self._chosen], chosen)

    def _things(self, ids: frozenset[int]) -> list[SceneObject]:
        """Objects that are gone show at their last place."""
        items = self._mirror.items
        others = map(self._mirror.memory.get, sorted(ids - items.keys())[:MOST_DEPARTED])
        return [*(items[id].thing for id in sorted(ids & items.keys())), *filter(None, others)]

    def _card(self, things: list[SceneObject]) -> str:
        if len(things) != 1:
            return cards.note("Click an object for its votes, relations and history.")
        snapshot, id = self._mirror.snapshot, things[0].id
        outgoing = [edge for edge in snapshot.relations if edge.subject == id]
        told = {edge.object for edge in outgoing}  # the edge back says the same
        incoming = [edge for edge in snapshot.relations if edge.object == id and edge.subject not in told]
        events = [event for event in self._mirror.memory.events() if event.object_id == id]
        names = {each.id: each.category for each in (*snapshot.objects, *snapshot.structure)}
        return cards.object_card(things[0], outgoing + incoming, events, names)

    def _follow_camera(self, on: set[str]) -> None:
        eye = self._client.camera
        rotation = SO3(np.asarray(eye.wxyz)).as_matrix()
        camera = Camera(eye.position, rotation, eye.fov, eye.image_width, eye.image_height)
        batches = self._batches if "Surfaces" in on else {}
        self._surfaces.show(stage.surface_parts(batches, self._detail.strides(eye.position)))
        # Beside an answer, the names of faded things would seem to be those of the lit ones.
        named = (*self._signposts, *self._visible) if "Labels" in on and not self._answered else ()
        things = {each.id: each for each in (*named, *self._lit)}
        chosen = labelled(list(things.values()), {each.id for each in self._lit}, camera)
        self._labels.show(stage.label_parts(chosen))


def _signpost(room: Room) -> SceneObject:
    """A room as a flat object, so that its label takes its turn with theirs.

    It lies at the front, since over the middle it would seem to name the table that stands there.
    """
    corners = strips(room.footprint).reshape(-1, 2)
    front = max(corners, key=lambda corner: corner @ VIEW_FROM[:2], default=np.array(room.center[:2]))
    x, y = (front + SIGN_INSET * (room.center[:2] - front)).tolist()
    place, size = (x, y, room.center[2]), (room.area**0.5, 0, 0)
    return SceneObject(room.id, room.category.upper(), 1.0, {}, place, size, 0, 0, 0, 0)
