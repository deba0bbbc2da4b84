"""Cypher text to a tree of tokens and back.

What runs is written anew from the tokens. It has no comment and no escape, so the database cannot read the
text differently from the guard.
"""

import re
from dataclasses import dataclass, field

from scenemem.model.errors import QueryError

MAX_DEPTH = 24  # brackets within brackets; honest queries need about six

_TOKEN = re.compile(
    r"""(?P<space>\s+|//[^\r\n]*|/\*.*?\*/)
    |(?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    |(?P<quoted>`[\w -]+`(?!`))
    |(?P<parameter>\$[A-Za-z_][A-Za-z0-9_]*)
    |(?P<word>[A-Za-z_][A-Za-z0-9_]*)
    |(?P<number>(?>[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)(?!\w))
    |(?P<symbol>\.\.|(?!/\*)[-+*/%^=<>~!|&.,:;()\[\]{}])""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN_STRING = re.compile(r"""['"][\w ,.-]*['"]""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "'": "'", '"': '"', "\\": "\\"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass
class Token:
    """A bracket's `inside` is what it encloses. `spaced` says that white space came before it."""

    kind: str
    text: str
    spaced: bool = False
    inside: list["Token"] = field(default_factory=list)

    @property
    def key(self) -> str:
        """A symbol, or a bare word in capitals. Strings and quoted names are never keywords."""
        return self.text.upper() if self.kind in ("word", "symbol") else ""

    @property
    def name(self) -> str:
        return self.text.strip("`") if self.kind in ("word", "quoted") else ""


_NOTHING = Token("end", "")


def at(tokens: list[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else _NOTHING


def read(cypher: str) -> tuple[list[Token], dict[str, str]]:
    """The tree, and the strings that became parameters because they hold more than plain words."""
    levels: list[Token] = [Token("root", "")]
    strings: dict[str, str] = {}
    position, spaced = 0, False
    while position < len(cypher):
        if not (found := _TOKEN.match(cypher, position)):
            raise QueryError(f"cannot read the Cypher at {cypher[position : position + 20]!r}")
        token, position = Token(found.lastgroup or "", found[0], spaced), found.end()
        if spaced := token.kind == "space":
            continue
        if token.kind == "string" and not _PLAIN_STRING.fullmatch(token.text):
            name = f"literal_{len(strings)}"
            strings[name] = _unescaped(token.text[1:-1])
            token.text, spaced = f"${name}", True
        _place(token, levels)
    if len(levels) > 1:
        raise QueryError(f"the Cypher has a {levels[-1].text!r} that is never closed")
    return levels[0].inside, strings


def _place(token: Token, levels: list[Token]) -> None:
    if token.key in _CLOSERS.values():
        if _CLOSERS.get(levels.pop().text) != token.key:
            raise QueryError(f"the Cypher has a {token.text!r} that closes nothing")
        return
    levels[-1].inside.append(token)
    if token.key in _CLOSERS:
        levels.append(token)
    if len(levels) > MAX_DEPTH:
        raise QueryError(f"brackets may be nested {MAX_DEPTH} deep")


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPES.get(escape[1], escape[0])

    # The round trip joins escaped surrogate pairs.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def written(tokens: list[Token]) -> str:
    return "".join(
        f"{' ' * token.spaced}{token.text}{written(token.inside)}{_CLOSERS.get(token.key, '')}"
        for token in tokens
    )
