"""What two boxes say of each other. Boxes are (..., 4): x1, y1, x2, y2 as shares of the image."""

import torch
from torch import Tensor

MASK_SIZE = 27
MEASURES = 35
THINNEST = 1e-3  # share of the image, so that a box of one pixel has a logarithm


def union(subjects: Tensor, objects: Tensor) -> Tensor:
    return torch.cat(
        [subjects[..., :2].minimum(objects[..., :2]), subjects[..., 2:].maximum(objects[..., 2:])], -1
    )


def pair_masks(subjects: Tensor, objects: Tensor) -> Tensor:
    """(..., 2, 27, 27) over the union box: the share of each cell that each box covers, less a half."""
    whole = union(subjects, objects)[..., None, :]
    both = torch.stack([subjects, objects], -2)
    low, high = ((corner - whole[..., :2]) / _size(whole) * MASK_SIZE for corner in both.split(2, -1))
    cells = torch.arange(MASK_SIZE, device=subjects.device)
    across, down = (high[..., None].minimum(cells + 1) - low[..., None].maximum(cells)).clamp(0).unbind(-2)
    return down[..., :, None] * across[..., None, :] - 0.5


def pair_measures(subjects: Tensor, objects: Tensor) -> Tensor:
    """(..., 35): places, sizes, offsets and overlaps, each of about unit spread."""
    first, second, whole = _size(subjects), _size(objects), _size(union(subjects, objects))
    shared = subjects[..., 2:].minimum(objects[..., 2:]) - subjects[..., :2].maximum(objects[..., :2])
    sides = subjects - objects
    offset = (sides[..., :2] + sides[..., 2:]) / 2
    overlap, area, other = (size.prod(-1, keepdim=True) for size in (shared.clamp(0), first, second))
    measures = [
        4 * subjects - 2,
        4 * objects - 2,
        first.log() + 2,
        second.log() + 2,
        (first / second).log(),
        (offset / first).asinh(),
        (offset / second).asinh(),
        2 * sides / torch.cat([whole, whole], -1),
        (shared / first).asinh(),
        (shared / second).asinh(),
        (20 * shared).asinh(),
        2 * offset / offset.norm(dim=-1, keepdim=True).clamp(THINNEST),
        (offset / whole).abs() * 4 - 1,
        3 * overlap / area - 1,
        3 * overlap / other - 1,
        6 * overlap / (area + other - overlap) - 1,
    ]
    return torch.cat(measures, -1)


def _size(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(THINNEST)
