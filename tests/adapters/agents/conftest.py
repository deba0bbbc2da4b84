import uuid

import pytest

from scenemem import SceneMemory
from tests.adapters.questions.home import furnish
from tests.boxworld import eventful
from tests.conftest import delete_scenes

# Someone else's data in the same database: one node even has our label and our scene's name.
STRANGERS = """
MATCH (mug:Object {scene: $scene, category: 'mug'}) WITH mug ORDER BY mug.id LIMIT 1
CREATE (mug)-[:OWNED_BY]->(:Person {category: 'secret', of: $scene})-[:OWNS]->(mug),
       (:Object {scene: $scene + '-not', category: 'secret', of: $scene}),
       (:Gone {scene: $scene, category: 'secret', of: $scene})
"""


def opened(server, fill):
    scene = f"test-{uuid.uuid4().hex[:12]}"
    with SceneMemory(**server, scene=scene) as memory:
        fill(memory)
        yield memory
        memory.query("MATCH (n {of: $scene}) DETACH DELETE n", write=True)
    delete_scenes(server, scene)


@pytest.fixture(scope="package")
def home(server):
    """The furnished home, on each engine. Tests must not change it."""

    def fill(memory):
        memory.update(furnish(memory)[2], colour="red", note="CREATE it's // http://x")

    yield from opened(server, fill)


@pytest.fixture(scope="package")
def shared(server):
    """A mug on a table, in a database where all else is secret."""

    def fill(memory):
        things = [("table", 0, 0, 0, (1, 1, 0.7)), ("mug", 0, 0, 0.7, (0.1, 0.1, 0.1))]
        furnish(memory, things)
        with SceneMemory(**server, scene=f"{memory.scene}-other") as other:
            furnish(other, [("secret", *thing[1:]) for thing in things])
        memory.query(STRANGERS, write=True)

    yield from opened(server, fill)


@pytest.fixture(scope="package")
def watched(server):
    """From frames: a cup was renamed mug and moved, a stool left, and a bowl was a phantom."""
    yield from opened(server, lambda memory: memory.observe_all(eventful()))
