"""The graph that every format, notation and metric shares."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import penman
    from delphin.eds import EDS

Span = tuple[int, int]


@dataclass(slots=True)
class Node:
    """A predicate, anchored at ``text[span[0]:span[1]]``.

    *name* is the node's identifier in a file. Like *confidence*, it takes no part in equality.
    """

    label: str
    span: Span | None = None
    constant: str | None = None
    type: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    name: str | None = field(default=None, compare=False)
    confidence: float | None = field(default=None, compare=False)


@dataclass(frozen=True, order=True, slots=True)
class Edge:
    """An argument. Both ends are positions in ``Graph.nodes``."""

    source: int
    role: str
    target: int
    confidence: float | None = field(default=None, compare=False)


@dataclass(slots=True)
class Graph:
    """A semantic graph.

    *top* is a position in *nodes*. The parser sets *score* to the graph's log-probability,
    *offset* to where *text* began in running text, and *error* to why a line has no nodes.
    """

    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    top: int | None = None
    text: str | None = None
    id: str | None = None
    offset: int | None = None
    error: str | None = None
    score: float | None = field(default=None, compare=False)

    def outgoing(self) -> list[list[Edge]]:
        """Return each node's edges."""
        edges: list[list[Edge]] = [[] for _ in self.nodes]
        for edge in self.edges:
            edges[edge.source].append(edge)
        return edges

    def problems(self) -> list[str]:
        """Return the reasons why this is no valid EDS, if there are any.

        >>> Graph([Node("_rain_v_1", (3, 8))], top=0, text="It").problems()
        ['the span 3:8 of _rain_v_1 is not within the text']
        """
        positions = range(len(self.nodes))
        found = [
            f"an edge {edge.role} does not join two nodes"
            for edge in self.edges
            if edge.source not in positions or edge.target not in positions
        ]
        roles = Counter((edge.source, edge.role) for edge in self.edges)
        found += [f"node {node} has {role} twice" for (node, role), n in roles.items() if n > 1]
        limit = float("inf") if self.text is None else len(self.text)
        found += [
            f"the span {node.span[0]}:{node.span[1]} of {node.label} is not within the text"
            for node in self.nodes
            if node.span and not 0 <= node.span[0] <= node.span[1] <= limit
        ]
        if self.top is not None and self.top not in positions:
            found.append("the top is not a node")
        return found

    def encode(self, format: str = "eds") -> str:
        """Return the graph as ``eds``, ``eds-json``, ``penman`` or ``mrp``."""
        from fairseq_eds.formats import writer

        return writer(format).encode(self)

    def to_delphin(self) -> "EDS":
        """Return the graph as PyDelphin's ``EDS``."""
        from fairseq_eds.formats.pydelphin import to_eds

        return to_eds(self)

    def to_penman(self) -> "penman.Graph":
        """Return the graph as penman's ``Graph``."""
        from fairseq_eds.formats.penman import to_graph

        return to_graph(self)

    def __str__(self) -> str:
        return self.encode()
