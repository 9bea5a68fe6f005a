"""Notations: how a graph becomes a target sequence, and any sequence a valid graph."""

from collections import Counter
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Protocol

from fairseq_eds.errors import Error
from fairseq_eds.graph import DRS, EDS, SBN, Graph
from fairseq_eds.text.moses import moses_line
lazy from fairseq_eds.lexicon.lookup import Lexicon

ANCHORED = "anchored"
BUILT_IN = {
    EDS: (ANCHORED, "penman", "dfs", "bfs", "transition"),
    DRS: (ANCHORED, "word", "char"),
    SBN: (SBN,),
}
ENTRY_POINTS = "fairseq_eds.notations"

# How often each kind of fault was mended.
Mended = Counter[str]


class Notation(Protocol):
    """A module with these three functions. A line is symbols with spaces between them.

    It may also have ``source``, a ``FRAMEWORK`` other than EDS, and ``WHOLE_SYMBOLS = True`` for a
    dictionary without subwords.
    """

    def encode(self, graph: Graph) -> str:
        """Return the line for a valid graph that has its text."""

    def repair(self, line: str, text: str) -> tuple[str, Mended]:
        """Return a line that ``decode`` takes, for any *line* at all."""

    def decode(self, line: str, text: str, lexicon: Lexicon) -> Graph:
        """Return the graph, with character spans and whole predicates."""


@cache
def find_notation(name: str, framework: str | None = None) -> Notation:
    """Return a notation of ours, or one that an installed package has as an entry point."""
    notation = _load("anchored_drs" if (name, framework) == (ANCHORED, DRS) else name)
    if framework and getattr(notation, "FRAMEWORK", EDS) != framework:
        choices = ", ".join(BUILT_IN[framework])
        raise Error(f"the notation {name} cannot write {framework.upper()}; choose from {choices}")
    return notation


def source_line(notation: Notation, text: str) -> str:
    """Return the symbols that a flat model reads."""
    return getattr(notation, "source", moses_line)(text)


def _load(name: str) -> Notation:
    ours = dict.fromkeys(name for names in BUILT_IN.values() for name in names)
    if name in ours or name == "anchored_drs":
        return import_module(f"{__name__}.{name}")
    registered = entry_points(group=ENTRY_POINTS)
    if name not in registered.names:
        names = ", ".join([*ours, *sorted(registered.names)])
        raise Error(f"there is no notation {name}; install its package, or choose from {names}")
    notation = registered[name].load()
    for verb in ("encode", "decode", "repair"):
        if not callable(getattr(notation, verb, None)):
            raise Error(f"the notation {name} ({registered[name].value}) has no function {verb}")
    return notation
