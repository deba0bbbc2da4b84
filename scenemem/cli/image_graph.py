"""`scenemem image-graph`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from scenemem.cli.eval.nodis import Device, Weights
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, print_table
from scenemem.model.errors import InputError, require

if TYPE_CHECKING:
    from scenemem.model.detections import Detections

PICTURES = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}


def image_graph(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A colour image.")],
    detections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help='JSON: [{"label": "mug", "box": [x1, y1, x2, y2], "score": 0.9}].'),
    ] = None,
    segmenter: Annotated[
        str | None, typer.Option(metavar="NAME", help="Finds the objects if there is no FILE. Default: DETR.")
    ] = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Draw the boxes and the graph here.")
    ] = None,
    weights: Weights = None,
    labels: Annotated[
        Literal["given", "ode", "lp"], typer.Option(help="Keep the labels, or have NODIS name the objects.")
    ] = "given",
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="The least probability of a relation.")
    ] = 0.4,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Make the scene graph of one colour image, with NODIS."""
    if detections and segmenter:
        raise InputError("give --detections or --segmenter, not both")
    if picture:
        _require_picture(picture, image)
    from scenemem.learning.files import replacing
    from scenemem.learning.nodis.graph import rgb
    from scenemem.perception.segmenters import load_segmenter

    pixels = rgb(image)
    found = (
        read_detections(detections)
        if detections
        else load_segmenter(segmenter, device=device).detect([pixels])[0]
    )
    model = require("scenemem.learning.nodis.predictor", "learn").Nodis.load(weights, device=device)
    graph = model.graph(pixels, found, labels=labels, threshold=threshold)
    if len(graph.objects) < len(found):
        typer.echo(f"kept the {len(graph.objects)} of {len(found)} detections that score highest", err=True)
    if picture:
        with replacing(picture) as draft:
            graph.picture().save(draft, PICTURES[picture.suffix.lower()])
    if as_json:
        objects = [
            {"id": id, "label": o.label, "box": o.box, "score": o.score} for id, o in graph.objects.items()
        ]
        print_json({"objects": objects, "relations": graph.relations})
        return
    names = {id: f"{id} {each.label}" for id, each in graph.objects.items()}
    typer.echo(f"{counted(len(names), 'object')}, {counted(len(graph.relations), 'relation')}")
    if graph.relations:
        rows = ((names[r.subject], r.predicate, names[r.object], r.confidence) for r in graph.relations)
        print_table(("subject", "predicate", "object", "confidence"), rows)


def read_detections(path: Path) -> "Detections":
    from scenemem.io.text import blaming, read_json
    from scenemem.learning.nodis.examples import Labelled, as_detections

    objects = read_json(path, list[Labelled])
    with blaming(path):
        return as_detections(objects)


def _require_picture(picture: Path, image: Path) -> None:
    from scenemem.learning.files import require_writable

    if picture.suffix.lower() not in PICTURES:
        raise InputError(f"--picture must end in one of {', '.join(PICTURES)}, got {picture}")
    if picture.exists() and image.exists() and picture.samefile(image):
        raise InputError(f"--picture would overwrite the image {image}")
    require_writable(picture)
