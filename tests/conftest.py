import os
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

# The hub's client overflows, when it reconnects, on a timeout of over 24 days.
if timeout := os.environ.get("HF_HUB_ETAG_TIMEOUT"):
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(timeout), 86_400))


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("SCENEMEM_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SCENEMEM_DATA does not name the folder of public test data")
    return Path(folder)


@pytest.fixture(scope="session")
def local_server(tmp_path_factory):
    """A folder whose server stays up for the whole run."""
    from scenemem.store.bolt import open_store

    folder = tmp_path_factory.mktemp("shared.scenemem")
    with closing(open_store(folder, scene="keeps the server up")):
        yield {"location": str(folder), "auth": None}


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    from tests.neo4j_server import Unavailable, neo4j_server

    with ExitStack() as stack:
        try:
            uri, auth = stack.enter_context(neo4j_server(tmp_path_factory.mktemp("neo4j")))
        except Unavailable as reason:
            (pytest.fail if os.environ.get("SCENEMEM_REQUIRE_NEO4J") == "1" else pytest.skip)(str(reason))
        yield {"location": uri, "auth": auth}


@pytest.fixture(scope="session", params=["local", "neo4j"])
def server(request):
    """`location` and `auth` of each engine in turn, for fixtures that outlive one test."""
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture
def engine(server):
    """Arguments for `SceneMemory` or `open_store`, with a fresh scene, on each engine in turn.

    Afterwards every scene whose name starts with that one's is deleted.
    """
    scene = f"test-{uuid.uuid4().hex[:12]}"
    yield server | {"scene": scene}
    delete_scenes(server, scene)


def delete_scenes(server, prefix):
    from scenemem.store.bolt import open_store

    with closing(open_store(**server, scene=prefix)) as store:
        for name in store.scenes():
            if name.startswith(prefix):
                with closing(open_store(**server, scene=name)) as own:
                    own.clear()
        with store.engine.turn(), store.engine.session(write=True) as session:
            session.run(
                "MATCH (s:SceneMemScene) WHERE s.name STARTS WITH $p DETACH DELETE s", p=prefix
            ).consume()
