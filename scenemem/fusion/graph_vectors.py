"""Embeddings of the map's nodes and edges, kept as moving averages (section 3 of the paper)."""

import numpy as np

from scenemem.fusion.scene_map import SceneMap
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.model.local_graph import GraphVectors, LocalGraph
from scenemem.model.protocols import Pair

ALPHA = 0.1  # the old vector's share: later views know more


def absorb(scene: SceneMap, graph: LocalGraph, shown: set[int]) -> None:
    """Call it once the frame's edges are merged. An edge that was replaced starts afresh."""
    said = {(each.subject, each.object): each.predicate for each in graph.relations}
    for id in sorted(shown & scene.tracks.keys()):
        track, edges = scene.tracks[id], {}
        for edge in scene.relations_of(id):
            pair = edge.subject, edge.object
            keeper, key = _keeper(scene, pair)
            predicate, vector = track.edge_vectors.get(key, ("", b""))
            vector = vector if predicate == edge.predicate else b""
            if keeper == id and said.get(pair) == edge.predicate:
                vector = _averaged(vector, graph.vectors.edges.get(pair))
            if keeper == id and vector:
                edges[key] = edge.predicate, vector
        node = _averaged(track.node_vector, graph.vectors.nodes.get(id))
        if (node, edges) != (track.node_vector, track.edge_vectors):
            scene.revise(id, node_vector=node, edge_vectors=edges)


def stored(scene: SceneMap) -> GraphVectors:
    """Of the present objects and the edges that have one."""
    tracks = (track for _, track in sorted(scene.tracks.items()) if track.status == "present")
    nodes = {
        each.id: np.frombuffer(each.node_vector, np.float32).copy() for each in tracks if each.node_vector
    }
    edges = {}
    for pair, edge in sorted(scene.edges.items()):
        keeper, key = _keeper(scene, pair)
        held = scene.tracks[keeper].edge_vectors if keeper in scene.tracks else {}
        if key in held and held[key][0] == edge.predicate:
            edges[pair] = np.frombuffer(held[key][1], np.float32).copy()
    return GraphVectors(nodes, edges)


def _keeper(scene: SceneMap, pair: Pair) -> tuple[int, int]:
    """The track that holds an edge's vector, and its key there."""
    subject, object = pair
    return (subject, object) if subject in scene.tracks else (object, -subject)


def _averaged(old: bytes, new: Array | None) -> bytes:
    if new is None:
        return old
    new = np.asarray(new, np.float32)
    if new.ndim != 1 or not np.isfinite(new).all():
        raise InputError(f"an embedding must be one row of finite numbers, got one of shape {new.shape}")
    if len(old) != new.nbytes:  # the first, or another model's
        return new.tobytes()
    return (ALPHA * np.frombuffer(old, np.float32) + (1 - ALPHA) * new).tobytes()
