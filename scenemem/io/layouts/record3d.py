"""Record3D's .r3d file, or the folder that it unzips to: `metadata`, and `rgbd/N.jpg`, `.depth`, `.conf`."""

import math
import struct
import weakref
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from scenemem.io import phones
from scenemem.io.images import Packed, damage, decode
from scenemem.io.listing import Listing, camera_matrix
from scenemem.io.poses import require_pose_count, to_pose
from scenemem.io.text import blaming
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError, require
from scenemem.model.frame import unix_seconds

NAME = "Record3D"
SIGN = "an .r3d file, or metadata and rgbd/"

MAX_UNPACKED_BYTES = 128 << 30  # an hour at 60 Hz takes about 70 GB
MAX_MEMBER_BYTES = 128 << 20  # that hour's metadata takes about 50 MB
OLD_DEPTH_SHAPES = ((256, 192), (192, 256))  # the LiDAR's; early files omit it
_FROM_OPENGL = np.diag([1.0, -1.0, -1.0, 1.0])

Side = Annotated[int, msgspec.Meta(gt=0, le=8192)]
Pose = tuple[float, float, float, float, float, float, float]  # qx qy qz qw x y z
IDENTITY: Pose = (0, 0, 0, 1, 0, 0, 0)
IDENTITY_TOLERANCE = 1e-4  # float32's rounding; no hand holds a phone as level as this


class _Metadata(msgspec.Struct):
    w: Side
    h: Side
    K: Annotated[list[float], msgspec.Meta(min_length=9, max_length=9)]  # column by column
    poses: list[Pose]
    initPose: Pose = IDENTITY
    fps: Annotated[float, msgspec.Meta(gt=0)] = 60.0
    dw: Side | None = None
    dh: Side | None = None
    frameTimestamps: list[float] = []
    perFrameIntrinsicCoeffs: list[tuple[float, float, float, float]] = []


class _Scan:
    """The files of a zip or a folder. Nothing is extracted."""

    def __init__(self, path: Path) -> None:
        self.path, self._zip = path, None
        with blaming(path), damage():
            if path.is_dir():
                files = [path / "metadata", *(path / "rgbd").iterdir()]
                self.sizes = {file.relative_to(path).as_posix(): file.stat().st_size for file in files}
            else:
                self._zip = zipfile.ZipFile(path)
                weakref.finalize(self, self._zip.close)
                self.sizes = {member.filename: member.file_size for member in self._zip.infolist()}
        total, largest = sum(self.sizes.values()), max(self.sizes.values(), default=0)
        if total > MAX_UNPACKED_BYTES or largest > MAX_MEMBER_BYTES:
            raise InputError(
                f"{path} unpacks to {total:,} bytes, {largest:,} of them in one file; "
                f"the limits are {MAX_UNPACKED_BYTES:,} and {MAX_MEMBER_BYTES:,}"
            )

    def read(self, name: str) -> bytes:
        if name not in self.sizes:
            raise FileNotFoundError(name)
        with damage(), (self.path / name).open("rb") if self._zip is None else self._zip.open(name) as file:
            return file.read(self.sizes[name] + 1)  # no more, whatever the member would inflate to


@dataclass(frozen=True, slots=True)
class _Member(Packed):
    scan: _Scan
    name: str
    shape: tuple[int, int]

    def __str__(self) -> str:
        return str(self.scan.path / self.name)

    def check(self) -> None:
        with blaming(self):
            self.scan.read(self.name)

    def pixels(self) -> Array:
        data = self.scan.read(self.name)
        if self.name.endswith(".jpg"):
            return decode(data, "RGB")
        lzfse, kind = require("lzfse", "phone"), np.dtype("<f4" if self.name.endswith(".depth") else "u1")
        with damage():
            if _unpacked_size(data) != math.prod(self.shape) * kind.itemsize:
                raise InputError(f"it does not unpack to a {self.shape[1]}x{self.shape[0]} image")
            return np.frombuffer(lzfse.decompress(data), kind).reshape(self.shape)


