"""The frames of a video file, by number."""

import threading
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scenemem.io.images import Packed, damage
from scenemem.io.text import blaming
from scenemem.model.arrays import Array
from scenemem.model.errors import require

READ_AHEAD = 60  # frames; further than this, seeking to a key frame is quicker than decoding on


class Video:
    def __init__(self, path: Path) -> None:
        av = require("av", "phone")
        self.path = path
        with blaming(path), damage():
            path.stat()
            self._container = av.open(str(path.absolute()), format="mp4")
            weakref.finalize(self, self._container.close)
            self._stream = self._container.streams.video[0]
            self.shape = self._stream.cctx.height, self._stream.cctx.width
            packets = (each for each in self._container.demux(self._stream) if each.pts is not None)
            self._frames = sorted((each.pts, each.is_discard) for each in packets)
        self._lock = threading.Lock()
        self._cursor: tuple[int, Iterator[Any]] | None = None

    def __len__(self) -> int:
        return len(self._frames)

    def frame(self, number: int) -> "VideoFrame | None":
        """None past the end, and for a frame that the file's edit list hides."""
        return VideoFrame(self, number) if 0 <= number < len(self) and not self._frames[number][1] else None

    def decode(self, number: int) -> Array:
        stamp = self._frames[number][0]
        with self._lock, damage():
            cursor, self._cursor = self._cursor, None
            if cursor is not None and 0 < number - cursor[0] <= READ_AHEAD:
                starts, frames = [None], cursor[1]
            else:  # a frame just before a key frame may depend on the one before that
                starts, frames = [stamp, self._frames[max(number - READ_AHEAD, 0)][0]], iter(())
            for start in starts:
                if start is not None:
                    self._container.seek(start, stream=self._stream)
                    frames = self._container.decode(self._stream)
                found = next((each for each in frames if each.pts >= stamp), None)
                if found is not None and found.pts == stamp:
                    self._cursor = number, frames
                    return found.to_ndarray(format="rgb24")
            raise ValueError("the frame cannot be decoded")


@dataclass(frozen=True, slots=True)
class VideoFrame(Packed):
    video: Video
    number: int

    def __str__(self) -> str:
        return f"{self.video.path}, frame {self.number}"

    def pixels(self) -> Array:
        return self.video.decode(self.number)
