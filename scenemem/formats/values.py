"""Property values in JSON. One that JSON lacks becomes `{"type": ..., "value": ...}`."""

import base64
import math
from typing import Any

import pytz
from neo4j.spatial import CartesianPoint, WGS84Point
from neo4j.time import Date, DateTime, Duration, Time

from scenemem.model.errors import InputError

_TIMES: dict[str, Any] = {kind.__name__: kind for kind in (Date, DateTime, Duration, Time)}
_POINTS: dict[str, Any] = {kind.__name__: kind for kind in (CartesianPoint, WGS84Point)}


def to_json(value: Any) -> Any:
    kind = type(value).__name__
    if kind in _TIMES:
        zone = getattr(getattr(value, "tzinfo", None), "zone", None)
        return {"type": kind, "value": value.iso_format()} | ({"zone": zone} if zone else {})
    if kind in _POINTS:
        return {"type": kind, "value": list(value)}
    if isinstance(value, bytes | bytearray):
        return {"type": "bytes", "value": base64.b64encode(value).decode()}
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if isinstance(value, dict):  # the local engine allows what Neo4j does not
        return {"type": "map", "value": {key: to_json(item) for key, item in value.items()}}
    return [to_json(item) for item in value] if isinstance(value, list) else value


def from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [from_json(item) for item in value]
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise InputError(f"the integer {value} is too large to store")
    if not isinstance(value, dict):
        return value
    try:
        kind, content = value["type"], value["value"]
        if kind in _TIMES:
            moment = _TIMES[kind].from_iso_format(content)
            return moment.as_timezone(pytz.timezone(value["zone"])) if "zone" in value else moment
        if kind == "map":
            return {key: from_json(item) for key, item in content.items()}
        return {**_POINTS, "bytes": base64.b64decode, "float": float}[kind](content)
    except (KeyError, ValueError, TypeError, AttributeError):
        raise InputError(f"{value!r:.100} is not a property's value") from None