def matches(path: Path) -> bool:
    return path.suffix.lower() == ".r3d" if path.is_file() else (path / "rgbd").is_dir()


def read(path: Path) -> Listing:
    scan = _Scan(path)
    with blaming(path / "metadata"):
        metadata = msgspec.json.decode(
            scan.read("metadata").decode("utf-8-sig"), type=_Metadata, strict=False
        )
        count = len(metadata.poses)
        times = metadata.frameTimestamps or [number / metadata.fps for number in range(count)]
        cameras: list[Any] = metadata.perFrameIntrinsicCoeffs or [np.reshape(metadata.K, (3, 3)).T] * count
        if not len(times) == len(cameras) == count:
            raise InputError(f"it has {count} poses, {len(times)} timestamps and {len(cameras)} cameras")
        times = [unix_seconds("a timestamp", time) for time in times]
    depths = [
        name for name in scan.sizes if name.startswith("rgbd/") and name[5:].removesuffix(".depth").isdigit()
    ]
    require_pose_count(path / "metadata", count, len(depths))
    shape = _depth_shape(scan, metadata)
    has_confidence = any(name.endswith(".conf") for name in scan.sizes)
    origin, shots = _origin(path, metadata), []
    for number, numbers in enumerate(metadata.poses):
        pose = _matrix(numbers, f"{path}, pose {number}")
        if pose is not None and origin is not None:
            pose = origin @ pose
        depth, confidence, color = (
            _Member(scan, f"rgbd/{number}.{end}", shape) for end in ("depth", "conf", "jpg")
        )
        shots.append(
            phones.Shot(
                times[number],
                None if pose is None else pose @ _FROM_OPENGL,
                camera_matrix("camera", cameras[number]),
                depth,
                confidence if has_confidence else None,
                color,
            )
        )
    listing = phones.listing(shots, (metadata.h, metadata.w), 1.0)
    return replace(listing, conventions=replace(listing.conventions, up=None)) if origin is None else listing


def _origin(path: Path, metadata: _Metadata) -> Array | None:
    """From the poses' world to ARKit's, where y is up. Older versions count from the first frame, and
    the oldest do not say how the phone was held for it."""
    if not metadata.poses or not _is_identity(metadata.poses[0]):
        return np.eye(4)
    if all(map(_is_identity, metadata.poses)):
        raise InputError(f"{path} has no camera poses: the Face ID camera gives none, so scan with the LiDAR")
    return None if _is_identity(metadata.initPose) else _matrix(metadata.initPose, f"{path}, initPose")


def _is_identity(pose: Pose) -> bool:
    return np.allclose(np.abs(pose), IDENTITY, atol=IDENTITY_TOLERANCE)


def _matrix(pose: Pose, where: str) -> Array | None:
    return to_pose([*pose[4:], *pose[:4]], where)


def _depth_shape(scan: _Scan, metadata: _Metadata) -> tuple[int, int]:
    if metadata.dh and metadata.dw:
        return metadata.dh, metadata.dw
    with blaming(scan.path / "rgbd/0.depth"), damage():
        pixels = _unpacked_size(scan.read("rgbd/0.depth")) // 4
        for height, width in ((metadata.h, metadata.w), *OLD_DEPTH_SHAPES):
            if height * width == pixels and (height > width) == (metadata.h > metadata.w):
                return height, width
        raise InputError("the metadata lacks its size, dw and dh")


def _unpacked_size(data: bytes) -> int:
    """What the headers of an LZFSE stream's blocks claim, since its decoder takes no limit."""
    size = start = 0
    while (magic := data[start : start + 4]) != b"bvx$":
        raw, payload = struct.unpack_from("<II", data, start + 4)
        if magic == b"bvx2":
            literals, matches, header = struct.unpack_from("<QQI", data, start + 8)
            start += max(header, 1) + (literals >> 20) % (1 << 20) + (matches >> 40) % (1 << 20)
        elif magic in (b"bvx-", b"bvxn"):
            start += 8 + raw if magic == b"bvx-" else 12 + payload
        else:
            raise ValueError("not LZFSE")
        size += raw
    return size
