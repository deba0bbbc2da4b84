"""A ROS 1 bag, a ROS 2 bag or an MCAP file: images, `CameraInfo`, and poses on tf."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scenemem.io.listing import Conventions, Entry, Listing, resized_camera
from scenemem.io.ros import images
from scenemem.io.ros.bag import Bag, BagImage, Place
from scenemem.io.ros.tf import Tree, frame_name, seconds
from scenemem.io.ros.topics import Names, camera_info, image_topics
from scenemem.io.text import blaming
from scenemem.io.timeline import nearest
from scenemem.model.errors import InputError

NAME = "ROS bag"
SIGN = "a .bag, .mcap or .db3 file, or metadata.yaml"

COLOR_DELAY = 0.035  # s; half a period of a 15 Hz camera that runs free of the depth camera
DEPTH_SCALE = 1000.0  # of integer depth, by REP 118
UPRIGHT_FRAMES = ("map", "odom", "world")  # z is up in these, by REP 103 and 105

Stamps = list[tuple[float, Place]]


def matches(path: Path) -> bool:
    return path.suffix in (".bag", ".mcap", ".db3") if path.is_file() else (path / "metadata.yaml").is_file()


def read(path: Path, names: Names) -> Listing:
    with blaming(path):
        bag = Bag(path)
        depth_topic, color_topic = image_topics(bag, names)
        tree, depths, colors = _scan(bag, depth_topic, color_topic)
        first = bag.first(depth_topic)
        camera = frame_name(names.camera_frame or first.header.frame_id)
        world = frame_name(names.world_frame or tree.world_above(camera))
        pose_at, color_times = tree.lookup(world, camera), np.array([time for time, _ in colors])
        entries = []
        for time, place in depths:
            match = nearest(color_times, time, COLOR_DELAY)
            color = None if match is None else BagImage(bag, colors[match][1], images.color_image)
            pose = None if colors and color is None else pose_at(time)
            entries.append(Entry(BagImage(bag, place, images.depth_image), pose, time, color))

        shape = images.depth_image(first).shape
        info = camera_info(bag, depth_topic, "depth_info_topic", names.depth_info_topic)
        upright = world.rpartition("/")[2] in UPRIGHT_FRAMES
        stated = Conventions(_camera(info, depth_topic, shape), DEPTH_SCALE, "z" if upright else None)
        if color_topic is not None:
            time = next((entry.timestamp for entry in entries if entry.pose is not None), depths[0][0])
            stated = _with_color(stated, bag, names, color_topic, first, tree, time)
    return Listing(entries, stated, has_clock=True)


def _scan(bag: Bag, depth_topic: str, color_topic: str | None) -> tuple[Tree, Stamps, Stamps]:
    """One pass: the transforms, and when each image was taken."""
    tree = Tree()
    stamps: dict[str | None, dict[float, Place]] = {depth_topic: {}, color_topic: {}}
    for place, message in bag.messages([*filter(None, stamps), *bag.topics("TFMessage", "tfMessage")]):
        if place.topic in stamps:
            stamps[place.topic].setdefault(seconds(message.header.stamp) or place.received * 1e-9, place)
        else:
            tree.add(message, static=place.topic.endswith("tf_static"))
    return tree, sorted(stamps[depth_topic].items()), sorted(stamps[color_topic].items())


def _camera(info: Any, topic: str, shape: tuple[int, ...]) -> Any:
    """None, so that it is asked for, if the bag holds no calibration."""
    with blaming(topic):
        return None if info is None else images.camera(info, shape, rectified="rect" in topic)


def _with_color(
    stated: Conventions, bag: Bag, names: Names, topic: str, depth: Any, tree: Tree, time: float
) -> Conventions:
    color = bag.first(topic)
    shape, depth_shape = images.color_image(color).shape[:2], images.depth_image(depth).shape
    frames = frame_name(color.header.frame_id), frame_name(depth.header.frame_id)
    if frames[0] == frames[1] and shape == depth_shape:
        own = stated.intrinsics is not None
        info = None if own else camera_info(bag, topic, "color_info_topic", names.color_info_topic)
        return stated if own else replace(stated, intrinsics=_camera(info, topic, shape))
    intrinsics = _camera(camera_info(bag, topic, "color_info_topic", names.color_info_topic), topic, shape)
    if intrinsics is None and frames[0] == frames[1] and stated.intrinsics is not None:
        intrinsics = resized_camera(np.asarray(stated.intrinsics), depth_shape, shape)
    depth_to_color = tree.lookup(*frames)(time)
    if intrinsics is None or depth_to_color is None:
        raise InputError(
            f"{topic} is not registered to depth, and lacks a CameraInfo or a transform: pass "
            "color_info_topic (--color-info-topic), or leave colour out with --color-topic none"
        )
    return replace(stated, color_intrinsics=intrinsics, depth_to_color=depth_to_color)
