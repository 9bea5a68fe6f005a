"""A DRS as a list of clauses, and as the graph that everything shares.

The graph has a node for each clause and then one for each variable. A clause has an edge ``IN``
to its box, and ``ARG1`` and ``ARG2`` to its variables; a constant is a property of that name.

>>> graph = to_graph([Clause.of("b1 REF x1"), Clause.of('b1 Name x1 "kim"')])
>>> [node.label for node in graph.nodes], graph.nodes[1].properties
(['REF', 'Name', 'box', 'referent'], {'ARG2': '"kim"'})
>>> str(to_clauses(graph)[1])
'b1 Name x1 "kim"'
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fairseq_eds.drs.signature import BOX, REFERENT, any_slots
from fairseq_eds.graph import DRS, Edge, Graph, Node, Span

REF = "REF"
SENSE = re.compile(r'"[nvar]\.[0-9]{2}"')
VARIABLE_LABELS = {BOX: "box", REFERENT: "referent"}


def slot_name(position: int) -> str:
    return f"ARG{position}" if position else "IN"


def is_constant(term: str) -> bool:
    return term[0] == '"'


@dataclass(frozen=True, slots=True)
class Clause:
    """*terms* are the box and then the arguments. *spans* align the clause to the text."""

    operator: str
    terms: tuple[str, ...]
    spans: tuple[Span, ...] = field(default=(), compare=False)
    confidence: float | None = field(default=None, compare=False)

    @classmethod
    def of(cls, line: str, spans: Iterable[Span] = ()) -> "Clause":
        box, *rest = line.split()
        return cls("".join(rest[:1]), (box, *rest[1:]), tuple(spans))

    @property
    def box(self) -> str:
        return self.terms[0]

    @property
    def is_concept(self) -> bool:
        return len(self.terms) > 1 and SENSE.fullmatch(self.terms[1]) is not None

    def renamed(self, names: Mapping[str, str]) -> "Clause":
        return replace(self, terms=tuple(names.get(term, term) for term in self.terms))

    def __str__(self) -> str:
        return " ".join([self.box, self.operator, *self.terms[1:]]).rstrip()


def variable_kinds(clauses: Sequence[Clause]) -> dict[str, str]:
    """Say of each variable whether it is a box or a referent, as its first use has it."""
    kinds: dict[str, str] = {}
    for clause in clauses:
        slots = "" if clause.is_concept else any_slots(clause.operator, len(clause.terms))
        for position, term in enumerate(clause.terms):
            if not is_constant(term):
                is_box = not position or slots[position : position + 1] == BOX
                kinds.setdefault(term, BOX if is_box else REFERENT)
    return kinds


def without_idle_refs(clauses: Sequence[Clause]) -> list[Clause]:
    """Drop each REF whose own box uses the referent, and so implies it."""
    used = {(c.box, term) for c in clauses if c.operator != REF for term in c.terms[1:]}
    return [clause for clause in clauses if clause.operator != REF or clause.terms not in used]


def to_graph(clauses: Sequence[Clause], text: str | None = None) -> Graph:
    kinds = variable_kinds(clauses)
    places = {name: place for place, name in enumerate(kinds, len(clauses))}
    graph = Graph(text=text, framework=DRS)
    for source, clause in enumerate(clauses):
        span, *others = clause.spans or [None]
        node = Node(clause.operator, span, confidence=clause.confidence)
        node.other_spans = tuple(filter(None, others))
        for position, term in enumerate(clause.terms):
            if is_constant(term):
                node.properties[slot_name(position)] = term
            else:
                graph.edges.append(Edge(source, slot_name(position), places[term]))
        graph.nodes.append(node)
    graph.nodes += [Node(VARIABLE_LABELS[k], type=k, name=name) for name, k in kinds.items()]
    return graph


def to_clauses(graph: Graph) -> list[Clause]:
    names = [node.name or f"{node.type}{place}" for place, node in enumerate(graph.nodes)]
    clauses = []
    for node, edges in zip(graph.nodes, graph.outgoing(), strict=True):
        if node.type is None:
            slots = node.properties | {edge.role: names[edge.target] for edge in edges}
            terms = tuple(slots[slot_name(position)] for position in range(len(slots)))
            spans = (node.span, *node.other_spans) if node.span else ()
            clauses.append(Clause(node.label, terms, spans, node.confidence))
    return clauses
