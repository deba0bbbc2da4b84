"""A bag's tree of coordinate frames."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from scenemem.io.poses import to_pose
from scenemem.io.timeline import pose_at
from scenemem.model.arrays import Array, invert_rigid
from scenemem.model.errors import InputError

LONGEST_GAP = 1.0  # s; localisers may publish map to odom as seldom as this

Lookup = Callable[[float], Array | None]


def seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def frame_name(name: str) -> str:
    return name.lstrip("/")


class Tree:
    def __init__(self) -> None:
        self._parents: defaultdict[str, set[str]] = defaultdict(set)
        self._samples: defaultdict[str, dict[float, tuple[float, ...]]] = defaultdict(dict)
        self._static: dict[str, tuple[float, ...]] = {}

    def add(self, message: Any, *, static: bool) -> None:
        for each in message.transforms:
            child, t, q = frame_name(each.child_frame_id), each.transform.translation, each.transform.rotation
            self._parents[child].add(frame_name(each.header.frame_id))
            numbers = (t.x, t.y, t.z, q.x, q.y, q.z, q.w)
            if static:
                self._static[child] = numbers
            else:
                self._samples[child][seconds(each.header.stamp)] = numbers

    def world_above(self, camera: str) -> str:
        """`map` if the camera hangs from it, and else the top of its tree."""
        chain = self._chain(camera)
        world = "map" if "map" in chain else chain[-1]
        if not any(self._samples.get(frame) for frame in chain[: chain.index(world)]):
            raise InputError(
                f"nothing on /tf moves the camera {camera!r} in {world!r}, so the bag holds no poses. Record "
                "odometry or SLAM too; if the camera stood still, pass world_frame (--world-frame). "
                f"{self._known()}"
            )
        return world

    def lookup(self, target: str, source: str) -> Lookup:
        """From `source` to `target` at a time; None where that is not known."""
        up, down = self._chain(source), self._chain(target)
        if up[-1] != down[-1]:
            raise InputError(f"tf does not join {source!r} to {target!r}. {self._known()}")
        rising = [self._link(frame) for frame in up if frame not in down]
        falling = [self._link(frame) for frame in down if frame not in up]

        def at(time: float) -> Array | None:
            there, back = _joined(rising, time), _joined(falling, time)
            return None if there is None or back is None else invert_rigid(back) @ there

        return at

    def _chain(self, frame: str) -> list[str]:
        chain = [frame]
        while parents := self._parents.get(chain[-1]):
            if len(parents) > 1 or not parents.isdisjoint(chain):
                raise InputError(
                    f"tf is not a tree: {chain[-1]!r} hangs from {' and '.join(sorted(parents))}"
                )
            chain += parents
        return chain

    def _link(self, child: str) -> Lookup:
        where, samples = f"the transform of {child!r}", self._samples.get(child, {})
        if len(distinct := set(samples.values())) <= 1:  # ROS 1 repeats fixed transforms on /tf
            fixed = to_pose(distinct.pop() if distinct else self._static[child], where)
            return lambda _: fixed
        times = np.array(sorted(samples))

        def at(time: float) -> Array | None:
            after = int(np.searchsorted(times, time))
            around = times[max(after - 1, 0) : after + 1]
            return pose_at(around, [to_pose(samples[each], where) for each in around], time, LONGEST_GAP)

        return at

    def _known(self) -> str:
        frames = sorted(set(self._parents).union(*self._parents.values()))
        return f"Its frames are: {', '.join(frames[:40]) or 'none'}"


def _joined(links: list[Lookup], time: float) -> Array | None:
    transform = np.eye(4)
    for link in links:
        if (step := link(time)) is None:
            return None
        transform = step @ transform
    return transform
