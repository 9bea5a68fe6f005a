"""Cut a model's output into brackets, roles, marks and the names of nodes."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from fairseq_eds.graph import Edge, Node, Span
from fairseq_eds.notations import Mended
from fairseq_eds.notations.skeleton import GENERIC_LABEL

INVERSE = "-of"
# Begins a line whose first node is not the top, since the graph has none.
NO_TOP = "<no-top>"

_SYMBOL = re.compile(r"<[a-z][a-z0-9-]*>|[()<>]|:?[^\s()<>:]+|:")
_VARIABLE = re.compile(r"<v[0-9]{1,6}>")
_SPLIT = re.compile(r"(?<=[^\s()<>]) (?=[_-])|(?<=_) (?=[^\s()<>:])|(?<=:) (?=[A-Z])")
_VARIABLE_PART, _OPENING, _NUMBER, _CLOSING, _LABEL = range(5)


class Role(NamedTuple):
    name: str
    inverted: bool = False

    def edge(self, node: int, other: int) -> Edge:
        return Edge(other, self.name, node) if self.inverted else Edge(node, self.name, other)

    def __str__(self) -> str:
        return f":{self.name}{INVERSE * self.inverted}"


@dataclass
class Name:
    """Whichever a node has of a variable, token numbers and a label. *symbols* is as written."""

    variable: str | None = None
    span: Span | None = None
    label: str | None = None
    symbols: list[str] = field(default_factory=list)

    def node(self, spell: Callable[[Name], str], mended: Mended) -> Node:
        """Return the node that this name introduces. *spell* says how it should have looked."""
        if self.label is None:
            mended["generic node"] += 1
        elif spell(self).split() != self.symbols:
            mended["malformed name"] += 1
        return Node(self.label or GENERIC_LABEL, self.span)


Item = str | Role | Name


def spell_briefly(name: Name) -> str:
    """Write a variable, one token or a first and a last, and a label.

    >>> spell_briefly(Name("<v0>", (3, 3), "n_1")), spell_briefly(Name(None, (3, 4), "udef_q"))
    ('<v0> 3 n_1', '3 4 udef_q')
    """
    parts = name.variable, *dict.fromkeys(name.span or ()), name.label
    return " ".join(str(part) for part in parts if part is not None)


class Variables(dict[int, str]):
    """Number nodes in the order in which they are first mentioned."""

    def __missing__(self, node: int) -> str:
        return self.setdefault(node, f"<v{len(self)}>")


def read_items(line: str, marks: Collection[str], mended: Mended) -> list[Item]:
    """Return the line's *marks*, roles and names. Split labels are rejoined; the rest is dropped.

    >>> role, name = read_items(": ARG1 -of ) 2 v _1", ["("], mended := Mended())
    >>> str(role), spell_briefly(name), dict(mended)
    (':ARG1-of', '2 v_1', {'rejoined label': 3, 'dropped token': 1})
    """
    line, joins = _SPLIT.subn("", " ".join(line.split()))
    mended["rejoined label"] += joins
    items: list[Item] = []
    for symbol in _SYMBOL.findall(line):
        role = symbol[1:].removesuffix(INVERSE)
        if symbol in marks:
            items.append(symbol)
        elif symbol[0] == ":" and role and not role.endswith(INVERSE):
            items.append(Role(role, role != symbol[1:]))
        elif (part := _part(symbol)) is None:
            mended["dropped token"] += 1
        else:
            if not items or not isinstance(name := items[-1], Name) or _is_whole(name, part):
                items.append(name := Name())
            _extend(name, part, symbol)
    return items


def _part(symbol: str) -> int | None:
    if _VARIABLE.fullmatch(symbol):
        return _VARIABLE_PART
    if symbol in ("<", ">"):
        return _OPENING if symbol == "<" else _CLOSING
    if re.fullmatch("[0-9]{1,6}", symbol):
        return _NUMBER
    return None if symbol[0] in "():<_-0123456789" or symbol[-1] == "_" else _LABEL


def _is_whole(name: Name, next_part: int) -> bool:
    if next_part == _VARIABLE_PART and name.variable:
        return True
    return name.label is not None and name.span is not None and next_part < _CLOSING


def _extend(name: Name, part: int, symbol: str) -> None:
    name.symbols.append(symbol)
    if part == _VARIABLE_PART:
        name.variable = symbol
    elif part == _NUMBER:
        name.span = name.span[0] if name.span else int(symbol), int(symbol)
    elif part == _LABEL:
        name.label = name.label or symbol
