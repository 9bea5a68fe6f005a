"""Files refer to nodes by name, and graphs by position."""

import re
from collections.abc import Iterable
from itertools import count

from fairseq_eds.errors import FormatError
from fairseq_eds.graph import Edge, Graph, Node, Span

_PLAIN_NAME = re.compile(r"[a-z_]+[0-9]+")


def node_names(graph: Graph) -> list[str]:
    """Return the nodes' own names if every format can write them, or else new ones."""
    names = [node.name or "" for node in graph.nodes]
    if len(set(names)) == len(names) and all(map(_PLAIN_NAME.fullmatch, names)):
        return names
    typed, untyped = count(2), count(1)
    return [
        f"{node.type}{next(typed)}" if node.type in tuple("exihpu") else f"_{next(untyped)}"
        for node in graph.nodes
    ]


def assemble(
    nodes: list[Node],
    edges: Iterable[tuple[str | None, str, str]],
    top: str | None,
    graph_id: str | None = None,
) -> Graph:
    """Build a graph from named nodes. An edge that is given twice counts once."""
    positions: dict[str | None, int] = {}
    for position, node in enumerate(nodes):
        if positions.setdefault(node.name, position) != position:
            raise FormatError(f"two nodes are called {node.name}", graph_id=graph_id)

    def find(name: str | None, what: str) -> int:
        if name not in positions:
            raise FormatError(f"{what} names {name}, which is no node", graph_id=graph_id)
        return positions[name]

    found = dict.fromkeys(
        Edge(find(source, f"the edge {role}"), role, find(target, f"the edge {role}"))
        for source, role, target in edges
    )
    return Graph(nodes, list(found), None if top is None else find(top, "the top"), id=graph_id)


def span_or_none(start: int, end: int) -> Span | None:
    """DELPH-IN's tools write -1:-1 for a node without a span."""
    return None if start == end == -1 else (start, end)


def roles_by_node(graph: Graph) -> list[dict[str, str]]:
    """Return each node's targets by role, for formats that cannot repeat a role."""
    names = node_names(graph)
    roles: list[dict[str, str]] = [{} for _ in names]
    for edge in graph.edges:
        if roles[edge.source].setdefault(edge.role, names[edge.target]) != names[edge.target]:
            raise FormatError(
                f"{graph.nodes[edge.source].label} has {edge.role} twice, "
                "which this format cannot hold"
            )
    return roles
