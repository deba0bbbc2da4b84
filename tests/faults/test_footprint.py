"""How much memory a house takes, client and server together."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import scenemem as sm
from scenemem import adapters
from tests.boxworld import Block, K, around, shot
from tests.faults.tour import LONG, server_of

ROOMS = 100
ANGLES = (0, 90, 180, 270)


def build_house(folder):
    """Twenty boxes a room, seen from four sides. Prints objects, and the peak MB of client and server."""
    boxes = [
        Block(f"box {n}", (n % 5 * 0.6 - 1.2, n // 5 * 0.6 - 0.9, 0.1), (0.3, 0.3, 0.2)) for n in range(20)
    ]
    views = [shot(boxes, around(angle, (0, 0, 0), 3.0)) for angle in ANGLES]
    with sm.SceneMemory(folder, check_frames=False) as memory:
        for room in range(ROOMS):
            shift = np.eye(4)
            shift[:2, 3] = 8.2 * (room % 10), 8.2 * (room // 10)
            memory.observe_all(
                (sm.Frame(frame.depth, K, shift @ frame.pose), found) for frame, found in views
            )
        adapters.ask(memory, "What is on the floor?")
        print(len(memory.objects()), peak(psutil.Process()), peak(server_of(memory)))


def peak(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 // 10**6


@pytest.mark.skipif(not LONG or sys.platform != "linux", reason="needs Linux and SCENEMEM_FAULTS=long")
def test_a_house_of_2000_objects_needs_under_a_gigabyte(tmp_path):
    script = "import sys, tests.faults.test_footprint as t; t.build_house(sys.argv[1])"
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[2])
    objects, client, server = map(int, said.split())
    print(f"{objects} objects: client {client} MB, server {server} MB")
    assert objects >= 2000
    assert client + server < 1000
