"""Image files: finding, pairing, checking and decoding them."""

import io
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import numpy as np
from PIL import Image

from scenemem.io.text import blaming
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError, SceneMemoryError

FrameNumber = tuple[Decimal, ...]

DEPTH_SUFFIXES = (".png", ".pgm", ".tif", ".tiff", ".npy")
COLOR_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
_END_MARKS = (b"IEND\xaeB`\x82", b"\xff\xd9")  # PNG, JPEG
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


class Packed(ABC):
    """An image within a bag, a zip or a video. Its `str` says where."""

    __slots__ = ()

    @abstractmethod
    def pixels(self) -> Array: ...

    def check(self) -> None:  # noqa: B027 (most are checked as they are listed)
        """Refuse it if it is missing or truncated."""


Picture = Path | Packed


@contextmanager
def damage(advice: str = "") -> Iterator[None]:
    """Around other libraries' decoders, which raise all manner of errors on damaged files."""
    try:
        yield
    except (FileNotFoundError, PermissionError, SceneMemoryError):
        raise
    except Exception as error:
        raise InputError(f"truncated or damaged ({str(error) or type(error).__name__}){advice}") from None


def frame_number(name: str) -> FrameNumber:
    return tuple(map(Decimal, _NUMBER.findall(name)))


def numbered(folder: Path, suffixes: Collection[str], pattern: str = "*") -> dict[FrameNumber, Path]:
    """A folder's files by the numbers in their names, in rising order: 9 comes before 10."""
    files: dict[FrameNumber, Path] = {}
    for path in sorted(folder.glob(pattern)):
        number = frame_number(path.stem)
        if number and path.suffix.lower() in suffixes and not path.name.startswith("."):
            if number in files:
                raise InputError(f"{files[number]} and {path.name} have the same frame number")
            files[number] = path
    return dict(sorted(files.items()))


def color_images(folder: Path) -> dict[FrameNumber, Path]:
    """The images in a recording's colour folder, under any of its usual names."""
    for name in ("color", "rgb", "image"):
        if (folder / name).is_dir():
            return numbered(folder / name, COLOR_SUFFIXES)
    return {}


def require_same_frames(*kinds: Mapping[FrameNumber, Path]) -> None:
    """Every frame must have a file of each kind that the recording has at all."""
    everything = {number: path for files in kinds for number, path in files.items()}
    for files in filter(None, kinds):
        if absent := everything.keys() - files.keys():
            partner, sibling = everything[min(absent)], next(iter(files.values()))
            digits = iter(_NUMBER.findall(partner.stem))
            stem = _NUMBER.sub(lambda found, digits=digits: next(digits, found[0]), sibling.stem)  # type: ignore[misc]
            raise InputError(f"{sibling.with_stem(stem)} is missing: it belongs with {partner}")


def require_whole(path: Picture) -> None:
    """Refuse a missing or truncated image. One that ends as its format should need not be decoded."""
    if isinstance(path, Packed):
        path.check()
        return
    with blaming(path), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 8))
        if file.read().endswith(_END_MARKS):
            return
    read_pixels(path)


def read_pixels(path: Picture, mode: str | None = None) -> Array:
    with blaming(path):
        if isinstance(path, Packed):
            return path.pixels()
        with damage():
            if path.suffix.lower() == ".npy":
                return np.load(path, allow_pickle=False)
            return decode(path.read_bytes(), mode)


def decode(data: bytes, mode: str | None = None) -> Array:
    with damage(), Image.open(io.BytesIO(data)) as image:
        return np.asarray(image if mode in (None, image.mode) else image.convert(mode))


def read_depth(path: Picture) -> Array:
    depth = read_pixels(path)
    if depth.dtype == np.uint8:
        raise InputError(f"{path} has 8 bits a channel, so it is a picture of depth; depth needs 16 bits")
    # Pillow widens 16-bit PGM; narrowed again, its saturated pixels count as no reading.
    return depth.astype(np.uint16) if str(path).lower().endswith(".pgm") else depth
