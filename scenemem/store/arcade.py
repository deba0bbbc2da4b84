"""ArcadeDB with its Bolt server, inside this process. Only the host process (host.py) imports this."""

import importlib.util
import json
import secrets
import shutil
import socket
from pathlib import Path
from typing import Any

import jpype

from scenemem.cypher import statement
from scenemem.store import layout
from scenemem.store.folder import DATABASE, UNFINISHED
from scenemem.store.layout import READER, WRITER

_JAVA_OPTIONS = (
    "-XX:MaxRAMPercentage=25",
    "-Xms64m",
    "-Xmn32m",
    "-XX:+UseSerialGC",
    "-XX:MinHeapFreeRatio=20",  # the heap stays near what is in use, and shrinks again after an import
    "-XX:MaxHeapFreeRatio=40",
    "-XX:-ShrinkHeapInSteps",
    "-XX:TieredStopAtLevel=1",  # the optimising compiler would take a core from the robot for minutes
    "-XX:-UsePerfData",
    "-Xrs",  # signals are the host's to handle
    "-Djava.awt.headless=true",
    "--enable-native-access=ALL-UNNAMED",
    "--add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED",
    "--add-opens=java.base/java.nio.channels.spi=ALL-UNNAMED",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
)

_SLACK = 64 << 20  # bytes of garbage that are not worth a pause
_HEAP_GROWTH = 1.5  # since the last full collection, at which the next is due

_SETTINGS = {
    "maxPageRAM": 256,  # MB
    "polyglotEngineEnabled": False,
    "opencypher.loadCsv.allowFileUrls": False,
    "opencypher.loadCsv.allowRemoteUrls": False,
    "serverMetrics": False,
    "studio.enabled": False,
    "support.autoRegister": False,
    "server.databaseLoadAtStartup": False,
    "server.saltIterations": 1,  # stretching adds nothing to a random 192-bit password
    "server.plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
    "server.httpIncomingHost": "127.0.0.1",
    "server.httpWorkerThreads": 2,
    "server.httpsIoThreads": 1,
    "bolt.host": "127.0.0.1",
    "bolt.port": 0,  # any free one
    "bolt.defaultDatabase": DATABASE,
    "bolt.maxMessageSize": 256 << 20,
    "bolt.packstream.maxValueLength": 256 << 20,
}

_READ_ONLY_GROUP = {
    "access": [],
    "resultSetLimit": -1,
    "readTimeout": -1,
    "types": {"*": {"access": ["readRecord"]}},
}


class Arcade:
    """Serves `folder`, which must be the working directory. `home` is for the server's private files."""

    def __init__(self, folder: Path, home: Path, *, synced: bool) -> None:
        self.password = secrets.token_hex(24)
        self._folder = folder
        self._heap_limit: float = 2 * _SLACK
        _start_java(home, self.password, synced)

    def create(self) -> None:
        """Make the database under another name, so that a crash leaves either none or a whole one."""
        unfinished = self._folder / UNFINISHED
        shutil.rmtree(unfinished, ignore_errors=True)
        database = jpype.JClass("com.arcadedb.database.DatabaseFactory")(str(unfinished)).create()
        # The engine would make each type at its first use, which stalls that frame.
        pairs = [("Scene", layout.SCENE_MARKER), *((label, layout.MARKER) for label in layout.NODE_LABELS)]
        texts = [layout.with_names("schema/declare_label", label=a, marker=b) for a, b in pairs]
        for text in texts + [statement(f"schema/{name}") for name in layout.LOCAL_SCHEMA]:
            database.command("opencypher", text).close()
        for name in (*layout.RELATIONSHIP_TYPES, *layout.ROOM_LINKS):
            database.getSchema().getOrCreateEdgeType(name)
        database.close()
        unfinished.rename(self._folder / DATABASE)

    def serve(self) -> int:
        """Open the database and listen. Returns the Bolt port."""
        configuration = jpype.JClass("com.arcadedb.ContextConfiguration")()
        self._server = jpype.JClass("com.arcadedb.server.ArcadeDBServer")(configuration)
        self._server.start()
        self._server.getHttpServer().stopService()  # it cannot be configured away
        self._server.getDatabase(DATABASE)
        security = self._server.getSecurity()
        # Bolt's read mode is not enforced here, so reading goes through a user who may not write.
        security.saveGroup("*", READER, _java_json(_READ_ONLY_GROUP))
        for user, group in ((READER, READER), (WRITER, "admin")):
            hashed = security.encodePassword(self.password)
            security.createUser(_java_json({"name": user, "password": hashed, "databases": {"*": [group]}}))
        return next(
            int(plugin.getPort()) for plugin in self._server.getPlugins() if hasattr(plugin, "getPort")
        )

    def trim(self) -> None:
        """Left alone, this collector grows the heap rather than look for long-lived garbage."""
        runtime = jpype.JClass("java.lang.Runtime").getRuntime()
        if runtime.totalMemory() - runtime.freeMemory() > self._heap_limit:
            runtime.gc()
            self._heap_limit = _SLACK + _HEAP_GROWTH * (runtime.totalMemory() - runtime.freeMemory())

    def stop(self) -> None:
        self._server.stop()


def _start_java(home: Path, password: str, synced: bool) -> None:
    spec = importlib.util.find_spec("arcadedb_embedded")  # only its jars and Java runtime are needed
    assert spec is not None and spec.origin is not None
    package = Path(spec.origin).parent
    library = next(path for path in package.glob("jre/*/server/*jvm.*"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = _SETTINGS | {
        "txWalFlush": int(synced),  # sync the log at each commit
        "server.rootPath": home,
        "server.databaseDirectory": ".",  # written out, a ${name} in the path would be expanded
        "server.logsDirectory": home / "log",
        "server.httpIncomingPort": f"{port}-{min(port + 100, 65535)}",
        "server.rootPassword": password,  # handed over in memory: this is no command line
    }
    jpype.startJVM(
        *_JAVA_OPTIONS,
        *(f"-Darcadedb.{name}={value}" for name, value in settings.items()),
        jvmpath=str(library),
        classpath=[str(package / "jars" / "*")],
        convertStrings=True,
        interrupt=False,
    )


def _java_json(value: object) -> Any:
    return jpype.JClass("com.arcadedb.serializer.json.JSONObject")(json.dumps(value))
