import random
from dataclasses import replace

import pytest

from scenemem.model.changes import ChangeSet, LinkChange, NodeChange
from scenemem.store.combining import combined, ends_a_run
from tests.store.samples import ADD, REMOVE, REPLACE, UPDATE, add, edge, update

LABELS = ("Candidate", "Object", "Gone")
PREDICATES = ("standing_on", "above", "faces", "shades")  # the last two share a relationship type
ROOM = 1

LINKS = "MATCH (a:SceneMem {scene: $scene})-[:IN_ROOM]->(b) RETURN a.id AS a, b.id AS b ORDER BY a"


def history(chance, length):
    """Valid revisions that keep changing their minds about a few nodes."""
    labels, edges, housed = {}, {}, set()
    yield ChangeSet(1, (add(ROOM, "Room"),), delta=b"room")
    for revision in range(2, length + 1):
        doomed = {id for id in labels if chance.random() < 0.15}
        nodes = [NodeChange(REMOVE, id, labels.pop(id)) for id in doomed]
        for id in chance.sample(sorted(labels), len(labels) // 2):
            previous, labels[id] = labels[id], chance.choice(LABELS)
            value = {chance.choice("ab"): chance.choice([None, revision])}
            nodes.append(update(id, labels[id], None if previous == labels[id] else previous, **value))
        labels[revision] = chance.choice(LABELS)
        nodes.append(add(revision, labels[revision], a=0))

        changed = [edge(a, edges.pop((a, b)), b, REMOVE) for a, b in list(edges) if doomed & {a, b}]
        for a, b in [(a, b) for a in labels for b in labels if a != b and chance.random() < 0.3]:
            old, new = edges.pop((a, b), None), chance.choice([None, *PREDICATES])
            if new:
                edges[a, b] = new
                operation = ADD if old is None else UPDATE if old == new else REPLACE
                changed.append(edge(a, new, b, operation, chance.random(), old if old != new else None))
            elif old:
                changed.append(edge(a, old, b, REMOVE))

        flipped = {id for id in labels if chance.random() < 0.4} | (doomed & housed)
        links = tuple(LinkChange(REMOVE if id in housed else ADD, id, "IN_ROOM", ROOM) for id in flipped)
        housed ^= flipped
        scene = {"next_id": revision + 1}
        yield ChangeSet(
            revision, tuple(nodes), tuple(changed), links=links, scene=scene, delta=b"%d" % revision
        )


@pytest.mark.parametrize("seed", range(3))
def test_a_combined_run_stores_what_its_revisions_would(engine, opened, store, seed):
    chance = random.Random(seed)
    revisions = list(history(chance, 30))
    grouped = opened(**engine | {"scene": engine["scene"] + "-grouped"})
    while revisions:
        count = chance.randint(2, 9)
        run, revisions = revisions[:count], revisions[count:]
        for changes in run:
            store.commit(changes)
        grouped.commit(combined(run))
        assert grouped.load() == store.load()
        assert grouped.query(LINKS) == store.query(LINKS)


def test_folds_and_merges_end_a_run():
    assert not ends_a_run(ChangeSet(1, (add(1), update(2))))
    assert ends_a_run(ChangeSet(1, folded={}))
    assert ends_a_run(ChangeSet(1, (replace(update(2, "Merged", "Object"), merged_into=1),)))
