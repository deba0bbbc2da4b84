"""The manual's Python and commands run, against the demo's memory; and its links lead somewhere."""

import json
import re
import shlex
import uuid
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

import scenemem as sm
from scenemem import adapters
from scenemem.cli import app
from scenemem.cli.demo import RECORDING
from scenemem.io.sequence import write_sequence
from scenemem.viewer.live import Viewer
from tests.boxworld import MUG, TABLE, K, around, trace
from tests.conftest import delete_scenes
from tests.io import scans

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# Python with one of these needs a download, trained weights or a cluster. It is only compiled.
NOT_RUN = ("blip-image", "detr-resnet-50", "photos.safetensors", "neo4j+s:")
# Commands with one of these take minutes, or need a download or Unity. Their options are only checked.
NOT_RUN_COMMANDS = (
    *("scenemem train", "scenemem eval", "scenemem export-coco", "--thor", "--prompt", "--segmenter"),
    *("--room house", "$SCENEMEM_DATA", "image-graph photo.jpg --picture"),
)
NEO4J = "neo4j://localhost:7687"
DATA = {
    "FloorPlan1.json.gz": "ithor/events/FloorPlan1.json.gz",
    "rooms/FloorPlan1.json.gz": "ithor/events/FloorPlan1.json.gz",
    "rearrangement.jsonl.gz": "ithor/rearrangement.jsonl.gz",
    "rgbd_dataset_freiburg3_cabinet": "rgbd/tum_freiburg3_cabinet_keyframes",
    "livingroom1": "rgbd/redwood_livingroom1",
    "icl": "rgbd/icl_nuim_livingroom",
}


def blocks(page, language="python"):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh|console")).replace("\\\n", " ")
    return re.findall(r"(?:^|^\$ |&& )(scenemem .*)", lines, re.M)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folders that most pages name stay open, so that each has one server for all pages."""
    frames, home = list(sm.read_sequence(RECORDING)), tmp_path_factory.mktemp("manual")
    with ExitStack() as stack:
        memory = stack.enter_context(sm.SceneMemory(home / "kitchen.scenemem"))
        stack.enter_context(sm.SceneMemory(home / "home.scenemem")).add("keys")
        assert CliRunner().invoke(app, ["demo", str(home / "kitchen.scenemem")]).exit_code == 0
        yield SimpleNamespace(memory=memory, frames=frames, home=home, dump=memory.dump())


@pytest.fixture
def desk(demo, tmp_path, monkeypatch, request):
    """A reader's working folder. The function that it gives adds the files that some text names."""

    def provide(text):
        for name, source in DATA.items():
            if re.search(rf'[ "]{name}\b(?!\.scenemem)', text) and not Path(name).exists():
                Path(name).parent.mkdir(exist_ok=True)
                Path(name).symlink_to(request.getfixturevalue("data_dir") / source)
        if "path/to/recording" in text and not Path("path").exists():
            write_sequence("path/to/recording", demo.frames[:2])

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Viewer, "wait", lambda _: None)
    monkeypatch.setattr(webbrowser, "open", lambda _: True)
    for folder in demo.home.iterdir():
        Path(folder.name).symlink_to(folder)
    yield provide
    if demo.memory.dump().nodes != demo.dump.nodes:
        demo.memory.restore(demo.dump, replace=True)


@pytest.fixture
def neo4j(request):
    """Gives the tests' server in place of the reader's, and a scene there."""
    scene = f"test-{uuid.uuid4().hex[:12]}"

    def place():
        server = request.getfixturevalue("neo4j_server")
        request.addfinalizer(lambda: delete_scenes(server, scene))
        return server | {"scene": scene}

    return place


def given(demo, code, monkeypatch):
    """What the pages take for granted."""
    first = demo.frames[0]
    depth, (table, mug) = trace([TABLE, MUG], around(0))
    names = {"sm": sm, "adapters": adapters, "memory": demo.memory, "frames": demo.frames[:2]}
    names |= {"image": first.color, "detections": first.detections, "my_cypher": "RETURN 1"}
    names |= {"depth": depth, "masks": [mug, table], "K": K, "T": around(0), "location": ":memory:"}
    if re.search(r"\b(env|environment|room)\b[,)]|Controller|robot\.", code):
        pytest.importorskip("open3d", reason="this page needs the sim extra")
        from scenemem.sim.generate import generate_room
        from scenemem.sim.raycast_env import RaycastEnvironment

        room = generate_room("kitchen", seed=0)
        names |= {"room": room, "env": RaycastEnvironment(room), "memory": sm.SceneMemory(":memory:")}
        if "environment" in code:
            names["environment"] = RaycastEnvironment(generate_room("bedroom", seed=0), 64, 48)
    if "Controller(" in code:
        from tests.thor_stand_in import StandIn

        def controller(scene, **settings):
            (unity := StandIn(room)).reset(scene, **settings)
            return unity

        monkeypatch.setattr("ai2thor.controller.Controller", controller)
    if "robot." in code:
        names["memory"].observe(first)
        names["robot"] = SimpleNamespace(go=lambda _: True, look=lambda: (first, None))
    if re.search(r"\bmodel\b[,)]", code):
        names["model"] = scripted_model()
    return names


