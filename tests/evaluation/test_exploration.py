import numpy as np
import pytest

pytest.importorskip("open3d")
pytest.importorskip("gymnasium")

from scenemem.evaluation.exploration import Judge, evaluate_room, figures, ratio
from scenemem.sim.thor_metadata import load_room
from tests.exploration.rooms import room_of, thing, two_rooms


def test_recall_is_of_all_that_could_be_seen_and_not_of_what_was():
    buried = thing("key chain", 2.6, 1.0, (0.04, 0.04, 0.04), 1.0)  # in the wall
    judge = Judge(two_rooms().with_things(buried), steps=1, curve=True)
    start = min(judge.starts(None, 0), key=lambda pose: pose.x + pose.y)
    result = judge.run("random", start, 0)
    assert result.nodes.true == 3
    assert "mug" in result.missed
    assert len(result.found) == 2 and result.found[-1] == result.nodes.right


def test_the_expert_finds_everything():
    report = figures(evaluate_room(Judge(two_rooms()), ["expert"], 2, 0)["expert"])
    assert (report["node_recall"], report["node_precision"], report["node_recall_ci"]) == (1, 1, [1, 1])
    assert report["edge_recall"] > 0.5


def test_the_expert_tilts_for_what_its_usual_views_cannot_show():
    lamp = thing("smoke detector", 1.0, 1.0, (0.2, 0.2, 0.05), 2.3)
    judge = Judge(room_of(lamp, size=(2.0, 2.0)))
    assert judge.run("expert", judge.starts(1, 0)[0], 0).nodes.recall == 1


def test_the_expert_looks_again_when_a_glimpse_made_no_object():
    judge = Judge(two_rooms(), noise="standard")
    assert figures(evaluate_room(judge, ["expert"], 2, 0)["expert"])["node_recall"] == 1


def test_an_empty_room_has_no_shares():
    report = figures(evaluate_room(Judge(room_of(size=(1.5, 1.5))), ["expert"], 1, 0)["expert"])
    assert (report["node_recall"], report["path_length"], report["path_length_ci"]) == (None, 0, None)


def test_the_interval_is_about_two_standard_errors():
    values = np.random.default_rng(0).normal(5, 1, 400)
    mean, (low, high) = ratio(values, np.ones(400))
    assert low < mean < high
    assert high - low == pytest.approx(2 * 1.96 / 20, rel=0.15)


def test_exact_frames_are_not_refused_in_a_kitchen_that_fools_the_check_of_frames(data_dir):
    judge = Judge(load_room(data_dir / "ithor/events/FloorPlan16.json.gz"), steps=20)
    assert judge.run("frontier", judge.starts(None, 0)[1], 1).steps == 20
