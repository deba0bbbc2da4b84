"""The colours and the wording of names that pictures and the viewer share."""

import zlib
from functools import lru_cache

Color = tuple[int, int, int]

PAPER: Color = (255, 255, 255)
INK: Color = (33, 41, 54)
MUTED: Color = (104, 114, 130)
FAINT: Color = (190, 197, 208)
WALL: Color = (62, 72, 88)
FLOORS: tuple[Color, ...] = ((246, 243, 236), (235, 242, 247), (237, 245, 237), (246, 238, 243))
PALETTE = (
    *("3d7cc9", "e0823d", "3f9e6e", "d4575b", "8468c4", "a9794e", "4f9bd9", "2b9fb0", "a85bb5"),
    *("5c6fd1", "7ba33c", "c8663f", "2f8f86", "c9a227", "d267a4", "b5486f", "62819e"),
)
LONGEST_NAME = 28  # characters


@lru_cache(maxsize=4096)
def color_of(category: str) -> Color:
    """The same in every run and scene."""
    red, green, blue = bytes.fromhex(PALETTE[zlib.crc32(category.encode(errors="replace")) % len(PALETTE)])
    return red, green, blue


def tint(color: Color, strength: float) -> Color:
    red, green, blue = (round(255 - (255 - part) * strength) for part in color)
    return red, green, blue


def css(color: Color) -> str:
    return f"#{bytes(color).hex()}"


def shown(text: str, longest: int = LONGEST_NAME) -> str:
    """One short line. Control characters, which XML cannot hold, are spelt out."""
    line = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text[: longest + 1])
    return line if len(line) <= longest else f"{line[: longest - 3]}..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
