"""An image with its boxes, and beside it the graph as rows of subject, predicate and object."""

import colorsys
from collections.abc import Mapping, Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

from scenemem.learning.nodis.examples import Labelled
from scenemem.model.arrays import Array
from scenemem.model.graph import Relation

PHOTO = (900, 720)  # pixels that the image is fitted into
ROW, MARGIN, PADDING, TEXT = 30, 24, 5, 15  # pixels
MAX_ROWS = 40  # relations, the surest
MAX_CHARACTERS = 28
GOLDEN = 0.618  # of the colour wheel between one object and the next, which keeps neighbours apart
INK = (60, 60, 60)

Color = tuple[int, ...]


def draw(image: Array, objects: Mapping[int, Labelled], relations: Sequence[Relation]) -> Image.Image:
    """An object is drawn once on the right, with an arrow from each of its subjects."""
    font, photo = ImageFont.load_default(TEXT), ImageOps.contain(Image.fromarray(image), PHOTO)
    names = {id: f"{id} {_short(each.label)}" for id, each in objects.items()}
    _draw_boxes(photo, photo.width / image.shape[1], objects, names)
    shown = relations[:MAX_ROWS]
    groups = {each.object: [r for r in shown if r.object == each.object] for each in shown}
    node = max((font.getlength(name) for name in names.values()), default=0) + 2 * PADDING
    arrow = max((font.getlength(_caption(each)) for each in shown), default=ROW) + 2 * MARGIN
    left, top = photo.width + MARGIN + node, MARGIN + ROW / 2
    right = left + arrow + 2 * MARGIN
    height = 2 * MARGIN + ROW * (len(shown) + len(groups) / 3 + 1)
    page = Image.new("RGB", (int(right + node + MARGIN), max(photo.height, int(height))), "white")
    page.paste(photo)
    pen = ImageDraw.Draw(page)
    for object, group in groups.items():
        middle = top + ROW * (len(group) - 1) / 2
        for each in group:
            pen.line(
                [(left, top), (left + arrow, top), (right - MARGIN / 2, middle), (right, middle)], INK, 2
            )
            pen.text((left + MARGIN, top - 4), _caption(each), INK, font, "ls")
            _tag(pen, (left - PADDING, top), names[each.subject], _color(each.subject), "rm")
            top += ROW
        pen.polygon([(right, middle), (right - 10, middle - 5), (right - 10, middle + 5)], INK)
        _tag(pen, (right + PADDING, middle), names[object], _color(object), "lm")
        top += ROW / 3
    if not relations or len(relations) > len(shown):
        note = f"and {len(relations) - len(shown)} more" if relations else "no relations"
        pen.text((photo.width + MARGIN, top), note, INK, font, "lm")
    return page


def _draw_boxes(
    photo: Image.Image, scale: float, objects: Mapping[int, Labelled], names: Mapping[int, str]
) -> None:
    pen, font = ImageDraw.Draw(photo), ImageFont.load_default(TEXT)
    for id, each in objects.items():
        pen.rectangle([scale * value for value in each.box], outline=_color(id), width=3)
    for id, each in objects.items():
        x = min(max(scale * each.box[0], 0) + PADDING, photo.width - font.getlength(names[id]) - PADDING)
        _tag(pen, (x, max(scale * each.box[1] - TEXT / 2, TEXT)), names[id], _color(id), "lm")


def _tag(pen: ImageDraw.ImageDraw, place: tuple[float, float], text: str, color: Color, anchor: str) -> None:
    font = ImageFont.load_default(TEXT)
    x1, _, x2, _ = pen.textbbox(place, text, font, anchor)
    reach = TEXT / 2 + PADDING / 2
    pen.rounded_rectangle((x1 - PADDING, place[1] - reach, x2 + PADDING, place[1] + reach), 4, color)
    pen.text(place, text, "black", font, anchor)


def _caption(relation: Relation) -> str:
    return f"{_short(relation.predicate).replace('_', ' ')} {relation.confidence:.2f}"


def _short(text: str) -> str:
    return text if len(text) <= MAX_CHARACTERS else f"{text[: MAX_CHARACTERS - 3]}..."


def _color(id: int) -> Color:
    return tuple(round(255 * value) for value in colorsys.hsv_to_rgb(id * GOLDEN % 1, 0.5, 1.0))
