"""The viewer in headless Chromium: an empty viser page, the demo's kitchen, and a hall full of its copies.

    python -m benchmarks.viewer [--objects 2000] [--screenshots FOLDER] [--json]

Needs the `view` and `dev` extras, and Chromium with its driver. With no GPU, painting a frame in software
would hide all else, so the page's draw calls are counted and dropped, except for the row that says so.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import typer

import scenemem as sm
from benchmarks.common import Row, observe_kitchens, print_columns
from scenemem.viewer import server
from scenemem.viewer.live import Viewer
from scenemem.viewer.selection import ALL
from tests.viewer.browser import Tab, tab

WINDOW = 1280, 800  # pixels
ORBIT, PAINTED_ORBIT = 120, 2  # frames
QUIET = 800  # milliseconds without a change, after which a picture counts as whole
REPEATS = 3


def now() -> float:
    return 1000 * time.time()


def wait(page: Tab, promise: str) -> Any:
    return page.chrome.execute_async_script(f"Promise.resolve({promise}).then(arguments[0])")


@contextmanager
def opened(url: str) -> Iterator[tuple[Tab, Row]]:
    with tab("about:blank", *WINDOW) as page:
        probe = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
        page.chrome.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": probe})
        start = now()
        page.chrome.get(f"{url}/?fixedDpr=1")
        page.chrome.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        yield page, {"first whole picture, ms": wait(page, f"probe.settled({start}, {2 * QUIET})") - start}


def orbiting(page: Tab) -> Row:
    def script_seconds() -> float:
        metrics = page.chrome.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ScriptDuration")

    calls, vertices = wait(page, "[probe.calls, probe.vertices]")
    before, frame = script_seconds(), wait(page, f"probe.orbit({ORBIT})")
    return {
        "draw calls a frame": calls,
        "vertices a frame": vertices,
        "JavaScript a frame, CPU ms": 1000 * (script_seconds() - before) / ORBIT,
        "orbiting, ms a frame": frame,
    }


def painted(page: Tab, picture: Path | None) -> Row:
    wait(page, "(probe.paint = true, probe.orbit(2))")  # compiles the shaders
    frame = wait(page, f"probe.orbit({PAINTED_ORBIT})")
    wait(page, "(probe.held = true, probe.finish())")
    if picture:
        page.chrome.save_screenshot(picture)
    wait(page, "probe.paint = probe.held = false")
    return {"painted in software, ms a frame": frame}


def latencies(page: Tab, writer: sm.SceneMemory) -> Row:
    def redrawn(start: float) -> float:
        return wait(page, f"probe.settled({start}, {QUIET})") - start

    def said(text: str, act: Callable[[], None]) -> float:
        wait(page, f"probe.expect({text!r})")
        act()
        return wait(page, "probe.seen.then((time) => time - probe.input)")

    def click() -> float:
        card = said("Votes", partial(page.click, *page.where(writer.objects("fridge")[0].center)))
        said("Click an object", partial(page.click, 0.01, 0.01))
        return card

    def choose(category: str) -> float:
        page.choose("Category", category)
        return redrawn(wait(page, "probe.input"))

    def ask(text: str) -> float:
        page.ask(text)
        return redrawn(wait(page, "probe.input"))

    def add(number: int) -> float:
        writer.add("crate", (number, -1, 0.2), (0.4, 0.4, 0.4))
        return redrawn(now())

    wait(page, f"probe.settled(0, {QUIET})")
    trials = {
        "click to card": [click() for _ in range(REPEATS)],
        "commit to picture": [add(number) for number in range(REPEATS)],
    }
    pairs = {
        ("filter", "filter off"): [(choose("mug"), choose(ALL)) for _ in range(REPEATS)],
        ("question to lit answer", "answer off"): [
            (ask("Where are the mugs?"), ask(" ")) for _ in range(REPEATS)
        ],
    }
    for names, times in pairs.items():
        trials |= dict(zip(names, zip(*times, strict=True), strict=True))
    return {f"{name}, ms": median(times) for name, times in trials.items()}


def empty_page() -> Row:
    viser = server.start("127.0.0.1", 0)
    viser.scene.world_axes.visible = True  # something to draw
    try:
        with opened(f"http://127.0.0.1:{viser.get_port()}") as (page, row):
            return row | orbiting(page) | painted(page, None)
    finally:
        server.stop(viser)


def viewed(folder: Path, writer: sm.SceneMemory, picture: Path | None) -> Row:
    start = now()
    with sm.SceneMemory(folder, read_only=True) as reader, Viewer(reader, port=0) as viewer:
        served = {"opening and serving, ms": now() - start}
        with opened(viewer.url) as (page, row):
            return served | row | orbiting(page) | painted(page, picture) | latencies(page, writer)


def measure(scratch: Path, objects: int, screenshots: Path | None) -> dict[str, Row]:
    report = {"empty viser": empty_page()}
    for least in (1, objects):
        with sm.SceneMemory(folder := scratch / str(least)) as writer:
            observe_kitchens(writer, least)
            total = len(writer.objects())
            samples = {"surface samples": sum(len(writer.points(each)) for each in writer.objects())}
            picture = screenshots and screenshots / f"{total}.png"
            report[f"{total:,} objects"] = samples | viewed(folder, writer, picture)
    return report


def main(
    objects: Annotated[int, typer.Option(min=100)] = 2000,
    screenshots: Annotated[Path | None, typer.Option(exists=True, file_okay=False)] = None,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    with tempfile.TemporaryDirectory(suffix=".scenemem") as scratch:
        print_columns(measure(Path(scratch), objects, screenshots), as_json)


if __name__ == "__main__":
    typer.run(main)
