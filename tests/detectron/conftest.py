"""These tests need Detectron2, from conda-forge. Where .ci/run provides it, a skip is a failure."""

import os

import pytest

FURNITURE = ["sofa", "arm chair"]


def _required(report):
    if report.skipped and os.environ.get("SCENEMEM_REQUIRE_DETECTRON2") == "1":
        report.outcome, report.longrepr = "failed", f"may not be skipped here: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _required((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _required((yield))


@pytest.fixture(scope="session")
def room():
    from scenemem.sim.generate import generate_room

    return generate_room("living room", 1)


@pytest.fixture(scope="session")
def data(room, tmp_path_factory):
    """`train` and `unseen`: different views of one room."""
    from scenemem.io.coco import write_coco
    from scenemem.sim.raycast_env import RaycastEnvironment
    from scenemem.sim.survey import survey

    root, environment = tmp_path_factory.mktemp("coco"), RaycastEnvironment(room, 128, 96, 60)
    for seed, (name, frames) in enumerate([("train", 160), ("unseen", 40)]):
        write_coco(root / name, survey(environment, frames, seed=seed), categories=FURNITURE, min_pixels=100)
    return root


@pytest.fixture(scope="session")
def trained(data, tmp_path_factory):
    from scenemem.learning.segmenter import SegmenterTraining, train_segmenter

    folder = tmp_path_factory.mktemp("model")
    train_segmenter(data / "train", folder, SegmenterTraining(model="small", steps=200), device="cpu")
    return folder
