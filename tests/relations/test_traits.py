import pytest

from scenemem.relations.traits import traits_of
from scenemem.relations.vocabulary import FAMILY, INVERSE


@pytest.mark.parametrize(
    ("category", "name"),
    [
        ("countertop", "countertop"),
        ("counter top", "countertop"),
        ("office chair", "chair"),
        ("kitchen cabinets", "cabinet"),
        ("shelves", "shelf"),
        ("steak knives", "knife"),
        ("wine glasses", "glass"),
        ("floor lamp", "floorlamp"),
        ("hand towel holder", "towelholder"),
    ],
)
def test_a_category_is_read_by_its_longest_known_ending(category, name):
    assert traits_of(category).names[0] == name


def test_an_unknown_category_is_left_to_its_size():
    assert (traits_of("theremin").names, traits_of("theremin").large) == ((), None)


def test_the_vocabulary_has_seventeen_predicates_and_their_inverses():
    assert len(FAMILY) == 17
    assert {*INVERSE, *INVERSE.values()} <= set(FAMILY)
    assert {FAMILY[INVERSE[p]] for p, family in FAMILY.items() if family == "on"} == {"holds"}
