"""Lay a system's EDS over the gold one."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from fairseq_eds.drawing.marks import EXTRA, MISSING, PLAIN, WRONG, Mark
from fairseq_eds.graph import Edge, Graph, Node

TOP = "TOP"


class MarkedNode(NamedTuple):
    node: Node
    label: str
    mark: Mark


class MarkedEdge(NamedTuple):
    """The top is an edge without a source."""

    source: int | None
    target: int
    label: str
    mark: Mark


def overlay(graph: Graph, gold: Graph | None) -> tuple[list[MarkedNode], list[MarkedEdge]]:
    """Return the system's parts and then the missing ones. Without *gold*, all are plain."""
    if gold is None:
        nodes = [MarkedNode(node, _label(node), PLAIN) for node in graph.nodes]
        return nodes, [MarkedEdge(a, b, role, PLAIN) for a, role, b in _edges(graph)]
    keys = (lambda n: (n.span, n.label.lower()), lambda n: n.span, _label_and_start, _label_and_end)
    pairs, missing = _pair_off(graph.nodes, gold.nodes, keys)
    nodes = []
    for place, node in enumerate(graph.nodes):
        ours, theirs = _contrast(node, gold.nodes[pairs[place]]) if place in pairs else ("", "")
        mark = EXTRA if place not in pairs else WRONG if theirs else PLAIN
        nodes.append(MarkedNode(node, mark.label(f"{_label(node)} {ours}".strip(), theirs), mark))
    places: dict[int | None, int] = {theirs: ours for ours, theirs in pairs.items()}
    for place in missing:
        places[place], node = len(nodes), gold.nodes[place]
        nodes.append(MarkedNode(node, MISSING.label(_label(node)), MISSING))

    found = _edges(graph)
    expected = [(places.get(a), role, places[b]) for a, role, b in _edges(gold)]
    pairs, missing = _pair_off(found, expected, (lambda edge: edge, lambda edge: edge[::2]))
    edges = []
    for place, (source, role, target) in enumerate(found):
        other = expected[pairs[place]][1] if place in pairs else None
        mark = PLAIN if other == role else WRONG if other else EXTRA
        edges.append(
            MarkedEdge(source, target, mark.label(role, other if mark == WRONG else None), mark)
        )
    lacking = (expected[place] for place in missing)
    return nodes, edges + [MarkedEdge(a, b, MISSING.label(role), MISSING) for a, role, b in lacking]


def _edges(graph: Graph) -> list[tuple[int | None, str, int]]:
    def triple(edge: Edge) -> tuple[int | None, str, int]:
        return edge.source, edge.role.upper(), edge.target

    return [*map(triple, graph.edges), *([] if graph.top is None else [(None, TOP, graph.top)])]


def _label(node: Node) -> str:
    return node.label if node.constant is None else f'{node.label}("{node.constant}")'


def _label_and_start(node: Node) -> Hashable:
    return node.label.lower(), node.span and node.span[0]


def _label_and_end(node: Node) -> Hashable:
    return node.label.lower(), node.span and node.span[1]


def _contrast(ours: Node, theirs: Node) -> tuple[str, str]:
    """Return what to add to our label, and what gold has instead. Not all files have properties."""
    if (ours.label.lower(), ours.constant) != (theirs.label.lower(), theirs.constant):
        return "", _label(theirs)
    if ours.span != theirs.span:
        a, b = ("<{}:{}>".format(*node.span or (-1, -1)) for node in (ours, theirs))
        return a, b
    own, other = ({k.upper(): v.lower() for k, v in n.properties.items()} for n in (ours, theirs))
    keys = [key for key in own if other.get(key, own[key]) != own[key]]
    return ", ".join(f"{key} {own[key]}" for key in keys), ", ".join(other[key] for key in keys)


def _pair_off[T](
    ours: Sequence[T], theirs: Sequence[T], keys: Sequence[Callable[[T], Hashable]]
) -> tuple[dict[int, int], list[int]]:
    """Pair what agrees in one key after another. Return the pairs, and what is left of *theirs*."""
    pairs: dict[int, int] = {}
    left = list(range(len(theirs)))
    for key in keys:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for place in left:
            waiting[key(theirs[place])].append(place)
        for place, item in enumerate(ours):
            if place not in pairs and waiting[key(item)]:
                pairs[place] = waiting[key(item)].popleft()
        left = sorted(place for places in waiting.values() for place in places)
    return pairs, left
