import pytest

from scenemem.model.categories import normalize_category
from scenemem.model.errors import InputError


@pytest.mark.parametrize(
    ("label", "category"),
    [
        ("CounterTop", "counter top"),
        ("counter_top", "counter top"),
        ("  Dining\tTable\r\n", "dining table"),
        ("TVStand", "tv stand"),
        ("SmartTV", "smart tv"),
        ("iPhone", "iphone"),
        ("DVDs", "dvds"),
        ("T-shirt", "t-shirt"),
        ("Cafe\u0301 table", "café table"),
        ("\ufeffmug", "mug"),
        ("椅子", "椅子"),
        ("Bob's `mug` {1}", "bob's `mug` {1}"),
    ],
)
def test_labels_become_lower_case_words(label, category):
    assert normalize_category(label) == category
    assert normalize_category(category) == category


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("", "empty"),
        (" _ ", "empty"),
        (3, "class numbers"),
        (None, "text"),
        ("a\0", "control"),
        ("x" * 201, "200"),
    ],
)
def test_bad_labels(label, message):
    with pytest.raises(InputError, match=message):
        normalize_category(label)
