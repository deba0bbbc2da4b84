import numpy as np
import pytest

from scenemem.spatial import tiles


def random_tile(seed):
    words = np.random.default_rng(seed).integers(0, 2**64, tiles.SHAPE, np.uint64)
    words[0, :8] = 0
    return tiles.Tile(words.tobytes(), float(seed), seed)


@pytest.mark.parametrize("place", [(0, 0, 0), (-1, 2, -3), (25_000, -25_000, 3000)])
def test_a_key_is_negative_and_gives_its_place_back(place):
    key = tiles.key_of(*place)
    assert -(2**63) < key < 0
    assert tiles.place_of(key) == place


@pytest.mark.parametrize("before", [None, random_tile(1), random_tile(2)._replace(last_seen=0.0)])
@pytest.mark.parametrize("after", [None, random_tile(2)])
def test_an_edit_leads_from_one_tile_to_the_other(before, after):
    assert tiles.edited(before, tiles.difference(-5, before, after)) == after


def test_gathering_joins_the_tiles_over_each_other():
    low, high = random_tile(1), random_tile(2)
    joined = tiles.gather({tiles.key_of(0, -1, -1): low, tiles.key_of(0, -1, 0): high}, (-1, -1, 1, 1), -10)
    below, above = (int(np.frombuffer(t.words, np.uint64).reshape(tiles.SHAPE)[1, 3, 5]) for t in (low, high))
    assert int(joined[1, 3, 16 + 5]) == (above << 64 | below) >> 54 & (2**64 - 1)
    assert not joined[:, 16:].any()
