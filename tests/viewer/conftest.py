import pytest

import scenemem as sm
from tests.boxworld import MUG, STOOL, TABLE, walk


@pytest.fixture
def place(local_server, request):
    return local_server | {"scene": f"viewer-{request.node.name[:50]}"}


@pytest.fixture
def writer(place):
    with sm.SceneMemory(**place) as memory:
        walk(memory, [TABLE, MUG, STOOL])
        yield memory
        memory.clear()


@pytest.fixture
def reader(writer, place):
    with sm.SceneMemory(**place, read_only=True) as memory:
        yield memory
