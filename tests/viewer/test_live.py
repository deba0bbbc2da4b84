import io
import os
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

import scenemem as sm
from scenemem.viewer import mirror
from scenemem.viewer.live import Viewer
from tests.boxworld import one

pytest.importorskip("viser", reason="needs the view extra")


def test_only_the_batch_of_a_changed_object_is_drawn_again(writer, reader, monkeypatch):
    from scenemem.viewer.stage import colored, surface_parts

    def keys():
        copy.refresh()
        parts = surface_parts(colored(list(copy.items.values())), {0: 1, 1: 1, 2: 1})
        return {name: key for name, (key, _) in parts.items()}

    monkeypatch.setattr(mirror, "BATCH", 1)
    copy = mirror.Mirror(reader)
    before, version = keys(), copy.version
    assert len(before) == 3 and len(copy.poses) > 1
    assert keys() == before and copy.version == version
    writer.update(one(writer, "mug"), category="cup")
    assert [before[name] == key for name, key in keys().items()].count(False) == 1
    writer.clear()
    assert keys() == {}


def test_it_listens_on_loopback_for_local_pages_and_frees_its_port(reader):
    from websockets.exceptions import InvalidStatus
    from websockets.sync.client import connect

    with Viewer(reader, port=0) as viewer:
        address = urlsplit(viewer.url)
        assert address.hostname == "127.0.0.1"
        with connect(f"ws://{address.netloc}", origin=viewer.url, proxy=None) as accepted:
            assert accepted.response.status_code == 101
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://{address.netloc}", origin="https://elsewhere.example", proxy=None)
        with Viewer(reader, port=address.port) as second:
            assert second.url != viewer.url
    socket.create_server((address.hostname, address.port)).close()
    with pytest.raises(sm.InputError, match="0 to 65535"):
        Viewer(reader, port=70000)


@pytest.fixture
def command(writer, place):
    """`scenemem view` in a process of its own, and its URL."""
    arguments = ["view", place["location"], "--scene", place["scene"], "--port", "0", "--no-browser"]
    with subprocess.Popen(
        [sys.executable, "-m", "scenemem", *arguments], stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            yield (
                run,
                next(word for line in run.stderr for word in line.split() if word.startswith("http://")),
            )
        finally:
            run.kill()


def test_a_visit_in_the_browser(writer, command):
    pytest.importorskip("selenium", reason="needs the dev extra")
    from tests.viewer.browser import programs, tab, until

    if not all(programs()):
        (pytest.fail if os.environ.get("SCENEMEM_REQUIRE_CHROMIUM") else pytest.skip)(
            "needs chromium and its driver"
        )

    def amber():
        pixels = np.asarray(Image.open(io.BytesIO(page.chrome.get_screenshot_as_png())).convert("RGB"), int)
        corner = pixels[250:, :70]  # where the stool is; the table's own colour is near amber
        return (np.abs(corner - (235, 195, 60)).max(axis=2) < 35).sum()

    run, url = command
    with tab(url) as page:
        page.shows("3 objects")
        page.click(0.5, 0.45)
        page.shows("Votes")
        assert "dining table #" in page.text and "has_on_top mug" in page.text and "first seen" in page.text

        unlit = amber()
        page.ask("How many stools are there?")
        page.shows("stool #")
        until(lambda: amber() > unlit + 100)
        page.press("Zoom to the answer")
        until(lambda: np.allclose(page.where(one(writer, "stool").center), 0.5, atol=0.15))

        odd = writer.add("<i>jar</i> {1+1}", (0, 0, 1), (0.2, 0.2, 0.2), note="<b>**hi**</b>")
        page.shows("4 objects")
        page.ask("MATCH (o:Object) WHERE o.note IS NOT NULL RETURN o")
        page.shows(f"{odd.category} #{odd.id}")
        page.shows("<b>**hi**</b>")
        page.choose("Category", odd.category)
        until(lambda: page.field("Category").get_attribute("value") == odd.category)
    run.send_signal(signal.SIGINT)
    assert (run.wait(60), run.stderr.read()) == (0, "")
