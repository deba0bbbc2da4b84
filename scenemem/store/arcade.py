"""ArcadeDB with its Bolt server, inside this process. Only the host process (host.py) imports this."""

import base64
import hashlib
import json
import os
import secrets
import shutil
import socket
from pathlib import Path

import arcadedb

from scenemem.cypher import statement
from scenemem.store import layout
from scenemem.store.folder import DATABASE, MIN_FREE_BYTES, UNFINISHED
from scenemem.store.layout import READER, WRITER

_SETTINGS = {
    "maxPageRAM": 256,  # MB
    # Bytes. A commit copies and logs most of each page that it touches; the defaults are 4 and 8 times these.
    "bucketDefaultPageSize": 16 << 10,
    "indexDefaultPageSize": 32 << 10,
    "opencypher.loadCsv.allowFileUrls": False,
    "opencypher.loadCsv.allowRemoteUrls": False,
    "serverMetrics": False,
    "support.autoRegister": False,
    "server.databaseDirectory": ".",  # written out, a ${name} in the path would be expanded
    "server.databaseLoadAtStartup": False,
    "server.plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
    "server.httpWorkerThreads": 2,
    "server.httpsIoThreads": 1,
    "bolt.defaultDatabase": DATABASE,
    "bolt.maxMessageSize": 256 << 20,
    "bolt.packstream.maxValueLength": 256 << 20,
}
# Reading an entry costs the square of its pages, and one for a whole building takes megabytes.
_JOURNAL_TYPE = f"CREATE VERTEX TYPE SceneMemDelta PAGESIZE {128 << 10}"
_COMPACTED_INDEXES = "*ctidx"
_LOOPBACK = "127.0.0.1"
_HEAP = ("-XX:MaximumHeapSizePercent=25", "-Xmn32m")

# Bolt's read mode is not enforced here, so reading goes through a user who may not write.
_GROUPS = {
    "admin": (["updateSchema"], ["createRecord", "readRecord", "updateRecord", "deleteRecord"]),
    READER: ([], ["readRecord"]),
}
_USERS = {"root": "admin", WRITER: "admin", READER: READER}  # the engine insists on root


class Arcade:
    """Serves `folder`, which must be the working directory. `home` is for the server's private files."""

    def __init__(self, folder: Path, home: Path, *, synced: bool) -> None:
        self.password = secrets.token_hex(24)
        self._folder, self._home = folder, home
        settings = _SETTINGS | {"txWalFlush": int(synced)}  # sync the log at each commit
        options = [*_HEAP, *(f"-Darcadedb.{name}={value}" for name, value in settings.items())]
        os.environ.update(ARCADEDB_NATIVE_ISOLATE_ARGS=" ".join(options), ARCADEDB_LOG_DIR=str(home / "log"))

    def create(self) -> None:
        """Make the database under another name, so that a crash leaves either none or a whole one."""
        unfinished = self._folder / UNFINISHED
        shutil.rmtree(unfinished, ignore_errors=True)
        # The engine would make each type at its first use, which stalls that frame.
        pairs = [("Scene", layout.SCENE_MARKER), *((label, layout.MARKER) for label in layout.NODE_LABELS)]
        texts = [layout.with_names("schema/declare_label", label=a, marker=b) for a, b in pairs]
        with arcadedb.create_database(str(unfinished)) as database:
            database.command("sql", _JOURNAL_TYPE)
            for text in texts + [statement(f"schema/{name}") for name in layout.LOCAL_SCHEMA]:
                database.command("opencypher", text)
            for name in (*layout.RELATIONSHIP_TYPES, *layout.ROOM_LINKS):
                database.schema.get_or_create_edge_type(name)
        unfinished.rename(self._folder / DATABASE)

    def serve(self) -> int:
        """Open the database and listen. Returns the Bolt port."""
        _write_accounts(self._home / "config", self.password)
        try:
            port = self._listen()
        except arcadedb.ArcadeDBError:  # the engine does not tell its port, and one found free may be taken
            port = self._listen()
        self._database = self._server.get_database(DATABASE)
        return port

    def mend_indexes(self) -> bool:
        """After a crash. The engine compacts an index outside its log, so it may have left half of one.

        False if any had to stay as it was, for want of room or for a key too long to compact.
        """
        if not any((self._folder / DATABASE).glob(_COMPACTED_INDEXES)):
            return True
        if shutil.disk_usage(self._folder).free < MIN_FREE_BYTES:
            return False
        [outcome] = self._database.command("sql", "REBUILD INDEX *")
        return not outcome.to_dict().get("failedIndexes")

    def _listen(self) -> int:
        with socket.create_server((_LOOPBACK, 0)) as probe:
            port = probe.getsockname()[1]
        # The HTTP port cannot be configured away. It takes the same secret as Bolt.
        addresses = {"host": _LOOPBACK, "http_port": 0, "bolt_host": _LOOPBACK, "bolt_port": port}
        self._server = arcadedb.create_server(str(self._home), config=addresses)
        self._server.start()
        return port

    def stop(self) -> None:
        self._server.stop()


def _write_accounts(config: Path, password: str) -> None:
    salt = secrets.token_hex(16)
    # One round: stretching adds nothing to a random 192-bit password.
    digest = base64.b64encode(hashlib.pbkdf2_hmac("sha256", password.encode(), salt.encode(), 1)).decode()
    users = (
        {"name": name, "password": f"PBKDF2WithHmacSHA256$1${salt}${digest}", "databases": {"*": [group]}}
        for name, group in _USERS.items()
    )
    groups = {
        name: {"access": access, "resultSetLimit": -1, "readTimeout": -1, "types": {"*": {"access": records}}}
        for name, (access, records) in _GROUPS.items()
    }
    config.mkdir()
    (config / "server-users.jsonl").write_text("".join(json.dumps(user) + "\n" for user in users))
    (config / "server-groups.json").write_text(
        json.dumps({"version": 2, "databases": {"*": {"groups": groups}}})
    )
