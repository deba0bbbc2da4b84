"""Frames written as ROS and the phone apps write them, from those formats' own descriptions."""

import io
import json
import struct
import zipfile

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
OPTICAL = np.array([[0.0, 0, 1, 0.1], [-1, 0, 0, 0], [0, -1, 0, 0.5], [0, 0, 0, 1]])  # in base_link
ODOM = np.array([[0.0, -1, 0, 2], [1, 0, 0, -1], [0, 0, 1, 0], [0, 0, 0, 1]])  # in map
START = 1_700_000_000


def encoded(pixels, format, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def millimetres(frame):
    return np.round(frame.depth * 1000).astype(np.uint16)


def quaternion(pose):
    return Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()


def on_its_side(frame):
    """Depth, colour, camera and pose as a phone held upright stores them: the image's left is up."""
    (fx, _, cx), (_, fy, cy), _ = frame.color_intrinsics
    pose = frame.pose.copy()
    pose[:, 0], pose[:, 1] = frame.pose[:, 1], -frame.pose[:, 0]
    camera = (fy, fx, cy, frame.color.shape[1] - 1 - cx)
    return np.rot90(millimetres(frame)), np.rot90(frame.color), camera, pose


def write_stray(folder, frames, *, per_frame_camera=True):
    av = pytest.importorskip("av")
    for name in ("depth", "confidence"):
        (folder / name).mkdir(parents=True)
    lines = ["timestamp, frame, x, y, z, qx, qy, qz, qw"]
    lines[0] += ", fx, fy, cx, cy, distortion_center_x, distortion_center_y" * per_frame_camera
    with av.open(str(folder / "rgb.mp4"), "w") as video:
        options = {"preset": "ultrafast", "x265-params": "log-level=none:keyint=4:pools=none:crf=14"}
        stream = video.add_stream("libx265", 60, options=options)
        stream.cctx.width, stream.cctx.height = frames[0].color.shape[:2]
        for number, frame in enumerate(frames):
            depth, color, camera, pose = on_its_side(frame)
            Image.fromarray(np.where(depth, depth, 700)).save(
                folder / f"depth/{number:06}.png", compress_level=1
            )
            Image.fromarray(2 * (depth > 0).astype(np.uint8)).save(folder / f"confidence/{number:06}.png")
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(color), "rgb24")))
            words = [5000 + frame.timestamp, f"{number:06}", *(Y_UP @ pose)[:3, 3], *quaternion(Y_UP @ pose)]
            lines.append(", ".join(map(str, words + [*camera, "", ""] * per_frame_camera)))
        video.mux(stream.encode())
    (folder / "odometry.csv").write_text("\n".join(lines) + "\n")
    (folder / "camera_matrix.csv").write_text("{0}, 0.0, {2}\n0.0, {1}, {3}\n0.0, 0.0, 1.0".format(*camera))
    return folder


def write_record3d(path, frames, **metadata):
    lzfse = pytest.importorskip("lzfse")
    poses = [Y_UP @ frame.pose @ np.diag([1, -1, -1, 1]) for frame in frames]
    (h, w, _), (dh, dw) = frames[0].color.shape, frames[0].depth.shape
    stated = {
        "w": w,
        "h": h,
        "dw": dw,
        "dh": dh,
        "fps": 60,
        "initPose": [0, 0, 0, 1, 0, 0, 0],
        "K": frames[0].color_intrinsics.T.ravel().tolist(),
        "poses": [[*quaternion(pose), *pose[:3, 3]] for pose in poses],
        "frameTimestamps": [frame.timestamp for frame in frames],
        "perFrameIntrinsicCoeffs": [f.color_intrinsics.flat[[0, 4, 2, 5]].tolist() for f in frames],
    }
    with zipfile.ZipFile(path, "w") as scan:
        scan.writestr("metadata", json.dumps({k: v for k, v in (stated | metadata).items() if v is not None}))
        for number, frame in enumerate(frames):
            depth = np.where(frame.depth > 0, frame.depth, np.float32("nan"))
            scan.writestr(f"rgbd/{number}.depth", lzfse.compress(depth.tobytes()))
            scan.writestr(f"rgbd/{number}.conf", lzfse.compress(b"\x02" * depth.size))
            scan.writestr(f"rgbd/{number}.jpg", encoded(frame.color, "JPEG", quality=90))
    return path


