"""Small ChangeSets for the store's tests."""

from scenemem.model.changes import ChangeSet, EdgeChange, NodeChange, Operation

ADD, UPDATE, REPLACE, REMOVE = Operation


def add(id, label="Object", **properties):
    return NodeChange(ADD, id, label, properties)


def update(id, label="Object", previous=None, **properties):
    return NodeChange(UPDATE, id, label, properties, previous_label=previous)


def edge(subject, predicate, object, operation=ADD, confidence=0.5, previous=None):
    return EdgeChange(operation, subject, predicate, object, "on", confidence, previous)


def commit(store, *changes, delta=b"delta", **fields):
    nodes = tuple(change for change in changes if isinstance(change, NodeChange))
    edges = tuple(change for change in changes if isinstance(change, EdgeChange))
    store.commit(ChangeSet(store.revision() + 1, nodes, edges, delta=delta, **fields))


def nodes(store):
    return {node.id: (node.label, node.properties) for node in store.load().nodes}
