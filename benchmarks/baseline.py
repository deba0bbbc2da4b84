"""The paper's fusion as a plain NumPy and Open3D script: what scenemem is timed against.

Each mask is back-projected and thinned to voxels, aligned with the node whose box holds most of its points,
and then added, or merged with a weighted class vote. There are no relations and there is no database.
"""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import open3d as o3d

VOXEL = 0.02  # metres
ALIGNED_SHARE = 0.5  # of a detection's points, inside a node's box


@dataclass
class Node:
    """One object: a vote and a point cloud for each class it was seen as, and the winning cloud's box."""

    votes: Counter = field(default_factory=Counter)
    clouds: dict[str, o3d.geometry.PointCloud] = field(default_factory=dict)
    low: np.ndarray | None = None
    high: np.ndarray | None = None

    @property
    def category(self) -> str:
        return self.votes.most_common(1)[0][0]

    def merge(self, cloud: o3d.geometry.PointCloud, label: str, score: float) -> None:
        self.votes[label] += score * len(cloud.points)
        if label in self.clouds:
            cloud = (self.clouds[label] + cloud).voxel_down_sample(VOXEL)
        self.clouds[label] = cloud
        winner = self.clouds[self.category]
        self.low, self.high = winner.get_min_bound() - VOXEL, winner.get_max_bound() + VOXEL

    def share_inside(self, points: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
        """`low` and `high` bound the points, which spares the test for nodes elsewhere in the room."""
        if (low > self.high).any() or (high < self.low).any():
            return 0.0
        return ((points >= self.low) & (points <= self.high)).all(axis=1).mean()


class Baseline:
    def __init__(self) -> None:
        self.nodes: list[Node] = []

    def observe(self, frame, detections) -> None:
        clouds = [back_project(frame, mask) for mask in detections.masks] if len(detections) else []
        aligned = self.align(clouds)
        for index, cloud in enumerate(clouds):
            if cloud.is_empty():
                continue
            if index not in aligned:
                aligned[index] = Node()
                self.nodes.append(aligned[index])
            aligned[index].merge(cloud, detections.categories[index], detections.scores[index])

    def align(self, clouds: list[o3d.geometry.PointCloud]) -> dict[int, Node]:
        """A detection and a node are aligned when each is the other's best."""
        if not self.nodes:
            return {}
        shares = np.zeros((len(clouds), len(self.nodes)))
        for row, cloud in zip(shares, clouds, strict=True):
            points, low, high = np.asarray(cloud.points), cloud.get_min_bound(), cloud.get_max_bound()
            if len(points):
                row[:] = [node.share_inside(points, low, high) for node in self.nodes]
        return {
            index: self.nodes[best]
            for index, best in enumerate(shares.argmax(axis=1).tolist())
            if shares[index, best] > ALIGNED_SHARE and shares[:, best].argmax() == index
        }


def back_project(frame, mask: np.ndarray) -> o3d.geometry.PointCloud:
    rows, columns = np.nonzero(mask & (frame.depth > 0))
    z = frame.depth[rows, columns]
    (fx, _, cx), (_, fy, cy), _ = frame.intrinsics
    camera = np.stack([(columns - cx) * z / fx, (rows - cy) * z / fy, z], axis=1)
    world = camera @ frame.pose[:3, :3].T + frame.pose[:3, 3]
    return o3d.geometry.PointCloud(o3d.utility.Vector3dVector(world)).voxel_down_sample(VOXEL)
