"""True scene graphs of simulated rooms, as the rows that a caption reads."""

import numpy as np

from scenemem.sim.truth import Structure, true_edges

STRUCTURE = ("floor", "wall", "ceiling")


def row(id, category, size=(None, None, None), edges=(), label="Object"):
    kinds = {"is_object": label == "Object", "is_room": label == "Room"}
    return {"id": id, "category": category, "size": list(size), "edges": list(edges)} | kinds


def true_rows(room):
    rows = {thing.name: row(id, thing.category, thing.box.size) for id, thing in enumerate(room.things)}
    for category in STRUCTURE:
        rows[Structure(category)] = row(len(rows), category, label="Structure")
    for subject, predicate, place in true_edges(room):
        rows[subject]["edges"].append([predicate.upper(), rows[place]["id"]])
    for area in room.areas if len(room.areas) > 1 else ():
        rows[area] = row(len(rows), area.kind, label="Room")
        for thing in room.things:
            if area.extent.contains(np.array([thing.box.center]))[0]:
                rows[thing.name]["edges"].append(["IN_ROOM", rows[area]["id"]])
    return list(rows.values())
