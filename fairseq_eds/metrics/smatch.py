"""Exact Smatch (Cai and Knight 2013) over predicates, constants, edges and the top."""

from collections.abc import Hashable

import numpy as np

from fairseq_eds.graph import Graph
from fairseq_eds.lexicon.labels import without_lemma
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.metrics.matcher import MAX_NODES, Triples, exact_match


def count(gold: Graph, system: Graph, lemmas: bool = True) -> Counts:
    """Without *lemmas*, constants do not count either, as in Chong (2022)."""
    expected, found = triples(gold, lemmas), triples(system, lemmas)
    # With twins on one span, order decides. Without spans, it is the best guess that there is.
    guess = None
    if 0 < min(sizes := (expected.nodes, found.nodes)) <= max(sizes) <= MAX_NODES:
        numbers: dict[object, int] = {}
        spans = (
            [numbers.setdefault(n.span, len(numbers)) for n in g.nodes] for g in (gold, system)
        )
        guess = np.equal.outer(*spans) * (1 + np.eye(*sizes) / 100)
    matched = exact_match(expected, found, guess).matched
    return Counts(matched, found.total(), expected.total())


def triples(graph: Graph, lemmas: bool = True) -> Triples:
    attributes: set[tuple[int, Hashable]] = set()
    for position, node in enumerate(graph.nodes):
        label = node.label.lower()
        attributes.add((position, ("instance", label if lemmas else without_lemma(label))))
        if lemmas and node.constant is not None:
            attributes.add((position, ("constant", node.constant)))
    if graph.top is not None:
        attributes.add((graph.top, ("top", "top")))
    return Triples(
        len(graph.nodes), attributes, {(e.source, e.role.upper(), e.target) for e in graph.edges}
    )
