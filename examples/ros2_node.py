"""A live ROS 2 node. NOT RUN: it needs ROS 2, a camera and a localiser, and the tests have none.

The depth must be registered to the colour image, as RealSense's `align_depth.enable:=true` gives it.
"""

import rclpy
from message_filters import ApproximateTimeSynchronizer, Subscriber
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from tf2_ros import Buffer, TransformException, TransformListener

import scenemem as sm
from scenemem.io.poses import to_pose
from scenemem.io.ros import images, tf

TOPICS = (
    (Image, "/camera/camera/aligned_depth_to_color/image_raw"),
    (Image, "/camera/camera/color/image_raw"),
    (CameraInfo, "/camera/camera/color/camera_info"),
)


class Mapper(Node):
    def __init__(self, memory):
        super().__init__("scenemem")
        self.memory, self.transforms = memory, Buffer()
        # The listener has a node and a thread of its own, so transforms arrive while a frame is fused.
        self.listener = TransformListener(self.transforms, Node("scenemem_tf"), spin_thread=True)
        inputs = [
            Subscriber(self, kind, topic, qos_profile=qos_profile_sensor_data) for kind, topic in TOPICS
        ]
        self.together = ApproximateTimeSynchronizer(inputs, queue_size=5, slop=0.035)
        self.together.registerCallback(self.observe)

    def observe(self, depth, color, info):
        header, pixels = depth.header, images.depth_image(depth)
        try:
            found = self.transforms.lookup_transform(
                "map", header.frame_id, Time.from_msg(header.stamp), timeout=Duration(seconds=0.2)
            )
        except TransformException as error:
            self.get_logger().warning(f"no pose for this frame: {error}")
            return
        t, q = found.transform.translation, found.transform.rotation
        frame = sm.Frame(
            pixels,
            images.camera(info, pixels.shape, rectified=False),
            to_pose([t.x, t.y, t.z, q.x, q.y, q.z, q.w], "tf"),
            images.color_image(color),
            tf.seconds(header.stamp),
            depth_scale=1 if depth.encoding == "32FC1" else 1000,
        )
        self.memory.observe(frame)


rclpy.init()
with sm.SceneMemory("robot.scenemem", segmenter="facebook/detr-resnet-50") as memory:
    rclpy.spin(Mapper(memory))
