"""Confines a query to one scene, by adding the scene and the store's label to every node pattern.

A pattern that is not understood is refused, never passed on.
"""

from scenemem.adapters.guard.reading import OPENING
from scenemem.adapters.guard.tokens import Token, at, written
from scenemem.model.errors import QueryError
from scenemem.store.layout import MARKER, RELATIONSHIP_TYPES, ROOM_LINKS, SCENE_MARKER

_AFTER_PATTERN = OPENING | {"WHERE", "UNION"}
_SUBQUERIES = ("EXISTS", "COUNT", "COLLECT")
_OWN_TYPES = (*RELATIONSHIP_TYPES, *ROOM_LINKS)


def confine(tokens: list[Token], index: int = 0) -> int:
    """Rewrites the tokens in place, and gives the number of patterns at their top level or in subqueries."""
    patterns = 0
    while index < len(tokens):
        token = tokens[index]
        if token.key == "MATCH":
            index, patterns = _patterns(tokens, index + 1), patterns + 1
        elif token.key == "(" and _relationship_end(tokens, index + 1):
            index, patterns = _chain(tokens, index), patterns + 1
        elif _is_lone_node(token) or (token.key == "-" and at(tokens, index + 1).key == ">"):
            raise _unreadable(tokens[index:])
        else:
            start = _patterns(token.inside, 0) if _holds_bare_pattern(tokens, index) else 0
            index, patterns = index + 1, patterns + bool(start) + confine(token.inside, start)
    return patterns


def _holds_bare_pattern(tokens: list[Token], index: int) -> bool:
    """As in `COUNT { (o:Object) }`."""
    inside = tokens[index].inside
    is_query = at(inside, 0).key in OPENING and at(inside, 1).key != "="
    return tokens[index].key == "{" and at(tokens, index - 1).key in _SUBQUERIES and not is_query


def _is_lone_node(token: Token) -> bool:
    """As in `[(n) | n.name]`, which is not Cypher, though a lax engine might run it."""
    start = 2 if at(token.inside, 1).key == "=" else 0
    follows = at(token.inside, start + 1).key
    return token.key == "[" and at(token.inside, start).key == "(" and follows in ("|", "WHERE")


def _patterns(tokens: list[Token], index: int) -> int:
    """Reads `a, p = b, shortestPath(c)`, and gives the index after it."""
    while True:
        if at(tokens, index).name and at(tokens, index + 1).key == "=":
            index += 2
        if at(tokens, index).key in ("SHORTESTPATH", "ALLSHORTESTPATHS"):
            inside = at(tokens, index + 1).inside
            if _chain(inside, 0) != len(inside):
                raise _unreadable(inside)
            index += 2
        else:
            index = _chain(tokens, index)
        if at(tokens, index).key != ",":
            break
        index += 1
    if index < len(tokens) and tokens[index].key not in _AFTER_PATTERN:
        raise _unreadable(tokens[index:])
    return index


def _chain(tokens: list[Token], index: int) -> int:
    while True:
        if at(tokens, index).key != "(":
            raise _unreadable(tokens[index:])
        _node(tokens[index])
        if not (end := _relationship_end(tokens, index + 1)):
            return index + 1
        for token in tokens[index + 1 : end]:
            _relationship(token.inside)
        index = end


def _relationship_end(tokens: list[Token], index: int) -> int:
    """The index after the relationship that starts here, or 0."""
    for key, needed in (("<", False), ("-", True), ("[", False), ("-", True), (">", False)):
        if at(tokens, index).key == key:
            index += 1
        elif needed:
            return 0
    return index


def _relationship(inside: list[Token]) -> None:
    """The middle nodes of a path have no pattern. Our own relations, at least, never leave the scene."""
    confine(inside)
    keys = [token.key for token in inside]
    if "*" not in keys:
        return
    if "WHERE" in keys:
        raise _unreadable(inside)
    star = keys.index("*")
    if ":" not in keys[:star]:
        inside.insert(star, Token("written", f":{'|'.join(RELATIONSHIP_TYPES)}"))
        return
    for token in inside[keys.index(":") : star]:
        if token.key not in (":", "|") and token.name not in _OWN_TYPES:
            raise QueryError(f"a path of variable length may follow only {', '.join(_OWN_TYPES)}")


def _node(node: Token) -> None:
    inside = node.inside
    start = end = 1 if at(inside, 0).name else 0
    while at(inside, end).key in (":", "|", "&") and at(inside, end + 1).name:
        end += 2
    labels, has_map = inside[start:end], at(inside, end).key == "{"
    condition = inside[end + has_map :]
    if (labels and labels[0].key != ":") or (condition and condition[0].key != "WHERE"):
        raise _unreadable([node])
    confine(inside, end)
    names = [token.text for token in labels[1::2]]
    marker, key = (SCENE_MARKER, "name") if names == ["Scene"] else (MARKER, "scene")
    joins = {token.key for token in labels[2::2]}
    if "|" in joins and len(joins) > 1:
        raise _unreadable([node])
    label = f":({'|'.join(names)})&{marker}" if "|" in joins else ":" + ":".join([*names, marker])
    entries = [f"{key}: $scene", *_other_entries(inside[end].inside if has_map else [], key)]
    node.inside = [*inside[:start], Token("written", f"{label} {{{', '.join(entries)}}}"), *condition]


def _other_entries(tokens: list[Token], key: str) -> list[str]:
    entries: list[list[Token]] = [[]]
    for token in tokens:
        if token.key == ",":
            entries.append([])
        else:
            entries[-1].append(token)
    for entry in filter(None, entries):
        if not entry[0].name or (entry[0].name == key and written(entry[2:]).strip() != "$scene"):
            raise QueryError(f"only this scene can be read: write {{{key}: $scene}}, or leave it out")
    return [written(entry).strip() for entry in entries if entry and entry[0].name != key]


def _unreadable(tokens: list[Token]) -> QueryError:
    return QueryError(
        f"the pattern at {written(tokens).strip()[:40]!r} is not allowed; "
        "write patterns like (a:Label {key: value})-[:TYPE*1..3]->(b)"
    )
