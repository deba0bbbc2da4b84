"""A throw-away Neo4j Community server for the tests, from Maven Central's jars. Needs Java and Maven."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import neo4j
from filelock import FileLock
from platformdirs import user_cache_path

VERSION = os.environ.get("SCENEMEM_NEO4J_VERSION", "2026.10.2")
START_SECONDS = 240  # a busy two-core machine has taken over a minute

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>scenemem</groupId><artifactId>test-server</artifactId><version>0</version>
  <dependencies>
    <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{}</version></dependency>
  </dependencies>
</project>"""

CONFIG = """server.bolt.listen_address=127.0.0.1:{}
server.bolt.advertised_address=127.0.0.1:{}
server.http.enabled=false
server.memory.pagecache.size=128m
dbms.usage_report.enabled=false
dbms.security.auth_enabled=true
dbms.security.auth_lock_time=0s
db.tx_log.preallocate=false
"""


class Unavailable(Exception):
    """Neo4j cannot be had on this machine."""


def jars():
    folder = user_cache_path("scenemem") / f"neo4j-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "lib").is_dir():
            download(folder)
    return folder / "lib"


def download(folder):
    maven = shutil.which("mvn")
    if not maven:
        raise Unavailable("NEO4J_URI is not set, and there is no Maven to fetch Neo4j with")
    (folder / "pom.xml").write_text(POM.format(VERSION))
    command = [maven, "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=partial"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(f"Maven could not fetch Neo4j {VERSION}: {done.stdout[:300]}")
    (folder / "partial").rename(folder / "lib")


def java():
    home = os.environ.get("JAVA_HOME")
    found = shutil.which("java", path=Path(home, "bin") if home else None)
    if not found:
        raise Unavailable("NEO4J_URI is not set, and there is no Java to run Neo4j with")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def launch(home, port):
    (home / "conf").mkdir(parents=True, exist_ok=True)
    (home / "conf" / "neo4j.conf").write_text(CONFIG.format(port, port))
    entry = "CommunityEntryPoint" if VERSION.startswith("5.") else "Neo4jCommunity"
    opens = [f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.nio", "java.io", "sun.nio.ch")]
    # The quick compiler alone halves the start; SCENEMEM_NEO4J_FLAGS="" gives Java's defaults, for timings.
    flags = os.environ.get("SCENEMEM_NEO4J_FLAGS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC").split()
    command = [java(), "-Xmx1g", *flags, *opens, "-cp", str(jars() / "*"), f"org.neo4j.server.{entry}"]
    command += [f"--home-dir={home}", f"--config-dir={home / 'conf'}", "--console-mode"]
    with (home / "console.log").open("wb") as log:
        return subprocess.Popen(command, stdout=log, stderr=log, stdin=subprocess.DEVNULL)


def set_first_password(process, home, uri, password):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with neo4j.GraphDatabase.driver(uri, auth=("neo4j", "neo4j")) as driver:
                with driver.session(database="system") as session:
                    session.run(
                        "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new", new=password
                    ).consume()
                return
        except (neo4j.exceptions.DriverError, neo4j.exceptions.TransientError):
            time.sleep(0.3)
    raise Unavailable(f"Neo4j {VERSION} did not start: {(home / 'console.log').read_text()[-500:]}")


@contextmanager
def neo4j_server(home):
    """Yields (uri, auth): the server that NEO4J_URI names, else a new one that keeps its files in `home`."""
    if uri := os.environ.get("NEO4J_URI"):
        password = os.environ.get("NEO4J_PASSWORD")
        yield uri, (os.environ.get("NEO4J_USERNAME", "neo4j"), password) if password else None
        return
    port, password = free_port(), secrets.token_hex(12)
    uri = f"bolt://127.0.0.1:{port}"
    process = launch(Path(home), port)
    try:
        set_first_password(process, Path(home), uri, password)
        yield uri, ("neo4j", password)
    finally:
        process.kill()
        process.wait()
