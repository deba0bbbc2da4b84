"""Matches words against a grammar written in a subset of JSGF (see data/grammar.txt)."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scenemem.adapters.questions.words import Words

# Given the words and a position, the positions at which a noun, a number or the like can end.
Terminal = Callable[[Words, int], Iterable[int]]


class Node(NamedTuple):
    """A rule that matched, or a tag that was passed."""

    name: str
    words: Words = ()
    children: tuple["Node", ...] = ()

    def all(self, name: str) -> list["Node"]:
        return [child for child in self.children if child.name == name]

    def first(self, name: str) -> "Node | None":
        return next(iter(self.all(name)), None)

    def tag(self, key: str) -> str | None:
        """The value of the last `{key=value}` directly below."""
        found = self.all(key + "=")
        return found[-1].words[0] if found else None


@dataclass(eq=False, slots=True)
class _Part:
    """`starts` holds the words and terminals that can begin it, so that most parts are never tried."""

    kind: str
    text: str = ""
    parts: list["_Part"] = field(default_factory=list)
    starts: frozenset[str] | None = None
    may_be_empty: bool = False


_SYMBOL = re.compile(r"<\w+>|\{[\w=]+\}|[\w']+|\S")
_Matches = dict[int, tuple[Node, ...]]


class Grammar:
    """Rules whose names begin with `_` leave no node. A name without a rule is a terminal."""

    def __init__(self, text: str) -> None:
        self.words: set[str] = set()
        self.rules: dict[str, _Part] = {}
        for rule in re.sub(r"#.*", "", text).split(";")[:-1]:
            name, body = rule.split("=", 1)
            self.rules[name.strip()] = self._choice(_SYMBOL.findall(body)[::-1])
        for part in self.rules.values():
            self._find_starts(part)
        for part in self.rules.values():
            self._find_all_starts(part)

    def _choice(self, symbols: list[str]) -> _Part:
        options = [_Part("sequence")]
        while symbols and (symbol := symbols.pop()) not in ")]":
            parts = options[-1].parts
            if symbol == "|":
                options.append(_Part("sequence"))
            elif symbol == "(":
                parts.append(self._choice(symbols))
            elif symbol == "[":
                parts.append(_Part("choice", parts=[self._choice(symbols), _Part("sequence")]))
            elif symbol == "*":
                parts.append(_Part("repeat", parts=[parts.pop()]))
            elif symbol[0] in "<{":
                parts.append(_Part("rule" if symbol[0] == "<" else "tag", symbol))
            else:
                self.words.add(symbol)
                parts.append(_Part("word", symbol))
        options = [option.parts[0] if len(option.parts) == 1 else option for option in options]
        return options[0] if len(options) == 1 else _Part("choice", parts=options)

    def _find_all_starts(self, part: _Part) -> None:
        self._find_starts(part)
        for inner in part.parts:
            self._find_all_starts(inner)

    def _find_starts(self, part: _Part) -> None:
        if part.starts is not None:
            return
        inner = [self.rules[part.text]] if part.text in self.rules else part.parts
        starts = {part.text} if part.kind in ("word", "rule") and not inner else set()
        empty = []
        for each in inner:
            self._find_starts(each)
            starts |= each.starts or set()
            empty.append(each.may_be_empty)
            if part.kind == "sequence" and not each.may_be_empty:
                break
        part.starts = frozenset(starts)
        part.may_be_empty = part.kind in ("tag", "repeat") or (all if part.kind == "sequence" else any)(empty)


class Parse:
    """One attempt. Of two readings the earlier alternative wins, then the one with the longer first part.

    `tree` is None unless every word was used; `reached` is how many words the best attempt got through.
    """

    def __init__(self, grammar: Grammar, words: Words, terminals: Mapping[str, Terminal]) -> None:
        self._rules, self._words = grammar.rules, words
        self._known: dict[tuple[str, int], _Matches] = {}
        self._next: list[set[str]] = [{word} for word in words] + [set()]
        self.covered: set[int] = set()
        for name, terminal in terminals.items():
            for start in range(len(words)):
                for end in sorted(terminal(words, start), reverse=True):
                    self._known.setdefault((name, start), {})[end] = (Node(name[1:-1], words[start:end]),)
                    self._next[start].add(name)
                    self.covered.update(range(start, end))
        self.reached = 0
        whole = self._rule("<question>", 0).get(len(words))
        self.tree = whole[0] if whole else None

    def _match(self, part: _Part, start: int) -> _Matches:
        if not part.may_be_empty and self._next[start].isdisjoint(part.starts or ()):
            return {}
        found: _Matches = {}
        if part.kind == "word":
            self.reached = max(self.reached, start + 1)
            found = {start + 1: ()}
        elif part.kind == "rule":
            found = self._rule(part.text, start)
        elif part.kind == "tag":
            key, value = part.text[1:-1].split("=")
            found = {start: (Node(key + "=", (value,)),)}
        elif part.kind == "choice":
            for option in reversed(part.parts):
                found.update(self._match(option, start))
        elif part.kind == "sequence":
            found = {start: ()}
            for step in part.parts:
                if not (found := self._extend(found, step)):
                    break
        else:
            latest: _Matches = {start: ()}
            while latest:
                found.update(latest)
                latest = {e: n for e, n in self._extend(latest, part.parts[0]).items() if e not in found}
        return found

    def _extend(self, before: _Matches, part: _Part) -> _Matches:
        found: _Matches = {}
        for middle in sorted(before):
            for end, nodes in self._match(part, middle).items():
                found[end] = before[middle] + nodes
        return found

    def _rule(self, name: str, start: int) -> _Matches:
        if (name, start) not in self._known:
            found = self._match(self._rules[name], start) if name in self._rules else {}
            if not name.startswith("<_"):
                found = {e: (Node(name[1:-1], self._words[start:e], nodes),) for e, nodes in found.items()}
            self._known[name, start] = found
        self.reached = max([self.reached, *self._known[name, start]])
        return self._known[name, start]
