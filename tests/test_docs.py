"""The manual's Python runs, page by page, against the demo's memory; and its links lead somewhere."""

import re
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import pytest

import scenemem as sm
from scenemem import adapters
from tests.boxworld import MUG, TABLE, K, around, trace

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# Blocks with one of these need the reader's files, models or server, or never end. They are only compiled.
NEEDS_THE_READER = (
    *("model,", "llm=model", "Controller(", "blip-image", "detr-resnet-50", "photos.safetensors", "robot.go"),
    *("FloorPlan1", "path/to/", "localhost:7687", "neo4j+s:", " location,", "my_cypher", "viewer.wait()"),
)


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def demo():
    frames = list(sm.read_sequence(str(files("scenemem") / "demo_recording")))
    with sm.SceneMemory(":memory:") as memory:
        memory.observe_all(frames)
        yield SimpleNamespace(memory=memory, frames=frames)


def given(demo, code):
    """What the pages take for granted."""
    first = demo.frames[0]
    depth, (table, mug) = trace([TABLE, MUG], around(0))
    names = {"sm": sm, "adapters": adapters, "memory": demo.memory, "frames": demo.frames[:2]}
    names |= {"image": first.color, "detections": first.detections}
    names |= {"depth": depth, "masks": [mug, table], "K": K, "T": around(0)}
    if re.search(r"\b(env|room)\b[,)]", code):
        pytest.importorskip("open3d", reason="this page needs the sim extra")
        from scenemem.sim.generate import generate_room
        from scenemem.sim.raycast_env import RaycastEnvironment

        room = generate_room("kitchen", seed=0)
        names |= {"room": room, "env": RaycastEnvironment(room), "memory": sm.SceneMemory(":memory:")}
    return names


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_code_on_a_page_runs(page, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    compiled = {code: compile(code, page.name, "exec") for code in blocks(page)}
    runnable = [code for code in compiled if not any(mark in code for mark in NEEDS_THE_READER)]
    names = given(demo, "".join(runnable))
    try:
        for code in runnable:
            exec(compiled[code], names)
            if "local_graph" in "".join(runnable) and names["memory"].local_graph is None:
                names["memory"].observe(demo.frames[0])
    except (sm.MissingExtra, ModuleNotFoundError) as error:
        if (error.name or "").startswith("scenemem"):
            raise
        pytest.skip(str(error))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8")
