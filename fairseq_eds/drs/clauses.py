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
from functools import lru_cache

from fairseq_eds.drs.signature import BOX, REFERENT, any_slots
from fairseq_eds.graph import DRS, Edge, Graph, Node, Span

REF = "REF"
SENSE = re.compile(r'"[nvar]\.[0-9]{2}"')
VARIABLE_LABELS = {BOX: "box", REFERENT: "referent"}
# Variables have few names, so most clauses of a corpus are repeats. Work on each is done once.
remembered = lru_cache(16_384)


def slot_name(position: int) -> str:
    return f"ARG{position}" if position else "IN"


def is_constant(term: str) -> bool:
    return term[0] == '"'


def is_concept(terms: tuple[str, ...]) -> bool:
    return len(terms) > 1 and SENSE.fullmatch(terms[1]) is not None


# Never changed, but a frozen one takes four times as long to make.
@dataclass(unsafe_hash=True, slots=True)
class Clause:
    """*terms* are the box and then the arguments. *spans* align the clause to the text."""

    operator: str
    terms: tuple[str, ...]
    spans: tuple[Span, ...] = field(default=(), compare=False)
    confidence: float | None = field(default=None, compare=False)

    @classmethod
    def of(cls, line: str, spans: Iterable[Span] = ()) -> Clause:
        return cls(*_split(line), tuple(spans))

    @property
    def box(self) -> str:
        return self.terms[0]

    @property
    def is_concept(self) -> bool:
        return is_concept(self.terms)

    def renamed(self, names: Mapping[str, str]) -> Clause:
        return replace(self, terms=tuple(names.get(term, term) for term in self.terms))

    def __str__(self) -> str:
        return " ".join([self.box, self.operator, *self.terms[1:]]).rstrip()


@remembered
def _split(line: str) -> tuple[str, tuple[str, ...]]:
    terms = line.split()
    return terms.pop(1) if len(terms) > 1 else "", tuple(terms)


def variable_kinds(clauses: Sequence[Clause]) -> dict[str, str]:
    """Say of each variable whether it is a box or a referent, as its first use has it."""
    kinds: dict[str, str] = {}
    for clause in clauses:
        for _, term, kind in _filled_slots(clause.operator, clause.terms)[1]:
            if term not in kinds:
                kinds[term] = kind
    return kinds


@remembered
def _filled_slots(
    operator: str, terms: tuple[str, ...]
) -> tuple[dict[str, str], list[tuple[str, str, str]]]:
    """Return the constants by their slots, and the slot, name and kind of each variable."""
    slots = "" if is_concept(terms) else any_slots(operator, len(terms))
    constants, variables = {}, []
    for position, term in enumerate(terms):
        if is_constant(term):
            constants[slot_name(position)] = term
        else:
            is_box = not position or slots[position : position + 1] == BOX
            variables.append((slot_name(position), term, BOX if is_box else REFERENT))
    return constants, variables


def without_idle_refs(clauses: Sequence[Clause]) -> list[Clause]:
    """Drop each REF whose own box uses the referent, and so implies it."""
    used = {(c.terms[0], term) for c in clauses if c.operator != REF for term in c.terms[1:]}
    return [clause for clause in clauses if clause.operator != REF or clause.terms not in used]


def to_graph(clauses: Sequence[Clause], text: str | None = None) -> Graph:
    nodes, edges, variables = [], [], []
    places: dict[str, int] = {}
    for source, clause in enumerate(clauses):
        constants, uses = _filled_slots(clause.operator, clause.terms)
        node = Node(clause.operator, None, None, None, constants.copy(), None, clause.confidence)
        if clause.spans:
            node.span, node.other_spans = clause.spans[0], clause.spans[1:]
        nodes.append(node)
        for slot, name, kind in uses:
            if name not in places:
                places[name] = len(clauses) + len(places)
                variables.append(Node(VARIABLE_LABELS[kind], None, None, kind, {}, name))
            edges.append(_edge(source, slot, places[name]))
    return Graph(nodes + variables, edges, text=text, framework=DRS)


_edge = remembered(Edge)


def to_clauses(graph: Graph) -> list[Clause]:
    nodes = graph.nodes
    slots = [node.properties.copy() for node in nodes]
    for edge in graph.edges:
        target = nodes[edge.target]
        slots[edge.source][edge.role] = target.name or f"{target.type}{edge.target}"
    return [
        Clause(
            node.label,
            tuple(map(own.__getitem__, _slot_names(len(own)))),
            (node.span, *node.other_spans) if node.span else (),
            node.confidence,
        )
        for node, own in zip(nodes, slots, strict=True)
        if node.type is None
    ]


@remembered
def _slot_names(count: int) -> list[str]:
    return list(map(slot_name, range(count)))
