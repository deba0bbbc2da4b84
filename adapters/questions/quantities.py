"""Numbers, lengths and times in a question."""

import re
from datetime import datetime, time, timedelta
from functools import cache

from scenemem.adapters.questions.grammar import Node
from scenemem.adapters.questions.words import items, table
from scenemem.model.errors import NotUnderstood

METRES = {"m": 1.0, "cm": 0.01, "ft": 0.3048, "in": 0.0254}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_DIGITS = re.compile(r"[0-9]{1,12}|[0-9]{0,12}\.[0-9]+")
_MOMENT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}.*|[0-9]{1,2}:[0-9:]+")
# A bare number this large is a Unix time; a smaller one could be an hour of the day.
_SMALLEST_UNIX_TIME = 25


@cache
def _number_words() -> dict[str, int]:
    return {word: value for value, word in enumerate(items(table("words")["numbers"]))} | table("words")[
        "tens"
    ]


def is_number(word: str) -> bool:
    return word in _number_words() or bool(_DIGITS.fullmatch(word))


def is_moment(word: str) -> bool:
    return bool(_MOMENT.fullmatch(word))


def number(node: Node) -> float:
    """The number below `node`; "a", "half a" and "couple" count too."""
    if found := node.first("number"):
        return float(_number_words().get(found.words[0], found.words[0]))
    return 0.5 if node.tag("half") else 2.0 if node.tag("couple") else 1.0


def metres(length: Node) -> float:
    return number(length) * METRES[length.tag("unit") or "m"]


def start_time(since: Node, now: float) -> float | None:
    """Unix seconds, or None for the whole history.

    Times of day are local, and the latest such that is past.
    """
    if unit := since.tag("unit"):
        return now - number(since) * _SECONDS[unit]
    try:
        return _calendar_time(since, datetime.fromtimestamp(now))
    except (ValueError, OverflowError, OSError) as error:
        raise NotUnderstood(
            f"I did not understand the time in {' '.join(since.words)!r}: {error}."
        ) from error


def _calendar_time(since: Node, now: datetime) -> float | None:
    day, clock, moment = since.tag("day"), since.tag("clock"), since.first("moment")
    if day == "ever":
        return None
    if day in ("today", "yesterday"):
        return (datetime.combine(now, time()) - timedelta(days=day == "yesterday")).timestamp()
    if day == "noon":
        return _latest(now, [time(12)])
    if moment and "-" in moment.words[0]:
        return datetime.fromisoformat(moment.words[0].upper()).timestamp()
    if not moment and not clock and "o'clock" not in since.words and number(since) < _SMALLEST_UNIX_TIME:
        raise ValueError("say it as 14:30, 2 pm or 'time 14'")
    if not moment and (clock == "unix" or (not clock and number(since) >= _SMALLEST_UNIX_TIME)):
        return number(since)
    written = moment.words[0] if moment else f"{number(since):g}"
    hour, minute, second = (int(part) for part in [*written.split(":"), "0", "0"][:3])
    if clock and not 1 <= hour <= 12:
        raise ValueError(f"{hour} is no hour for {clock}")
    if clock:
        hours = [hour % 12 + 12 * (clock == "pm")]
    else:
        hours = [hour, hour + 12] if "o'clock" in since.words and hour < 12 else [hour]
    return _latest(now, [time(each, minute, second) for each in hours])


def _latest(now: datetime, times: list[time]) -> float:
    moments = [datetime.combine(now, each) - timedelta(days=back) for each in times for back in (0, 1)]
    return max(moment for moment in moments if moment <= now).timestamp()
