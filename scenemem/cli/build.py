"""`scenemem build`."""

from collections import Counter
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scenemem.cli import recording_options as source
from scenemem.cli.options import Database, Json, Memory, Scene, User, open_memory
from scenemem.cli.output import counted, print_json, print_table, printable
from scenemem.model.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from scenemem.io.recording import Recording
    from scenemem.memory import SceneMemory
    from scenemem.model.detections import Detections
    from scenemem.model.frame import Frame
    from scenemem.model.protocols import Segmenter

NO_SEGMENTER = "none"


def build(
    memory: Memory,
    recording: Annotated[
        Path,
        typer.Argument(
            metavar="RECORDING", help="A folder of posed RGB-D frames, a ROS bag or a phone's scan."
        ),
    ],
    segmenter: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A Hugging Face model; a Detectron2 zoo name, config or trained folder; or none. "
            "By default: the recording's masks, else the default model.",
        ),
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="FILE", help="Weights for a Detectron2 --segmenter.")
    ] = None,
    prompt: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help="Look for this, with a text-prompted model. May be repeated."),
    ] = None,
    refine: Annotated[
        bool, typer.Option("--refine", help="Turn the model's boxes into masks with SAM.")
    ] = False,
    threshold: Annotated[
        float | None, typer.Option(help="The lowest score of the model's that is kept.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="Torch device for the model.")] = None,
    image_size: Annotated[
        int | None,
        typer.Option(metavar="PIXELS", help="The shorter side of the model's input. More is slower."),
    ] = None,
    every_frame: Annotated[
        bool, typer.Option("--every-frame", help="Run the model on frames that show nothing new too.")
    ] = False,
    stride: source.Stride = 1,
    up: source.Up = None,
    intrinsics: source.Intrinsics = None,
    depth_scale: source.DepthScale = None,
    poses: source.Poses = None,
    camera_axes: source.CameraAxes = None,
    pose_scale: source.PoseScale = None,
    depth_topic: source.DepthTopic = None,
    depth_info_topic: source.InfoTopic = None,
    color_topic: source.ColorTopic = None,
    color_info_topic: source.InfoTopic = None,
    world_frame: source.WorldFrame = None,
    camera_frame: source.CameraFrame = None,
    check: Annotated[bool, typer.Option(help="Check that frames agree and the floor is level.")] = True,
    preset: Annotated[str, typer.Option(help="How frames are fused: default or paper.")] = "default",
    scene: Scene = "default",
    database: Database = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Fuse a recording into a memory. After an interruption, the same command goes on."""
    from scenemem.io.preflight import check_recording, doubt_about_up
    from scenemem.io.sequence import read_sequence

    whole = read_sequence(
        recording,
        up=up,
        intrinsics=source.parse_intrinsics(intrinsics),
        depth_scale=depth_scale,
        poses=poses,  # type: ignore[arg-type]
        camera_axes=camera_axes,  # type: ignore[arg-type]
        pose_scale=pose_scale,
        depth_topic=depth_topic,
        color_topic=color_topic,
        depth_info_topic=depth_info_topic,
        color_info_topic=color_info_topic,
        world_frame=world_frame,
        camera_frame=camera_frame,
    )
    if check:
        check_recording(whole)
        if doubt := doubt_about_up(whole):
            _note(f"warning: {doubt}")
    load = _model_loader(
        whole,
        segmenter,
        weights=weights,
        prompt=prompt or None,
        refine=refine or None,
        threshold=threshold,
        device=device,
        image_size=image_size,
    )
    frames = (whole if load is None else whole.without_detections())[::stride]
    if load is not None and _is_new(memory):
        load()  # a model that cannot be loaded must leave no folder behind
    segmented = 0

    def segment(frame: "Frame") -> "Detections":
        nonlocal segmented
        assert load is not None
        segmented += 1
        return load()(frame)

    with open_memory(memory, scene, database, user, preset=preset, check_frames=check) as opened:
        bookmark = _bookmark(opened, whole, stride)
        done = opened.bookmarks.get(bookmark, 0)
        if done < len(frames):
            _compare_axes(opened, frames)
            rest = _in_time(opened, frames[done:])
            items: Iterable[Any] = rest
            if load is not None:
                load()
                wanted = (lambda _: True) if every_frame else _novelty(frames, done)
                items = ((frame, segment(frame) if wanted(frame) else None) for frame in rest)
            _fuse(opened, items, done, len(frames), bookmark)
        summary = _summary(opened, frames, done, segmented)
    if as_json:
        print_json(summary)
    else:
        _print_summary(summary)


def _model_loader(
    recording: "Recording", name: str | None, **options: Any
) -> "Callable[[], Segmenter] | None":
    """What loads the model, once, so that a finished build never does. None if no model is to run."""
    given = {option: value for option, value in options.items() if value is not None}
    if name is None and not given and not recording.has_detections and not recording.has_color:
        _note("The recording has neither masks nor colour: only floor and walls will be found.")
        return None
    if name == NO_SEGMENTER or (name is None and recording.has_detections):
        if given:
            option = next(iter(given)).replace("_", "-")
            raise InputError(f"--{option} is for a model, and none would run; name one with --segmenter")
        return None
    if not recording.has_color:
        raise InputError(f"a segmenter needs colour images, and {recording.path} has none")

    @cache
    def load() -> "Segmenter":
        from scenemem.perception.segmenters import default_name, load_segmenter

        prompts = given.pop("prompt", None)
        chosen = default_name(prompts) if name is None else name
        _note(f"Loading {chosen}")
        return load_segmenter(chosen, prompts=prompts, **given)

    return load


def _is_new(location: str) -> bool:
    return "://" not in location and next(Path(location).glob("*"), None) is None


def _bookmark(memory: "SceneMemory", recording: "Recording", stride: int) -> str:
    """Names the frames by their content, so that a moved or copied recording is still recognised."""
    content = f"recording-{recording.fingerprint}-"
    reading = f"{content}{recording.calibration.fingerprint}-"
    bookmark = f"{reading}{stride}"
    others = [name for name in memory.bookmarks if name.startswith(content) and name != bookmark]
    if any(not name.startswith(reading) for name in others):
        raise InputError(
            f"scene {memory.scene!r} holds this recording already, read with another up axis, scale or "
            "camera; use the same options, or another --scene"
        )
    if others and bookmark not in memory.bookmarks:
        _note("warning: the scene holds this recording at another --stride; frames in both will vote twice")
    return bookmark


def _compare_axes(memory: "SceneMemory", recording: "Recording") -> None:
    stored = memory.source_to_world
    if stored is not None and abs(stored - recording.source_to_world).max() > 1e-6:
        _note("warning: the scene's earlier frames had another up axis; another world needs another --scene")


def _in_time(memory: "SceneMemory", rest: "Recording") -> "Recording":
    """Frames with no clock count as the newest, or a second visit could change nothing."""
    latest = memory.latest
    if not rest.has_clock:
        return rest.after(latest)
    if latest is not None and rest.entries[0].timestamp < latest:
        _note("warning: the scene holds newer frames than these, which will not undo what those have seen")
    return rest


def _novelty(frames: "Recording", done: int) -> "Callable[[Frame], bool]":
    """As an unbroken run would have it after `done` frames."""
    from scenemem.perception.novelty import Novelty

    start = Novelty.lead_in(done)
    is_new = Novelty(start)
    for frame in frames[start:done]:
        is_new(frame)
    return is_new


def _fuse(memory: "SceneMemory", items: "Iterable[Any]", done: int, total: int, bookmark: str) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    _note(f"Going on after frame {done} of {total}" if done else f"Fusing {counted(total, 'frame')}")
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), "frames", TimeRemainingColumn())
    try:
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task("", total=total, completed=done)

            def advance(_changes: object) -> None:
                nonlocal done
                done += 1
                progress.advance(task)
                if not console.is_terminal and done * 10 // total > (done - 1) * 10 // total:
                    _note(f"{done}/{total} frames")  # a log gets a line each tenth

            memory.observe_all(items, bookmark=bookmark, on_frame=advance)
    except KeyboardInterrupt:
        _note("The frames so far are stored; the same command goes on from there.")
        raise


def _summary(memory: "SceneMemory", frames: "Recording", done: int, segmented: int) -> dict[str, Any]:
    categories = Counter(thing.category for thing in memory.objects())
    return {
        "scene": memory.scene,
        "layout": frames.layout,
        "frames": len(frames),
        "added": max(0, len(frames) - done),
        "segmented": segmented,
        "skipped": frames.skipped,
        "objects": categories.total(),
        "relations": len(memory.relations()),
        "categories": dict(sorted(categories.items(), key=lambda item: (-item[1], item[0]))),
    }


def _print_summary(summary: dict[str, Any]) -> None:
    frames = counted(summary["frames"], "frame")
    if summary["added"]:
        typer.echo(f"Added {summary['added']} of {frames}; skipped {summary['skipped']} untracked.")
        if 0 < summary["segmented"] < summary["added"]:
            typer.echo(f"The model ran on {summary['segmented']}; the others showed nothing new.")
    else:
        typer.echo(f"Nothing added: the scene holds this recording's {frames} already.")
    held = f"{counted(summary['objects'], 'object')} and {counted(summary['relations'], 'relation')}"
    typer.echo(f"Scene {summary['scene']!r} has {held}.")
    if summary["categories"]:
        print_table(["category", "count"], summary["categories"].items())


def _note(text: str) -> None:
    typer.echo(printable(text), err=True)
