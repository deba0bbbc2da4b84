import importlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import scenemem as sm

pytest.importorskip("open3d", reason="the benchmarks need the sim extra")
Baseline = importlib.import_module("benchmarks.baseline").Baseline


def test_the_baseline_adds_aligns_and_votes():
    left, right = masks = np.zeros((2, 120, 160), bool)
    left[40:80, 20:60] = right[40:80, 100:140] = True
    pose = np.eye(4)
    pose[:3, 3] = 1, 2, 3
    frame = sm.Frame(np.full((120, 160), 2.0), [[100, 0, 79.5], [0, 100, 59.5], [0, 0, 1]], pose)
    baseline = Baseline()
    baseline.observe(frame, sm.Detections(masks, ["cup", "book"], [0.5, 0.9]))
    baseline.observe(frame, sm.Detections())
    baseline.observe(frame, sm.Detections(masks[::-1], ["laptop", "mug"], [0.4, 0.9]))

    assert [node.category for node in baseline.nodes] == ["mug", "book"]
    centers = [(node.low + node.high) / 2 for node in baseline.nodes]
    np.testing.assert_allclose(centers, [(0.2, 2, 5), (1.8, 2, 5)], atol=0.02)


def test_the_benchmark_reports_each_contestant_and_leaves_no_files(tmp_path):
    options = ["--rooms=1", "--frames=3", "--warm-up=1", "--no-neo4j", f"--disk={tmp_path}", "--json"]
    command = [sys.executable, "-m", "benchmarks.observe", *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    report = json.loads(done.stdout)
    assert report["frames"] == 3
    assert 7 <= report["masks_a_frame"] <= 14
    assert list(report["results"]) == [
        "baseline",
        "fusion alone",
        "fusion, from raw arrays",
        "observe, folder",
        "observe_all, folder",
    ]
    assert report["results"]["baseline"]["speedup_mean"] == 1
    assert not list(tmp_path.iterdir())
