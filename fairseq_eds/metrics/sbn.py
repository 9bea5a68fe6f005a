"""Smatch on SBN, with the triples that the scorer of release 5.1.0 counts.

Published figures include four habits of that scorer, so we keep them unless asked to count plainly:
it sees only what the first box leads to, the last role between two nodes, and the first word of a
name; and a node with roles matches only one that is nested as deeply in its PENMAN.
"""

from collections.abc import Hashable

from fairseq_eds.drs.sbn import problems
from fairseq_eds.drs.signature import CONSTANT
from fairseq_eds.graph import Edge, Graph
from fairseq_eds.metrics.counter import ILL_FORMED
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.metrics.matcher import exact_match
from fairseq_eds.metrics.triples import Triples

_INVERTED = frozenset(["InstanceOf", "AttributeOf", "ColourOf", "ContentOf", "PartOf", "SubOf"])


def count(gold: Graph, system: Graph, plain: bool = False) -> dict[str, Counts]:
    """If either side is ill-formed, nothing matches."""
    expected, found = _triples(gold, plain), _triples(system, plain)
    broken = [bool(problems(graph)) for graph in (system, gold)]
    matched = 0 if any(broken) else exact_match(expected, found).matched
    triples = Counts(matched, found.total(), expected.total())
    return {"triples": triples, ILL_FORMED: Counts(0, *broken)}


def _triples(graph: Graph, plain: bool) -> Triples:
    outgoing = graph.outgoing()
    if plain:
        depths = dict.fromkeys(range(len(outgoing)), 0)
    else:
        outgoing = [list({edge.target: edge for edge in edges}.values()) for edges in outgoing]
        depths = _depths(outgoing)
    attributes: set[tuple[int, Hashable]] = set()
    relations: set[tuple[int, Hashable, int]] = set()
    for node, depth in depths.items():
        if graph.nodes[node].type != CONSTANT:
            attributes.add((node, (depth * bool(outgoing[node]), graph.nodes[node].label.lower())))
        for edge in outgoing[node]:
            if (target := graph.nodes[edge.target]).type == CONSTANT:
                words = target.label.strip("\"'").lower().split()
                attributes.add((node, (edge.role, *words[: None if plain else 1])))
            elif edge.role in _INVERTED:
                relations.add((edge.target, edge.role.removesuffix("Of"), node))
            else:
                relations.add((node, edge.role, edge.target))
    return Triples(len(outgoing), attributes, relations)


def _depths(outgoing: list[list[Edge]]) -> dict[int, int]:
    depths: dict[int, int] = {}
    stack = [(0, 1)] if outgoing else []
    while stack:
        node, depth = stack.pop()
        if node not in depths:
            depths[node] = depth
            stack += [(edge.target, depth + 1) for edge in reversed(outgoing[node])]
    return depths
