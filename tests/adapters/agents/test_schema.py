import re
from pathlib import Path

import scenemem as sm
from scenemem.fusion.public import RESERVED_KEYS
from scenemem.store import schema
from scenemem.store.layout import NODE_LABELS, RELATIONSHIP_TYPES


def test_it_names_all_that_the_library_can_write():
    text = sm.SceneMemory(":memory:").schema
    assert set(re.findall(r"\w+", text)) >= {*NODE_LABELS, *RELATIONSHIP_TYPES, *RESERVED_KEYS}


def test_each_label_has_the_properties_that_were_written(watched):
    rows = watched.query("MATCH (n:SceneMem {scene: $scene}) RETURN labels(n) AS labels, keys(n) AS keys")
    labels = set()
    for row in rows:
        (label,) = set(row["labels"]) - {"SceneMem"}
        labels.add(label)
        assert set(row["keys"]) <= schema.NODES[label][1].keys(), label
    assert labels >= {"Object", "Gone", "Structure", "Event", "Keyframe"}
    edges = watched.query("MATCH (:SceneMem {scene: $scene})-[r]->() RETURN keys(r) AS keys")
    assert {key for edge in edges for key in edge["keys"]} == schema.EDGE_PROPERTIES.keys()


def test_it_names_this_scenes_categories_and_properties(home):
    assert '"flux capacitor"' in home.schema
    assert '["colour", "note"]' in home.schema


def test_the_page_names_every_label_and_property():
    page = (Path(__file__).parents[3] / "docs/graph.md").read_text(encoding="utf-8")
    names = {name for label, (_, properties) in schema.NODES.items() for name in (label, *properties)}
    assert names <= set(re.findall(r"\w+", page))
