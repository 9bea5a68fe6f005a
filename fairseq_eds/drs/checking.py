"""Whether a DRS is well-formed, by the rules of the Parallel Meaning Bank's own checker.

>>> for fault in faults([Clause.of("b1 NOT b2"), Clause.of('b2 dog "n.01" x1')], "2.2.0"):
...     print(fault)
unbound referent: no REF introduces x1, in: b2 dog "n.01" x1
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fairseq_eds.drs.clauses import REF, Clause, is_constant, remembered
from fairseq_eds.drs.signature import (
    BOX,
    CONCEPT_SLOTS,
    CONSTANT,
    FIRST,
    FOURTH,
    NESTING,
    REFERENT,
    RELEASES,
    TERM,
    operators,
)
from fairseq_eds.drs.structure import Structure

UNKNOWN, ARITY, ARGUMENT = "unknown operator", "number of arguments", "kind of argument"
CLASH, UNBOUND, SEGMENT = "box and referent", "unbound referent", "discourse segments"
LOOP, MAIN_BOX, UNCONNECTED = "loop", "no main box", "unconnected boxes"

_TERM = re.compile(r'"[^"]+"|[^"]+')
_LEMMA = re.compile(r"[.']|[^\W_]")
_OF_SEGMENTS = {"DRS", *(name for name, slots in operators(FIRST).items() if slots == "bbb")}
_WANTED = {BOX: "box", REFERENT: "referent", CONSTANT: "constant"}


class Fault(NamedTuple):
    """*variables* are those that break the *rule*."""

    rule: str
    detail: str
    clause: Clause
    variables: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.rule}: {self.detail}, in: {self.clause}"


def faults(clauses: Sequence[Clause], release: str) -> list[Fault]:
    """Return the faults of the first kind that has any. A later rule needs the earlier ones."""
    flaws = [_flaw(clause.operator, clause.terms, release) for clause in clauses]
    if any(flaws):
        return [Fault(*flaw, clause) for flaw, clause in zip(flaws, clauses, strict=True) if flaw]
    used = {use for clause in clauses for use in uses(clause.operator, clause.terms, release)}
    if len(used) > len(dict(used)):
        return list(_clashes(clauses, release))
    known = {clause.terms[1] for clause in clauses if clause.operator == REF}
    if any(kind == REFERENT and term not in known for term, kind in used):
        return binding_faults(clauses, release)
    return list(_segments(clauses, release)) or structure_faults(clauses, release)


def likeliest_release(drss: Iterable[Sequence[Clause]]) -> str:
    """Return the earliest release in which the fewest clauses are wrong."""
    distinct = {(clause.operator, clause.terms): clause for clauses in drss for clause in clauses}
    shapes = {
        (clause.operator, *map(is_constant, clause.terms)): clause
        for clause in distinct.values()
        if not clause.is_concept
    }
    return min(RELEASES, key=lambda r: sum(bool(clause_fault(c, r)) for c in shapes.values()))


def slots_of(clause: Clause, release: str) -> str | None:
    if clause.is_concept and (release != FOURTH or _LEMMA.match(clause.operator)):
        return CONCEPT_SLOTS
    return operators(release).get(clause.operator)


def clause_fault(clause: Clause, release: str) -> Fault | None:
    flaw = _flaw(clause.operator, clause.terms, release)
    return Fault(*flaw, clause) if flaw else None


@remembered
def _flaw(operator: str, terms: tuple[str, ...], release: str) -> tuple[str, str] | None:
    if (slots := slots_of(Clause(operator, terms), release)) is None:
        return UNKNOWN, f"release {release} has no {operator or 'such clause'}"
    if len(slots) != len(terms):
        return ARITY, f"{operator} takes {len(slots) - 1}"
    for term, slot in zip(terms, slots, strict=True):
        if not _TERM.fullmatch(term):
            return ARGUMENT, f"{term} has its quotes wrong"
        if slot != TERM and is_constant(term) != (slot == CONSTANT):
            return ARGUMENT, f"{term} is no {_WANTED[slot]}"
    return None


@remembered
def uses(operator: str, terms: tuple[str, ...], release: str) -> list[tuple[str, str]]:
    """Return each variable of a clause without a fault, and whether it is a box or a referent."""
    pairs = zip(terms, slots_of(Clause(operator, terms), release) or "", strict=True)
    return [(t, BOX if slot == BOX else REFERENT) for t, slot in pairs if not is_constant(t)]


def binding_faults(clauses: Sequence[Clause], release: str) -> list[Fault]:
    return [*_unbound(clauses, release), *_segments(clauses, release)]


def structure_faults(clauses: Sequence[Clause], release: str) -> list[Fault]:
    structure = Structure(clauses, release)
    if boxes := structure.loop():
        rule, detail = LOOP, "nesting and the use of referents put {} above itself"
    elif release == FIRST:
        boxes = structure.main_boxes()
        rule, detail = MAIN_BOX, "one outer box must be below all others, and {} is not"
    else:
        boxes = [part[0] for part in structure.parts()]
        rule, detail = UNCONNECTED, "nothing connects {} to the rest"
    if rule != LOOP and len(boxes) < 2:
        return []
    clause = next(clause for clause in clauses if boxes[-1] in clause.terms)
    return [Fault(rule, detail.format(boxes[-1]), clause, tuple(boxes))]


def _clashes(clauses: Sequence[Clause], release: str) -> Iterator[Fault]:
    kinds: dict[str, str] = {}
    for clause in clauses:
        for term, kind in uses(clause.operator, clause.terms, release):
            if kind != kinds.setdefault(term, kind):
                yield Fault(CLASH, f"{term} is used as both", clause, (term,))


def _unbound(clauses: Sequence[Clause], release: str) -> Iterator[Fault]:
    known = {clause.terms[1] for clause in clauses if clause.operator == REF}
    for clause in clauses:
        for term, kind in uses(clause.operator, clause.terms, release):
            if kind == REFERENT and term not in known:
                known.add(term)
                yield Fault(UNBOUND, f"no REF introduces {term}", clause, (term,))


def _segments(clauses: Sequence[Clause], release: str) -> Iterator[Fault]:
    introduced: dict[tuple[str, ...], Clause] = {}
    related: dict[tuple[str, ...], Clause] = {}
    for clause in clauses if release == FIRST else ():
        if clause.operator not in _OF_SEGMENTS:
            continue
        slots = slots_of(clause, FIRST)
        if clause.operator == "DRS" and slots == "bb":
            introduced[clause.terms] = clause
        elif clause.operator not in NESTING and slots == "bbb":
            related |= {(clause.box, box): clause for box in clause.terms[1:]}
    for (outer, box), clause in (introduced | related).items():
        if (outer, box) not in related:
            yield Fault(SEGMENT, f"no relation of {outer} names {box}", clause, (box,))
        elif (outer, box) not in introduced:
            yield Fault(SEGMENT, f"no DRS clause of {outer} introduces {box}", clause, (box,))
