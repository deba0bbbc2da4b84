"""The YAML and PGM pair that ROS's map server loads."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from scenemem.io.files import replacing
from scenemem.model.errors import InputError
from scenemem.spatial.grid import FREE, OCCUPIED, UNKNOWN, Grid

# The greys and thresholds of ROS's own map saver.
FREE_GREY, OCCUPIED_GREY, UNKNOWN_GREY = 254, 0, 205
THRESHOLDS = "occupied_thresh: 0.65\nfree_thresh: 0.196\n"


def write(grid: Grid, path: Path) -> list[Path]:
    """`path` is either file of the pair. Neither is replaced until both are written."""
    if (grid.values == UNKNOWN).all():
        raise InputError("the scene has no map: that is made from depth frames")
    image = path.with_suffix(".pgm")
    description = path.with_suffix(".yaml") if path.suffix.lower() == ".pgm" else path
    greys = np.select(
        [grid.values == FREE, grid.values == OCCUPIED], [FREE_GREY, OCCUPIED_GREY], UNKNOWN_GREY
    )
    x, y = grid.origin
    with replacing(description) as text, replacing(image) as pixels:
        Image.fromarray(greys[::-1].astype(np.uint8)).save(pixels)  # an image's first row is its top
        text.write_text(
            f"image: {json.dumps(image.name, ensure_ascii=False)}\nmode: trinary\n"
            f"resolution: {grid.resolution}\norigin: [{x:.4f}, {y:.4f}, 0.0]\nnegate: 0\n{THRESHOLDS}",
            encoding="utf-8",
        )
    return [description, image]
