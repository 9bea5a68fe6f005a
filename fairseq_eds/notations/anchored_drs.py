"""The anchored notation for a DRS: a step for each box and each clause, where it is aligned.

A clause points to its box and to its arguments, and a REF stands for its referent. A box stands
where its first clause does. The braces hold a concept that the words spell, or a constant.

>>> clauses = [Clause.of("b1 REF x1", [(0, 4)]), Clause.of('b1 dog "n.01" x1', [(0, 4)])]
>>> encode(to_graph(clauses, "Dogs."))
'>1 _*_n <1 {dog.n.01} :ARG2 #2 :IN #3 >1 REF|x <1 :IN #3 >1 box <1'
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairseq_eds.drs import labels
from fairseq_eds.drs.choices import Place
from fairseq_eds.drs.clauses import (
    REF,
    Clause,
    is_constant,
    slot_name,
    to_clauses,
    to_graph,
    variable_kinds,
)
from fairseq_eds.drs.lemmas import lemmas
from fairseq_eds.drs.signature import BOX, REFERENT
from fairseq_eds.graph import DRS, Edge, Graph, Node, Span
from fairseq_eds.notations.anchored import (
    Step,
    read_steps,
    repair,
    repair_steps,
    to_steps,
    write_steps,
)
from fairseq_eds.notations.anchoring import token_spans
from fairseq_eds.text.escapes import Escapes
from fairseq_eds.text.tokens import Token, tokenize

__all__ = ["decode", "encode", "repair"]
FRAMEWORK = DRS

_VALUES = Escapes(r"[\s|=}]")


def encode(graph: Graph) -> str:
    tokens = tokenize(graph.text or "")
    return write_steps(to_steps(_skeleton(to_clauses(graph), tokens), tokens))


def decode(line: str, text: str, lexicon: object = None) -> Graph:
    tokens = tokenize(text)
    return to_graph(clauses_of(repair_steps(read_steps(line), len(tokens)), tokens), text)


def value_of(step: Step) -> str | None:
    value = _VALUES.undo(step.bundle[1:-1])
    return value if value.split() == [value] else None


def with_value(step: Step, value: str) -> Step:
    return replace(step, bundle=f"{{{_VALUES.apply(value)}}}")


def observations(line: str, text: str) -> Iterator[tuple[str, str, str]]:
    """Yield the label, the words and the value of each step that has one."""
    tokens = tokenize(text)
    for step in read_steps(line):
        if value := value_of(step):
            yield step.label, Place.of(tokens, step.start, step.end).words, value


def clauses_of(
    steps: Sequence[Step], tokens: Sequence[Token], confidences: Sequence[float] = ()
) -> list[Clause]:
    """A clause without a box goes in the first. One that lacks anything else is left out."""
    counts: Counter[str] = Counter()
    names = {}
    for number, step in enumerate(steps, 1):
        if (
            sort := BOX
            if step.label in labels.BOX_LABELS
            else labels.REFERENT_LABELS.get(step.label)
        ):
            counts[sort] += 1
            names[number] = f"{sort}{counts[sort]}"
    clauses = []
    for number, step in enumerate(steps, 1):
        template = labels.template(step.label, value_of(step))
        if step.label in labels.BOX_LABELS or not template:
            continue
        operator, terms = template
        found = [
            names.get(step.edges.get(slot_name(n), 0), "") if term == labels.VARIABLE else term
            for n, term in enumerate(terms)
        ]
        found[0] = found[0] or f"{BOX}1"
        found[1:] = [names[number]] if number in names else found[1:]
        if all(found) and " ".join([operator, *found]).split() == [operator, *found]:
            span = tokens[step.start - 1].start, tokens[step.end - 1].end
            confidence = confidences[number - 1] if confidences else None
            clauses.append(Clause(operator, tuple(found), (span,), confidence))
    # As in the releases, a word's referents come before what is said of them.
    return sorted(clauses, key=lambda clause: (clause.spans[0][1], clause.operator != REF))


def _skeleton(clauses: Sequence[Clause], tokens: Sequence[Token]) -> Graph:
    """Return a graph with the labels of the steps, and their values as types."""
    nodes = []
    places: dict[str, int] = {}
    for place, clause in enumerate(clauses):
        spelled = _spelling_span(clause, tokens)
        label, value = labels.split_clause(clause, spelled is not None)
        if clause.operator == REF and places.setdefault(clause.terms[-1], place) == place:
            label = f"{REF}|{clause.terms[-1][0]}"
            label = label if label in labels.REFERENT_LABELS else f"{REF}|{REFERENT}"
        nodes.append(Node(label, spelled or min(clause.spans, default=None), type=value))
    spans: dict[str, list[Span]] = {}
    for clause, node in zip(clauses, nodes, strict=True):
        spans.setdefault(clause.box, []).extend(filter(None, [node.span]))
    arguments = {term for clause in clauses for term in clause.terms[1:]}
    for name, kind in variable_kinds(clauses).items():
        if kind == BOX:
            places[name] = len(nodes)
            label = labels.INNER_BOX_LABEL if name in arguments else labels.BOX_LABEL
            nodes.append(Node(label, min(spans.get(name, ()), default=None)))
    edges = [
        Edge(place, slot_name(position), places[term])
        for place, clause in enumerate(clauses)
        for position, term in enumerate(clause.terms)
        if not is_constant(term) and places.get(term, place) != place
    ]
    return Graph(nodes, edges)


def _spelling_span(clause: Clause, tokens: Sequence[Token]) -> Span | None:
    """Return the first alignment of a concept whose words give its lemma."""
    aligned = Graph([Node("", span) for span in clause.spans if clause.is_concept])
    for node, span in zip(aligned.nodes, token_spans(aligned, tokens), strict=True):
        if span:
            words, following = Place.of(tokens, *span)
            if clause.operator in lemmas(words, clause.terms[1][1], following):
                return node.span
    return None
