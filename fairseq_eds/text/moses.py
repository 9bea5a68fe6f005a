"""Moses tokens, in which Chong (2022) measures spans."""

from bisect import bisect_left, bisect_right
from functools import cache
from typing import Any

from fairseq_eds.errors import Error
from fairseq_eds.graph import Graph, Span


def moses_spans(text: str) -> list[Span]:
    """Return where each token is.

    >>> moses_spans("It isn't.")
    [(0, 2), (3, 6), (6, 8), (8, 9)]
    """
    spans, end = [], 0
    for token in _tokenizer().tokenize(text, escape=False):
        # Moses deletes control characters, and a token that had one is not found.
        if (start := text.find(token, end)) >= 0:
            end = start + len(token)
            spans.append((start, end))
    return spans


def token_places(gold: Graph, system: Graph) -> list[list[tuple]]:
    """Return the first and last token of each node, for both graphs."""
    text = gold.text or system.text
    if not text and (gold.nodes or system.nodes):
        raise Error("token spans need the sentences: give one side as a profile, MRP or EDS-JSON")
    tokens = moses_spans(text or "")
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]

    def place(span: Span | None) -> tuple:
        return (bisect_right(ends, span[0]), bisect_left(starts, span[1]) - 1) if span else (-1, -1)

    return [[place(node.span) for node in graph.nodes] for graph in (gold, system)]


@cache
def _tokenizer() -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer("en")
