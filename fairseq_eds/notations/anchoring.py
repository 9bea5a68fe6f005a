"""Place a graph's nodes on tokens, and put them in an order that its file has no say in."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from fairseq_eds.graph import Graph, Span
from fairseq_eds.lexicon.labels import label_of, label_rank
from fairseq_eds.text.tokens import Token


def token_spans(graph: Graph, tokens: Sequence[Token]) -> list[Span | None]:
    """Return the numbers of each node's first and last token, or None if it touches none."""
    starts, ends = [token.start for token in tokens], [token.end for token in tokens]
    spans: list[Span | None] = []
    for node in graph.nodes:
        start, end = node.span or (0, 0)
        first, last = bisect_right(ends, start) + 1, bisect_left(starts, end)
        spans.append((first, last) if start < end and first <= last else None)
    return spans


def anchor(graph: Graph, tokens: Sequence[Token]) -> dict[int, Span]:
    """Map every node to its tokens, which count from 1: by last token, then narrower first."""
    spans = borrow_spans(graph, token_spans(graph, tokens), (1, len(tokens)))
    ranks = [label_rank(label_of(node)) for node in graph.nodes]
    keys = [(end, -start, rank) for (start, end), rank in zip(spans, ranks, strict=True)]
    # Twins sort by their neighbours.
    neighbours: list[list[tuple]] = [[] for _ in keys]
    for edge in graph.edges:
        neighbours[edge.source].append((0, edge.role, keys[edge.target]))
        neighbours[edge.target].append((1, edge.role, keys[edge.source]))
    order = sorted(range(len(keys)), key=lambda node: (keys[node], sorted(neighbours[node])))
    return {node: spans[node] for node in order}


def borrow_spans(graph: Graph, spans: list[Span | None], whole: Span) -> list[Span]:
    """Give a node without tokens the span of a neighbour, or else the *whole* text."""
    links = [(edge.source, edge.target) for edge in sorted(graph.edges)] if None in spans else []
    links += [(target, source) for source, target in links]
    while lent := {a: spans[b] for a, b in reversed(links) if spans[b] and not spans[a]}:
        spans = [span or lent.get(node) for node, span in enumerate(spans)]
    return [span or whole for span in spans]
