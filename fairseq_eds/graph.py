"""The graph that every format, notation and metric shares."""

from dataclasses import dataclass, field

lazy import penman
lazy from delphin import eds

from fairseq_eds.errors import Error
lazy from fairseq_eds.drawing import draw
lazy from fairseq_eds.drs.clauses import Clause, to_clauses
lazy from fairseq_eds.formats import writer
lazy from fairseq_eds.formats.penman import to_graph
lazy from fairseq_eds.formats.pydelphin import to_eds
lazy from fairseq_eds.validity import problems

Span = tuple[int, int]

# The frameworks. A DRS in clauses and one in Simplified Box Notation are different graphs.
EDS, DRS, SBN = "eds", "drs", "sbn"


@dataclass(slots=True)
class Node:
    """A predicate, anchored at ``text[span[0]:span[1]]``.

    *name* is the node's identifier in a file. Like *confidence*, it takes no part in equality.
    A clause of a DRS can be aligned to *other_spans* as well.
    """

    label: str
    span: Span | None = None
    constant: str | None = None
    type: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    name: str | None = field(default=None, compare=False)
    confidence: float | None = field(default=None, compare=False)
    other_spans: tuple[Span, ...] = ()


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
    framework: str = EDS

    def outgoing(self) -> list[list[Edge]]:
        """Return each node's edges."""
        edges: list[list[Edge]] = [[] for _ in self.nodes]
        for edge in self.edges:
            edges[edge.source].append(edge)
        return edges

    def problems(self) -> list[str]:
        """Return the reasons why this is no valid EDS or well-formed DRS, if there are any.

        >>> Graph([Node("_rain_v_1", (3, 8))], top=0, text="It").problems()
        ['the span 3:8 of _rain_v_1 is not within the text']
        """
        return problems(self)

    def encode(self, format: str | None = None) -> str:
        """Return the graph in one of its framework's formats; by default, in the first.

        An EDS has ``eds``, ``eds-json``, ``penman`` and ``mrp``; a DRS, ``clauses`` or ``sbn``.
        """
        return writer(format, self.framework).encode(self)

    def clauses(self) -> list[Clause]:
        """Return the clauses of a DRS."""
        self._need(DRS)
        return to_clauses(self)

    def to_delphin(self) -> eds.EDS:
        """Return the graph as PyDelphin's ``EDS``."""
        self._need(EDS)
        return to_eds(self)

    def to_penman(self) -> penman.Graph:
        """Return the graph as penman's ``Graph``."""
        self._need(EDS)
        return to_graph(self)

    def to_svg(self, gold: Graph | None = None) -> str:
        """Return a picture, which marks what is missing, extra and wrong if *gold* is given."""
        return draw([(self, gold)])

    def _repr_svg_(self) -> str:
        """Jupyter shows this."""
        return self.to_svg()

    def _need(self, framework: str) -> None:
        if self.framework != framework:
            raise Error(f"this graph is {self.framework.upper()}, not {framework.upper()}")

    def __str__(self) -> str:
        return self.encode()
