"""Exact Smatch (Cai and Knight 2013) over predicates, constants, edges and the top."""

from collections.abc import Hashable

from fairseq_eds.graph import Graph
from fairseq_eds.lexicon.labels import without_lemma
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.metrics.matcher import exact_match
from fairseq_eds.metrics.triples import Triples


def count(gold: Graph, system: Graph, lemmas: bool = True) -> Counts:
    """Without *lemmas*, constants do not count either, as in Chong (2022)."""
    expected, found = triples(gold, lemmas), triples(system, lemmas)
    matched = exact_match(expected, found).matched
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
    relations: set[tuple[int, Hashable, int]] = {
        (edge.source, edge.role.upper(), edge.target) for edge in graph.edges
    }
    spans: list[Hashable] = [node.span for node in graph.nodes]
    return Triples(len(graph.nodes), attributes, relations, places=spans)
