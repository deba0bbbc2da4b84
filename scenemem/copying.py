"""A scene out of one memory and into another: dumps, restoring and backups."""

import os
import shutil
import tempfile
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from scenemem.fusion import journal, public, transaction
from scenemem.fusion.predicted import RULES, Relating
from scenemem.fusion.scene_map import SceneMap
from scenemem.ledger import Ledger
from scenemem.model.changes import ChangeSet
from scenemem.model.dump import Dump
from scenemem.model.errors import InputError
from scenemem.store import copies
from scenemem.store.bolt import BoltStore, open_store
from scenemem.store.engines import LocalEngine


def dump(ledger: Ledger) -> Dump:
    with ledger.lock:
        ledger.settle()
        return _dump_map(ledger.loaded()) if ledger.store is None else _dump_store(ledger.store)


def restore(ledger: Ledger, source: Dump, name: str, *, overwrite: bool) -> None:
    """One transaction. `name` is the scene's."""

    def commit(old: SceneMap, new: SceneMap) -> None:
        if not overwrite and (old.trail or next(iter(old.nodes()), None)):
            raise InputError(
                f"scene {name!r} is not empty: name another scene, or pass replace=True (--replace)"
            )
        whole = _whole(new)
        keys = {node.id: frozenset({"id", "scene", *public.node_properties(node)}) for node in new.nodes()}
        added = copies.additions(source, whole, keys)
        if ledger.store is None and any(added):  # only a database can hold what users made in Cypher
            ledger.attach(open_store(None, scene=name))
        if ledger.store is not None:
            changes = replace(whole, revision=old.revision + 1)
            ledger.store.commit(changes, partial(copies.overwrite, added=added))

    ledger.replace(copies.stored_scene(source), commit)


def backup(ledger: Ledger, name: str, path: str | os.PathLike[str]) -> Path:
    """The folder appears only once it is whole."""
    if not isinstance(path, str | os.PathLike) or "://" in os.fspath(path):
        raise InputError(f"a backup goes to a new folder, not to a {type(path).__name__} or URI like this")
    folder = Path(path).expanduser().resolve()
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists; a backup goes to a new or empty folder")
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", dir=folder.parent))
        try:
            _copy_scenes(ledger, name, draft)
            if folder.exists():
                folder.rmdir()
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None
    return folder


def _copy_scenes(ledger: Ledger, own_name: str, folder: Path) -> None:
    ledger.settle()
    source = ledger.store
    with closing(open_store(folder, scene=own_name)) as target:
        for name in [own_name] if source is None else source.scenes():
            if source is None:
                scene = dump(ledger)
            else:  # a Neo4j database may hold much that has nothing to do with us; a folder does not
                store = BoltStore(source.engine, name, read_only=True)
                scene = _dump_store(store, all_users_nodes=isinstance(source.engine, LocalEngine))
            if scene.revision:
                restore(Ledger(BoltStore(target.engine, name), Relating(RULES)), scene, name, overwrite=False)


def _dump_store(store: BoltStore, *, all_users_nodes: bool = False) -> Dump:
    stored, graph = store.load_with(partial(copies.read, all_users_nodes=all_users_nodes))
    return _sorted(stored.revision, graph, transaction.restore(stored))


def _dump_map(scene: SceneMap) -> Dump:
    return _sorted(scene.revision, copies.graph_of(_whole(scene)), scene)


def _whole(scene: SceneMap) -> ChangeSet:
    header = scene.header
    try:
        return transaction.whole(scene)
    finally:
        scene.header = header


def _sorted(revision: int, graph: copies.Graph, scene: SceneMap) -> Dump:
    nodes, edges = graph
    records = journal.records(scene, [*(node.id for node in scene.nodes()), *scene.tiles])
    return Dump(
        revision,
        sorted(nodes, key=lambda node: (node.id < 0, abs(node.id))),
        sorted(edges, key=lambda edge: (edge.subject, edge.object, edge.type)),
        {key: data for key, data in records.items() if data is not None},
    )
