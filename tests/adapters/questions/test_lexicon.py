import pytest

from scenemem.adapters.questions.lexicon import dictionary, lexicon_for
from scenemem.adapters.questions.words import plural, split

CATEGORIES = frozenset(
    {
        "couch",
        "tv",
        "potted plant",
        "dining table",
        "picnic table",
        "table lamp",
        "hot dog",
        "teddy bear",
        "keys",
    }
    | {
        "toilet paper",
        "garbage can",
        "wine glass",
        "brownie",
        "bottle of ink",
        "butter knife",
        "tv stand",
        "gizmo 2",
    }
)


@pytest.mark.parametrize(
    ("words", "categories"),
    [
        ("sofas", ["couch"]),
        ("television", ["tv"]),
        ("houseplants", ["potted plant"]),
        ("plant", ["potted plant"]),
        ("table", ["dining table", "picnic table"]),
        ("lamps", ["table lamp"]),
        ("dog", []),
        ("bear", []),
        ("paper", []),
        ("can", []),
        ("trash cans", ["garbage can"]),
        ("key", ["keys"]),
        ("glasses", ["wine glass"]),
        ("brownies", ["brownie"]),
        ("bottles", ["bottle of ink"]),
        ("bottles of ink", ["bottle of ink"]),
        ("knives", ["butter knife"]),
        ("gizmos", ["gizmo 2"]),
        ("furniture", ["couch", "dining table", "picnic table", "tv stand"]),
    ],
)
def test_a_noun_covers_its_synonyms_and_kinds(words, categories):
    lexicon = lexicon_for(CATEGORIES)
    assert lexicon.knows(split(words))
    assert list(lexicon.noun(split(words)).categories) == categories


def test_every_plural_leads_back_to_its_noun():
    known = dictionary()
    assert [name for name in known.names if known.find(split(plural(name))) != known.find(split(name))] == []
