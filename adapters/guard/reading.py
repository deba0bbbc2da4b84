"""Lets through only the clauses and functions that read the graph."""

from scenemem.adapters.guard.tokens import Token, at
from scenemem.model.errors import QueryError


def _words(text: str) -> frozenset[str]:
    return frozenset(text.upper().split())


MAX_RANGE = 10_000

OPENING = _words("match optional with unwind return call")

_REFUSED = _words("""
    create insert merge set remove delete detach nodetach foreach drop alter rename grant deny revoke
    load use using show terminate yield transactions
""")
_BEFORE_BRACKET = OPENING | _words(
    "where and or xor not in by distinct case when then else skip limit contains"
)
# A list of what is allowed, since the local engine also offers SQL, file and script functions.
_FUNCTIONS = _words("""
    avg collect count max min percentileCont percentileDisc stDev stDevP sum
    all any none single exists isEmpty coalesce nullIf head last tail size length range reduce reverse
    keys labels type properties nodes relationships startNode endNode id elementId
    shortestPath allShortestPaths
    toBoolean toFloat toInteger toString toBooleanOrNull toFloatOrNull toIntegerOrNull toStringOrNull
    abs ceil floor round sign sqrt exp log log10 e pi isNaN rand sin cos tan asin acos atan atan2
    degrees radians left right lTrim rTrim trim replace split substring toLower toUpper lower upper
    char_length
    timestamp date datetime time localtime localdatetime duration duration.between datetime.fromEpoch
    datetime.fromEpochMillis point point.distance vector.similarity.cosine vector.similarity.euclidean
""")


def check_reading(tokens: list[Token]) -> None:
    if at(tokens, 0).key not in OPENING:
        raise QueryError("only reading is allowed: start with MATCH, WITH, UNWIND, RETURN or CALL { }")
    _check(tokens, set(), in_loop=False)


def _check(tokens: list[Token], names: set[str], *, in_loop: bool) -> None:
    for index, token in enumerate(tokens):
        before, after = at(tokens, index - 1), at(tokens, index + 1)
        if token.key == ";":
            raise QueryError("only one statement is allowed")
        if token.key in _REFUSED or token.key in ("CALL", "MATCH"):
            _quote_if_name(token, before, after, names)
        if token.key in _REFUSED:
            raise QueryError(f"only reading is allowed, not {token.key}; if that is a name, choose another")
        if token.key == "CALL" and at(tokens, index + 1 + (after.key == "(")).key != "{":
            raise QueryError("procedures are not allowed; CALL { } subqueries are")
        if token.name and after.key == "(":
            _check_function(tokens, index)
        if before.key == "RANGE" and token.key == "(":
            _check_range(token.inside)
        if (loops := _is_loop(before, token)) and in_loop:
            raise QueryError("a loop over a list may not hold another: use UNWIND")
        _check(token.inside, names, in_loop=in_loop or loops)


def _is_loop(before: Token, bracket: Token) -> bool:
    """The local engine cannot be stopped in the middle of one expression, so each must be short."""
    if bracket.key == "[":
        return at(bracket.inside, 1).key == "IN"
    return bracket.key == "(" and before.key in ("REDUCE", "ALL", "ANY", "NONE", "SINGLE")


def _check_range(arguments: list[Token]) -> None:
    for index, token in enumerate(arguments):
        small = token.kind == "number" and float(token.text) <= MAX_RANGE
        measure = {token.key, at(arguments, index - 1).key if token.key == "(" else ""} & {"SIZE", "LENGTH"}
        if not (small or measure or token.key in (",", "+", "-")):
            raise QueryError(f"range() may take only numbers up to {MAX_RANGE}, size() and length()")


def _quote_if_name(token: Token, before: Token, after: Token, names: set[str]) -> None:
    """`o.set` and `AS load` are honest. Between backticks they cannot be anything but names."""
    if before.key == "AS" or (after.key == ":" and not before.key):
        names.add(token.text)
    if before.key in (".", ":") or after.key == ":" or token.text in names:
        token.kind, token.text = "quoted", f"`{token.text}`"


def _check_function(tokens: list[Token], end: int) -> None:
    start = end
    while at(tokens, start - 1).key == ".":
        start -= 2
    name, before = "".join(token.text for token in tokens[max(start, 0) : end + 1]), at(tokens, start - 1)
    # The local engine has a function in(), which walks edges.
    opens_value = before.key in _BEFORE_BRACKET or (before.kind in ("symbol", "end") and not before.inside)
    allowed = not opens_value if name.upper() == "IN" else name.upper() in _FUNCTIONS | _BEFORE_BRACKET
    if not allowed:
        raise QueryError(f"the function {name}() is not allowed; use Cypher's standard functions")
