from hypothesis import given
from hypothesis import strategies as st

from scenemem import Box
from scenemem.model.squares import square_of, squares_about

places, sides = st.floats(-100, 100), st.floats(0.01, 6)


@given(places, places, sides, sides, st.floats(0, 20), st.floats(-0.999, 0.999), st.floats(-0.999, 0.999))
def test_whatever_reaches_a_place_is_in_one_of_its_squares(x, y, length, width, radius, east, north):
    apart = radius + (length + width) / 2
    box = Box((x + east * apart, y + north * apart, 0), (length, width, 1))
    assert square_of(box) in squares_about(x, y, radius)


def test_a_small_search_looks_up_few_squares_and_a_vast_one_none():
    assert squares_about(4, -4, 1) == ["wide", "0 -1"]
    assert squares_about(0, 0, 5000) is None
