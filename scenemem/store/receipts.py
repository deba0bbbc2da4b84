"""Frames whose call ended in an error. Their commit may have landed, so a retry must not count again."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from scenemem.model.changes import ChangeSet
from scenemem.store.bolt import BoltStore

MOST_IN_DOUBT = 64  # frames; older ones are forgotten


@dataclass(eq=False)
class Once:
    """A change that counts once, however often it is retried. Retries have an equal `key`."""

    change: Callable[[Any], Iterable[int | None] | None]
    key: Hashable
    sent: dict[str, ChangeSet] = field(default_factory=dict)  # by commit id

    def __call__(self, scene: Any) -> Iterable[int | None] | None:
        return self.change(scene)


class Receipts:
    def __init__(self) -> None:
        self._in_doubt: deque[tuple[Hashable, dict[str, ChangeSet]]] = deque(maxlen=MOST_IN_DOUBT)

    def issue(self, change: object, changes: ChangeSet, commit_id: str) -> None:
        """Note a commit that is about to be sent."""
        if isinstance(change, Once):
            change.sent[commit_id] = changes

    def doubt(self, changes: Iterable[object]) -> None:
        """The caller never learnt how these ended."""
        self._in_doubt.extend(
            (each.key, each.sent) for each in changes if isinstance(each, Once) and each.sent
        )

    def claim(self, change: object) -> bool:
        """If `change` is a retry, it takes over the commits that were sent for it before."""
        if not isinstance(change, Once):
            return False
        for entry in [entry for entry in list(self._in_doubt) if entry[0] == change.key]:
            change.sent |= entry[1]
            self._in_doubt.remove(entry)
        return bool(change.sent)

    def landed(self, change: object, store: BoltStore) -> ChangeSet | None:
        sent = change.sent.items() if isinstance(change, Once) else ()
        return next((changes for id, changes in sent if store.has_committed(changes.revision, id)), None)