def scripted_model():
    fakes = pytest.importorskip("langchain_core.language_models.fake_chat_models")

    class Model(fakes.FakeListChatModel):
        def bind_tools(self, tools, **_):
            return self

    return Model(responses=["MATCH (o:Object {category: 'mug'}) RETURN count(o) AS n"])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_code_on_a_page_runs(page, demo, desk, neo4j, monkeypatch):
    for code in blocks(page):
        compile(code, page.name, "exec")
    runnable = [code for code in blocks(page) if not any(mark in code for mark in NOT_RUN)]
    names = given(demo, "".join(runnable), monkeypatch)
    try:
        for code in runnable:
            desk(code)
            if NEO4J in code:
                names["place"] = neo4j()
                code = re.sub(rf'"{NEO4J}", auth=\(.*?\), scene="\w+"', "**place", code)
                assert NEO4J not in code
            # Our robot goes nowhere, so it is given one view.
            exec(code.replace("while view :=", "if view :=").replace("frames=200", "frames=12"), names)
            if "local_graph" in "".join(runnable) and names["memory"].local_graph is None:
                names["memory"].observe(demo.frames[0])
    except (sm.MissingExtra, ModuleNotFoundError) as error:
        if (error.name or "").startswith("scenemem"):
            raise
        pytest.skip(str(error))
    finally:
        if names["memory"] is not demo.memory:
            names["memory"].close()


def arguments_for(line, demo, neo4j, monkeypatch):
    """A command's words, with stand-ins for the reader's server, bags and photo."""
    words = shlex.split(line, comments=True)[1:]
    if NEO4J in words:
        place = neo4j()
        user, password = place["auth"] or ("", "")
        monkeypatch.setenv("NEO4J_PASSWORD", password)
        words[words.index(NEO4J)] = place["location"]
        words += ["--scene", place["scene"], *(["--user", user] if user else [])]
    if words[0] in ("build", "explore") and "--next" not in words:  # each gets a new scene, not a new server
        words[1:2] = ["home.scenemem", "--scene", uuid.uuid4().hex]
        words += ["--steps", "2"] if words[0] == "explore" else ["--segmenter", "none", "--stride", "30"]
    if words[0] == "demo" and "kitchen.scenemem" not in words:  # it is built already
        words.append("kitchen.scenemem")
    if "--next" in words:
        words[1] = "kitchen.scenemem"
    for name, kind in (("run.bag", "ros1"), ("rosbag2_2024_05_01", "sqlite3")):
        if name in words:
            write_bag(Path(name), kind, demo.frames[0], words)
    if "photo.jpg" in words:
        Image.fromarray(demo.frames[0].color).save("photo.jpg")
        Path("found.json").write_text(json.dumps([{"label": "mug", "box": [n, n, 60, 60]} for n in (0, 30)]))
    return words


def write_bag(path, kind, seen, words):
    pytest.importorskip("rosbags", reason="needs the ros extra")
    frame = sm.Frame(
        seen.depth, seen.intrinsics, seen.pose, seen.color, 1.0, color_intrinsics=seen.intrinsics
    )
    bag = scans.recorded(path, [frame], kind)
    if "--depth-topic" in words:
        topic = words[words.index("--depth-topic") + 1]
        bag.image(topic, 1.0, "depth_optical", scans.millimetres(frame), "16UC1")
        bag.info(
            f"{topic.rpartition('/')[0]}/camera_info", "depth_optical", frame.intrinsics, frame.depth.shape
        )
    bag.save()


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_on_a_page_run(page, demo, desk, neo4j, monkeypatch):
    printed = []
    for line in commands(page):
        if any(mark in line for mark in NOT_RUN_COMMANDS):
            continue
        desk(line)
        result = CliRunner().invoke(
            app, arguments_for(line, demo, neo4j, monkeypatch), catch_exceptions=False
        )
        if result.exit_code and "pip install" in result.stderr:
            pytest.skip(result.stderr)
        assert result.exit_code == 0, f"{line}\n{result.output}"
        printed += result.stdout.split()
    for block in blocks(page, "console"):
        assert " ".join(re.sub(r"^\$ .*", "", block, flags=re.M).split()) in " ".join(printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_that_a_page_names_exists(page):
    in_prose = re.findall(r"`(scenemem\s[^`]*)`", page.read_text(encoding="utf-8"))
    for line in (*commands(page), *in_prose):
        words, command = shlex.split(line, comments=True)[1:], typer.main.get_command(app)
        while words and words[0] != "--help" and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= {*options, "--help"}, (
            line
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8")
