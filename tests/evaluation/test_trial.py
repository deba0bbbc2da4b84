import pytest

from scenemem import SceneMemory
from scenemem.evaluation.errors import mistakes
from scenemem.evaluation.fusion import RoomResult
from scenemem.evaluation.trial import Conditions, Trial
from scenemem.sim.generate import generate_room

pytest.importorskip("open3d", reason="needs the sim extra")

QUICK = {"frames": 36, "width": 320, "height": 240}


def test_spoiling_the_memory_shows_in_the_score_and_the_mistakes():
    with SceneMemory(":memory:") as memory:
        with Trial(generate_room("bedroom"), Conditions(**QUICK), memory=memory) as trial:
            good = trial.tour()
        assert good.matching.counts.true >= 10
        assert good.matching.counts.f1 >= 0.9
        memory.update(good.matching.ids["bed 1"], "sofa")
        spoilt = trial.outcome()
    assert spoilt.matching.counts.missed == good.matching.counts.missed + 1
    assert spoilt.matching.counts.false == good.matching.counts.false + 1
    assert spoilt.edges.counts.f1 < good.edges.counts.f1
    listed = mistakes(RoomResult((spoilt,), ((),)))
    assert any(m.kind == "false object" and m.what.startswith("sofa #") for m in listed)
    assert ("missed edge", "bed 1 supported_by floor") in [(m.kind, m.what) for m in listed]


@pytest.mark.parametrize(("fps", "fresh"), [(None, 60), (0.5, 60), (1, 60), (30, 2)])
def test_one_frame_a_second_counts(fps, fresh):
    assert sum(map(Conditions(fps=fps).is_fresh, range(60))) == fresh
