"""A scene that format version 1 wrote opens whole in this release. Never write that file again."""

import gzip
from pathlib import Path

import pytest

import scenemem as sm
from tests.boxworld import CARD, MUG, TABLE, categories, one, story, triples, walk

VERSION_1 = Path(__file__).with_name("stored_v1.json.gz")  # `boxworld.eventful()`, exported


def test_version_1_opens_whole_and_goes_on(engine, tmp_path):
    (tmp_path / "v1.json").write_bytes(gzip.decompress(VERSION_1.read_bytes()))
    with sm.SceneMemory(**engine) as memory:
        sm.import_graph(memory, tmp_path / "v1.json")
    with sm.SceneMemory(**engine) as memory:
        assert (categories(memory), categories(memory, "gone")) == (
            ["credit card", "dining table", "mug"],
            ["stool"],
        )
        assert ("mug", "standing_on", "dining table") in triples(memory)
        assert story(memory, "mug") == ["relabelled", "moved"]
        mug, table = one(memory, "mug"), one(memory, "dining table")
        assert memory.points(mug).mean(axis=0) == pytest.approx((-0.4, 0.2, 0.81), abs=0.04)
        assert (table.observations, table.first_seen, table.last_seen, table.seen_from is None) == (
            12,
            0,
            11,
            False,
        )
        assert memory.maps().heights.values.size > 0

        walk(memory, [TABLE, MUG.at(-0.4, 0.2), CARD])
        assert (one(memory, "mug").id, one(memory, "mug").observations) == (mug.id, mug.observations + 4)
