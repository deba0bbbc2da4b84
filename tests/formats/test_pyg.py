import pytest

import scenemem as sm
from scenemem import formats
from tests.boxworld import triples


def test_pyg_data_indexes_the_same_relations(home):
    pytest.importorskip("torch_geometric")
    data = formats.to_pyg(home)
    assert data.validate()
    names = [data.categories[index] for index in data.y]
    edges = zip(*data.edge_index, data.edge_type, strict=True)
    assert {(names[a], data.predicates[kind], names[b]) for a, b, kind in edges} == triples(home)
    assert formats.to_pyg(sm.SceneMemory(":memory:")).num_nodes == 0
