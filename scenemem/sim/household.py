"""What hands do to a room, by the rules that ALFRED's tasks rely on."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.sim import placing, support
from scenemem.sim.actions import Refused, Verb
from scenemem.sim.room import Room, Thing

REACH = 1.5  # metres from the agent's axis, as in AI2-THOR
SWITCHED = frozenset({
    "candle", "cell phone", "coffee machine", "desk lamp", "faucet", "floor lamp", "laptop", "light switch",
    "microwave", "shower head", "stove knob", "television", "toaster",
})  # fmt: skip
SLICEABLE = frozenset({"apple", "bread", "lettuce", "potato", "tomato"})
KNIVES = frozenset({"butter knife", "knife"})
SLICES = 3
SLICE_GAP = 0.1  # of a slice's thickness
# What a tap or a knob acts on: the nearest of these.
WORKS_ON = {"faucet": support.BASINS | {"sink", "bathtub"}, "stove knob": frozenset({"stove burner"})}
GIVES = {"faucet": "clean", "stove knob": "hot", "microwave": "hot", "toaster": "hot"}
UNDOES = {"hot": "cold", "cold": "hot"}


class Household:
    """A room, a hand, and the things' states. An action that is refused changes none of them.

    A running tap cleans what is in its basin, a running microwave, toaster or burner heats what it holds,
    and a closed fridge cools. Those states last until the opposite is done.
    """

    def __init__(self, room: Room, rng: np.random.Generator) -> None:
        self.room = room
        self.held: list[Thing] = []  # the thing in the hand, then its contents
        self.states: dict[str, frozenset[str]] = {}
        self._rng = rng

    def do(self, verb: Verb, name: str, eye: Array) -> None:
        if name not in self.room.by_name:
            raise Refused("that is in the hand")
        thing = self.room.thing(name)
        if not support.drawn_out(thing).covers(eye[None, :2], REACH)[0]:
            raise Refused(f"the {thing.category} is out of reach")
        match verb:
            case "open" | "close":
                self._open(thing, verb == "open")
            case "turn on" | "turn off":
                self._switch(thing, verb == "turn on")
            case "pick up":
                self._pick_up(thing)
            case "put":
                self._put(thing, eye)
            case "slice":
                self._slice(thing)
        self._run_appliances()

    def _is_on(self, thing: Thing) -> bool:
        return "on" in self.states.get(thing.name, ())

    def _mark(self, things: Iterable[Thing], state: str) -> None:
        for thing in things:
            self.states[thing.name] = self.states.get(thing.name, frozenset()) - {UNDOES.get(state)} | {state}

    def _open(self, thing: Thing, is_open: bool) -> None:
        if not thing.openable:
            raise Refused(f"the {thing.category} does not open")
        if thing.is_open == is_open:
            raise Refused(f"the {thing.category} is already {'open' if is_open else 'closed'}")
        if thing.category == "microwave" and self._is_on(thing):
            raise Refused("the microwave is running")
        self.room = support.set_open(self.room, thing.name, is_open)
        if thing.category == "fridge" and not is_open:
            self._mark(placing.load_of(self.room, thing.name)[1:], "cold")

    def _switch(self, thing: Thing, on: bool) -> None:
        if thing.category not in SWITCHED:
            raise Refused(f"the {thing.category} has no switch")
        if self._is_on(thing) == on:
            raise Refused(f"the {thing.category} is already {'on' if on else 'off'}")
        if thing.category == "microwave" and thing.is_open:
            raise Refused("the microwave is open")
        self.states[thing.name] = self.states.get(thing.name, frozenset()) ^ {"on"}

    def _pick_up(self, thing: Thing) -> None:
        if self.held:
            raise Refused(f"the hand already holds the {self.held[0].category}")
        if not thing.pickupable:
            raise Refused(f"the {thing.category} cannot be picked up")
        self.held = placing.load_of(self.room, thing.name)
        self.room = self.room.without(*(each.name for each in self.held))

    def _put(self, host: Thing, eye: Array) -> None:
        if not self.held:
            raise Refused("the hand is empty")
        if not host.receptacle:
            raise Refused(f"the {host.category} holds nothing")
        if host.category in support.CLOSING and host.openable and not host.is_open:
            raise Refused(f"the {host.category} is closed")
        host = self._basin_of(host)
        places = placing.places_on(self.room, self.held, host, self._rng, eye)
        placed = next(chain(places, placing.dropped_in(self.room, self.held, host)), None)
        if placed is None:
            raise Refused(f"the {host.category} has no room for the {self.held[0].category}")
        self.room, self.held = self.room.with_things(*placed), []

    def _slice(self, thing: Thing) -> None:
        if thing.category not in SLICEABLE:
            raise Refused(f"the {thing.category} cannot be sliced")
        if not self.held or self.held[0].category not in KNIVES:
            raise Refused("slicing needs a knife in the hand")
        slices = [
            replace(thing, name=f"{thing.name} slice {number}", category=f"{thing.category} sliced", box=box)
            for number, box in enumerate(_slices(thing.box), start=1)
        ]
        self.room = self.room.without(thing.name).with_things(*slices)
        inherited = self.states.pop(thing.name, frozenset())
        self.states |= {each.name: inherited | {"sliced"} for each in slices}

    def _run_appliances(self) -> None:
        for switch in self.room.things:
            if switch.category in GIVES and self._is_on(switch):
                served = [t for t in self.room.things if t.category in WORKS_ON.get(switch.category, ())]
                host = min(served, key=lambda t: math.dist(t.box.center, switch.box.center), default=switch)
                self._mark(placing.load_of(self.room, self._basin_of(host).name)[1:], GIVES[switch.category])

    def _basin_of(self, host: Thing) -> Thing:
        """What is put in a sink or bathtub lands in its basin, if that is a thing of its own."""
        basins = (t for t in self.room.things if t.category == f"{host.category} basin")
        return next((t for t in basins if host.covers(np.array([t.box.center[:2]]))[0]), host)


def _slices(whole: Box) -> list[Box]:
    """Side by side along the longer level side."""
    axis = np.eye(3)[int(whole.size[1] > whole.size[0])]
    thickness = max(whole.size[:2]) / SLICES
    size = tuple(np.where(axis, thickness * (1 - SLICE_GAP), whole.size).tolist())
    offsets = (np.arange(SLICES) - (SLICES - 1) / 2) * thickness
    return [
        Box(tuple((whole.center + o * whole.rotation() @ axis).tolist()), size, whole.yaw) for o in offsets
    ]
