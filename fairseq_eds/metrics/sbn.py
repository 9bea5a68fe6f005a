"""Smatch on SBN, with the triples that the scorer of release 5.1.0 counts."""

from collections.abc import Hashable

from fairseq_eds.drs.sbn import problems
from fairseq_eds.drs.signature import CONSTANT
from fairseq_eds.graph import Graph
from fairseq_eds.metrics.counter import ILL_FORMED
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.metrics.matcher import Triples, exact_match

_INVERTED = frozenset(["InstanceOf", "AttributeOf", "ColourOf", "ContentOf", "PartOf", "SubOf"])


def count(gold: Graph, system: Graph) -> dict[str, Counts]:
    """If either side is ill-formed, nothing matches."""
    expected, found = _triples(gold), _triples(system)
    broken = [bool(problems(graph)) for graph in (system, gold)]
    matched = 0 if any(broken) else exact_match(expected, found).matched
    return {
        "triples": Counts(matched, found.total(), expected.total()),
        ILL_FORMED: Counts(0, *broken),
    }


def _triples(graph: Graph) -> Triples:
    """The scorer keeps the last role between two nodes, and only what the first box leads to."""
    outgoing = [{edge.target: edge.role for edge in edges} for edges in graph.outgoing()]
    numbers = {0: 0} if graph.nodes else {}
    attributes: set[tuple[int, Hashable]] = set()
    relations: set[tuple[int, Hashable, int]] = set()
    for source in (reached := list(numbers)):
        attributes.add((numbers[source], graph.nodes[source].label.lower()))
        for target, role in outgoing[source].items():
            node = graph.nodes[target]
            if node.type == CONSTANT:
                attributes.add((numbers[source], (role, node.label.strip("\"'").lower())))
                continue
            if target not in numbers:
                numbers[target] = len(numbers)
                reached.append(target)
            ends = numbers[source], numbers[target]
            if role in _INVERTED:
                role, ends = role[:-2], ends[::-1]
            relations.add((ends[0], role.lower(), ends[1]))
    return Triples(len(numbers), attributes, relations)
