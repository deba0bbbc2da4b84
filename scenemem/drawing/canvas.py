"""Shapes in pixels, y down, and their two renderings."""

import io
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from html import escape
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from scenemem.drawing.style import INK, PAPER, Color, css
from scenemem.model.arrays import Array

ZOOM = 2  # a PNG's pixels to one of ours
OVERSAMPLING = 2  # Pillow does not smooth edges, so shapes are drawn larger and reduced
# Pillow's own font, which every install has, holds little more than ASCII.
WIDER_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")


class Shape(NamedTuple):
    """A polygon if it has a fill, or else a line."""

    points: Array
    fill: Color | None
    stroke: Color | None
    width: float


class Text(NamedTuple):
    """`y` is the middle of the line."""

    x: float
    y: float
    text: str
    size: float
    color: Color
    anchor: Literal["start", "middle", "end"]


@dataclass
class Canvas:
    """Text lies over all shapes."""

    width: float = 0
    height: float = 0
    shapes: list[Shape] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    def polygon(self, points: ArrayLike, fill: Color, stroke: Color | None = None) -> None:
        self.shapes.append(Shape(np.asarray(points, float), fill, stroke, 1.0))

    def line(self, points: ArrayLike, color: Color, width: float = 1.0) -> None:
        self.shapes.append(Shape(np.asarray(points, float), None, color, width))

    def pill(self, bounds: Sequence[float], fill: Color, stroke: Color | None = None) -> None:
        """Left, top, right and bottom, with round ends."""
        left, top, right, bottom = bounds
        radius, angles = (bottom - top) / 2, np.linspace(-np.pi / 2, np.pi / 2, 11)
        arc = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        ends = np.array([(right - radius, top + radius), (left + radius, top + radius)])
        self.polygon(np.vstack([ends[0] + arc, ends[1] - arc]), fill, stroke)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        color: Color = INK,
        anchor: Literal["start", "middle", "end"] = "start",
    ) -> None:
        self.texts.append(Text(x, y, text, size, color, anchor))

    def paste(self, other: "Canvas", x: float, y: float) -> None:
        """Grows to hold it."""
        self.shapes += (each._replace(points=each.points + np.array([x, y])) for each in other.shapes)
        self.texts += (each._replace(x=each.x + x, y=each.y + y) for each in other.texts)
        self.width, self.height = max(self.width, x + other.width), max(self.height, y + other.height)

    def svg(self) -> bytes:
        width, height = round(self.width), round(self.height)
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
                'stroke-linejoin="round">',
                f'<rect width="100%" height="100%" fill="{css(PAPER)}"/>',
                *map(_shape_element, self.shapes),
                *map(_text_element, self.texts),
                "</svg>\n",
            ]
        ).encode()

    def png(self) -> bytes:
        scale = ZOOM * OVERSAMPLING
        image = Image.new("RGB", (round(self.width) * scale, round(self.height) * scale), PAPER)
        pen = ImageDraw.Draw(image)
        for shape in self.shapes:
            path = (shape.points * scale).ravel().tolist()
            if shape.fill:
                pen.polygon(path, shape.fill)
                path += path[:4]
            if shape.stroke:
                pen.line(path, shape.stroke, round(shape.width * scale), joint="curve")
        image = image.reduce(OVERSAMPLING)
        pen = ImageDraw.Draw(image)
        for x, y, text, size, color, anchor in self.texts:
            font = _font(size * ZOOM, text.isascii())
            side = {"start": "l", "middle": "m", "end": "r"}[anchor]
            pen.text((x * ZOOM, _baseline(y, size) * ZOOM), text, color, font, f"{side}s")
        image.save(file := io.BytesIO(), "png")
        return file.getvalue()


def text_width(text: str, size: float) -> float:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)  # a browser has glyphs that we lack
    return max(_font(size * ZOOM, text.isascii()).getlength(text) / ZOOM, wide * size)


@cache
def _font(size: float, ascii: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in () if ascii else WIDER_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _baseline(middle: float, size: float) -> float:
    return middle + 0.33 * size


def _shape_element(shape: Shape) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points.tolist())
    stroke = f' stroke="{css(shape.stroke)}" stroke-width="{shape.width:g}"' if shape.stroke else ""
    tag, fill = ("polygon", css(shape.fill)) if shape.fill else ("polyline", "none")
    return f'<{tag} points="{points}" fill="{fill}"{stroke}/>'


def _text_element(text: Text) -> str:
    return (
        f'<text x="{text.x:.1f}" y="{_baseline(text.y, text.size):.1f}" font-size="{text.size:g}" '
        f'fill="{css(text.color)}" text-anchor="{text.anchor}">{escape(text.text)}</text>'
    )
