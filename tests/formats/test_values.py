import json
import math

import pytest
import pytz
from neo4j.spatial import CartesianPoint, WGS84Point
from neo4j.time import Date, DateTime, Duration, Time

from scenemem.formats.values import from_json, to_json

VALUES = [
    [Date(2024, 5, 1)],
    DateTime(2024, 5, 1, 10, 0, 0, 123456789),
    pytz.timezone("Europe/Paris").localize(DateTime(2024, 5, 1, 10)),
    Time(10, 30, 1),
    Duration(months=14, days=3, seconds=5),
    CartesianPoint((1.0, 2.0, 3.0)),
    WGS84Point((13.4, 52.5)),
    b"\x00\xff",
    [1.0, math.nan, -math.inf],
]


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_a_value_that_json_lacks_comes_back_the_same(value):
    assert repr(from_json(json.loads(json.dumps(to_json(value), allow_nan=False)))) == repr(value)