class Recorder:
    """`kind` is ros1, sqlite3 or mcap."""

    def __init__(self, path, kind):
        pytest.importorskip("rosbags")
        from rosbags import rosbag1, rosbag2, typesys

        self.ros1, self.connections, self.queue = kind == "ros1", {}, []
        self.store = typesys.get_typestore(typesys.Stores["ROS1_NOETIC" if self.ros1 else "ROS2_HUMBLE"])
        if self.ros1:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(typesys.get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
            self.writer = rosbag1.Writer(path)
        else:
            self.writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[kind.upper()])

    def new(self, name, *fields):
        return self.store.types[name.replace("/", "/msg/")](*fields)

    def header(self, time, frame):
        stamp = self.new("builtin_interfaces/Time", *divmod(round(time * 1e9) + START * 10**9, 10**9))
        return self.new("std_msgs/Header", *[0] * self.ros1, stamp, frame)

    def put(self, topic, time, message):
        """On a coarse clock, and later than it was stamped."""
        self.queue.append(((START + int(time) + 1) * 10**9, topic, message))

    def transform(self, time, parent, child, pose, topic="/tf"):
        shift = self.new("geometry_msgs/Vector3", *pose[:3, 3])
        moved = self.new(
            "geometry_msgs/Transform", shift, self.new("geometry_msgs/Quaternion", *quaternion(pose))
        )
        stamped = self.new("geometry_msgs/TransformStamped", self.header(time, parent), child, moved)
        self.put(topic, time, self.new("tf2_msgs/TFMessage", [stamped]))

    def image(self, topic, time, frame, pixels, encoding):
        """With padded rows."""
        rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, 4)))
        fields = (
            *pixels.shape[:2],
            encoding,
            int(pixels.dtype.byteorder == ">"),
            rows.shape[1],
            rows.ravel(),
        )
        self.put(topic, time, self.new("sensor_msgs/Image", self.header(time, frame), *fields))

    def compressed(self, topic, time, frame, data, format):
        fields = (self.header(time, frame), format, np.frombuffer(data, np.uint8))
        self.put(topic, time, self.new("sensor_msgs/CompressedImage", *fields))

    def info(self, topic, frame, camera, shape):
        matrices = (np.zeros(5), camera.ravel(), np.eye(3).ravel(), np.c_[camera, np.zeros(3)].ravel())
        whole = self.new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        fields = (self.header(0, frame), *shape[:2], "plumb_bob", *matrices, 0, 0, whole)
        self.put(topic, 0, self.new("sensor_msgs/CameraInfo", *fields))

    def save(self):
        serialize = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        with self.writer as writer:
            for received, topic, message in sorted(self.queue, key=lambda each: each[0]):
                if topic not in self.connections:
                    self.connections[topic] = writer.add_connection(
                        topic, message.__msgtype__, typestore=self.store
                    )
                writer.write(self.connections[topic], received, serialize(message, message.__msgtype__))
        return self.writer.path


def recorded(path, frames, kind="mcap", depth="16UC1", *, packed=False, tf=True):
    """A recorder that holds the frames. No transform has an image's stamp, so each must be interpolated."""
    bag, first = Recorder(path, kind), frames[0]
    bag.transform(0, "base_link", "depth_optical", OPTICAL, "/tf_static")
    bag.transform(0, "depth_optical", "color_optical", np.linalg.inv(first.depth_to_color), "/tf_static")
    bag.info("/camera/depth/camera_info", "depth_optical", first.intrinsics, first.depth.shape)
    bag.info("/camera/color/camera_info", "color_optical", first.color_intrinsics, first.color.shape)
    for frame in frames:
        time = frame.timestamp
        for delay in (-0.03, 0.06) if tf else ():
            base = np.linalg.inv(ODOM) @ frame.pose @ np.linalg.inv(OPTICAL)
            base[:3, :3] = base[:3, :3] @ Rotation.from_euler("z", delay).as_matrix()
            base[0, 3] += delay
            bag.transform(time + delay, "odom", "base_link", base)
            bag.transform(time + delay, "/map", "odom", ODOM)
        _images(bag, frame, depth, packed)
    return bag


def _images(bag, frame, depth, packed):
    at_depth, at_color = (frame.timestamp, "depth_optical"), (frame.timestamp + 0.01, "color_optical")
    if not packed:
        pixels = millimetres(frame).astype(">u2" if bag.ros1 else "<u2") if depth == "16UC1" else frame.depth
        bag.image("/camera/depth/image_rect_raw", *at_depth, pixels, depth)
        bag.image("/camera/color/image_raw", *at_color, frame.color[:, :, ::-1], "bgr8")
        return
    a, b, values = 10100.0, -1009.0, millimetres(frame)  # the transport's defaults: 10 m, quantisation 100
    if depth == "32FC1":
        values = np.where(values, a / np.maximum(frame.depth, 0.2) + b, 0).round().astype(np.uint16)
    data = struct.pack("<iff", 0, a, b) + encoded(values, "PNG", compress_level=1)
    bag.compressed(
        "/camera/depth/image_raw/compressedDepth", *at_depth, data, f"{depth}; compressedDepth png"
    )
    data = encoded(frame.color, "JPEG", quality=90)
    bag.compressed("/camera/color/image_raw/compressed", *at_color, data, "rgb8; jpeg compressed bgr8")
