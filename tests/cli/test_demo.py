import json
import math
import shlex
import socket
import webbrowser
from collections import Counter
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
from typer.testing import CliRunner

import scenemem as sm
from scenemem.cli import app
from scenemem.cli.demo import RECORDING

TRUTH = {thing["name"]: thing for thing in json.loads((RECORDING / "truth.json").read_bytes())}


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def true(category):
    return [thing for thing in TRUTH.values() if thing["category"] == category]


def beneath(thing):
    """The categories of all that a true thing is on or in."""
    return {c for name in thing["parents"] for c in (TRUTH[name]["category"], *beneath(TRUTH[name]))}


def nearest(point):
    return min(TRUTH.values(), key=lambda thing: math.dist(thing["center"], point))


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """The folder, the demo's report on it, and the memory, held open so that one server does for all."""
    folder = tmp_path_factory.mktemp("demo") / "my kitchen"
    with sm.SceneMemory(folder) as memory:
        yield folder, json.loads(run("demo", folder, "--json").stdout), memory


def test_the_recording_is_at_most_two_megabytes():
    assert sum(path.stat().st_size for path in RECORDING.rglob("*") if path.is_file()) <= 2_000_000


def test_the_answers_are_true_of_the_room(kept):
    answers = {answer["question"]: answer["value"] for answer in kept[1]["answers"]}
    (apple,) = true("apple")
    assert answers == {
        "How many mugs are there?": len(true("mug")),
        "What is on the dining table?": sorted(
            {thing["category"] for thing in TRUTH.values() if "dining table" in beneath(thing)}
        ),
        "Where is the apple?": [TRUTH[name]["category"] for name in apple["parents"]],
        "Is there a cup in the sink?": any("sink" in beneath(cup) for cup in true("cup")),
        "Is there a laptop?": bool(true("laptop")),
    }


def test_the_query_lists_what_is_truly_on_the_table(kept):
    rows = kept[1]["query"]["rows"]
    on_table = [thing for thing in TRUTH.values() if thing["parents"] == ["dining table 1"]]
    assert Counter(row["object"] for row in rows) == Counter(thing["category"] for thing in on_table)
    for row in rows:
        place = row["x"], row["y"], row["z"]
        assert min(math.dist(place, thing["center"]) for thing in true(row["object"])) < 0.05


def test_the_operations_add_up_to_the_graph(kept):
    _, report, memory = kept
    objects = report["operations"]["objects"]
    assert min(objects["ADD"], objects["UPDATE"], objects["REPLACE"]) > 0
    assert objects["ADD"] - objects["REMOVE"] == report["objects"] == len(memory.objects())
    assert report["relations"] == len(memory.relations())


def test_without_a_folder_it_keeps_nothing_and_shows_a_label_put_right(kept, tmp_path, monkeypatch):
    _, report, memory = kept
    monkeypatch.chdir(tmp_path)
    text = run("demo").stdout
    assert not list(tmp_path.iterdir())
    assert all(answer["text"] in text for answer in report["answers"])
    assert len(text.splitlines()) < 50

    id = int(text.split("(object ")[1].split(")")[0])
    told = [step["category"] for step in report["steps"] if step["id"] == id]
    assert told[0] != told[-1] == nearest(memory.get(id).center)["category"]


def test_a_second_run_adds_nothing_and_its_hint_works(kept):
    folder, _, memory = kept
    revision = memory.revision
    text = run("demo", folder).stdout
    assert "Built before" in text
    assert memory.revision == revision
    hint = shlex.split(text.split("Next: scenemem ")[1])
    assert json.loads(run(*hint, "--json").stdout)["value"] == sorted(beneath(TRUTH["toaster 1"]))


def test_it_leaves_a_users_scene_alone(kept):
    with sm.SceneMemory(kept[0], scene="mine") as memory:
        memory.add("piano")
        result = run("demo", kept[0], "--scene", "mine")
        assert result.exit_code == 1
        assert "is not empty" in result.stderr
        assert [thing.category for thing in memory.objects()] == ["piano"]


def test_view_opens_the_kitchen_in_a_browser_until_ctrl_c(kept, monkeypatch):
    pytest.importorskip("viser", reason="needs the view extra")
    from scenemem.viewer.live import Viewer

    visits = []

    def visit(url):
        with build_opener(ProxyHandler({})).open(url) as page:
            visits.append((url, page.status, page.headers.get_content_type()))

    def ctrl_c(viewer):
        visits.append(len(viewer._mirror.items))
        raise KeyboardInterrupt

    monkeypatch.setattr(webbrowser, "open", visit)
    monkeypatch.setattr(Viewer, "wait", ctrl_c)
    result = run("demo", kept[0], "--view")
    (url, *response), drawn = visits
    assert (result.exit_code, response, drawn) == (0, [200, "text/html"], kept[1]["objects"])
    assert url in result.stderr
    socket.create_server((urlsplit(url).hostname, urlsplit(url).port)).close()  # the port is free again
