"""Make any clauses a well-formed DRS, by the smallest change that a short search finds.

A change is as large as the number of clauses that Counter would see differently.

>>> lines = "b1 REF x1", 'b1 dog "n.01" x1', 'b2 bark "v.01" e1', "b2 Bites e1 x1"
>>> clauses, mended = repair(list(map(Clause.of, lines)), "2.2.0")
>>> list(map(str, clauses))
['b1 REF x1', 'b1 dog "n.01" x1', 'b1 REF e1', 'b2 bark "v.01" e1']
>>> dict(mended)
{'dropped clause': 1, 'added REF': 1, 'moved clause': 1}
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations

from fairseq_eds.drs import checking
from fairseq_eds.drs.checking import Fault, clause_fault, faults, structure_faults, uses
from fairseq_eds.drs.clauses import REF, Clause, variable_kinds, without_idle_refs
from fairseq_eds.drs.signature import BOX, CONSTANT, REFERENT
from fairseq_eds.drs.structure import MAX_BOXES

Clauses = list[Clause]

# Clauses to look at in one round of the search, over all its candidates.
_EFFORT = 6000


def repair(clauses: Sequence[Clause], release: str) -> tuple[Clauses, Counter[str]]:
    """Return well-formed clauses, which are the same if they were so, and what was done."""
    mended: Counter[str] = Counter()
    fitting = [fitted for clause in clauses if (fitted := _fit(clause, release, mended))]
    current = _without_clashes(fitting, release, mended)
    boxes = [name for name, kind in variable_kinds(current).items() if kind == BOX]
    if len(boxes) > MAX_BOXES:
        mended["merged boxes"] += len(boxes) - MAX_BOXES
        current = _merged(current, boxes[MAX_BOXES:], boxes[0])
    current = _bind(current, release, mended)
    effort = _EFFORT
    while found := structure_faults(current, release):
        current, done = _restructure(current, found[0], release, effort)
        mended += done
        effort = effort * 3 // 4
    return current, +mended


def _fit(clause: Clause, release: str, mended: Counter[str]) -> Clause | None:
    if not clause_fault(clause, release):
        return clause
    slots = checking.slots_of(clause, release) or ""
    terms = [
        '"' + term.replace('"', "") + '"' if '"' in term or slot == CONSTANT else term
        for term, slot in zip(clause.terms, slots, strict=False)
    ]
    if terms and not clause_fault(fitted := replace(clause, terms=tuple(terms)), release):
        mended["mended arguments"] += 1
        return fitted
    mended["dropped clause"] += 1
    return None


def _without_clashes(clauses: Clauses, release: str, mended: Counter[str]) -> Clauses:
    """Where one name is a box and a referent, rename the referent."""
    used = [use for clause in clauses for use in uses(clause.operator, clause.terms, release)]
    boxes, taken = {term for term, kind in used if kind == BOX}, {term for term, _ in used}
    names = {}
    for term in dict.fromkeys(term for term, kind in used if kind == REFERENT and term in boxes):
        names[term] = term
        while names[term] in taken:
            names[term] = REFERENT + names[term]
        taken.add(names[term])
    mended["renamed referent"] += len(names)

    def renamed(clause: Clause) -> Clause:
        pairs = zip(clause.terms, checking.slots_of(clause, release) or "", strict=True)
        return replace(clause, terms=tuple(t if s == BOX else names.get(t, t) for t, s in pairs))

    return list(map(renamed, clauses)) if names else clauses


def _bind(clauses: Clauses, release: str, mended: Counter[str]) -> Clauses:
    """Introduce each referent where it is first used, and each segment that a relation names."""
    found: dict[Clause, list[Fault]] = {}
    for fault in checking.binding_faults(clauses, release):
        found.setdefault(fault.clause, []).append(fault)
    result = []
    for clause in clauses:
        for fault in found.get(clause, ()):
            if fault.rule == checking.SEGMENT and clause.operator == "DRS":
                mended["dropped clause"] += 1
                break
            operator = REF if fault.rule == checking.UNBOUND else "DRS"
            result.append(replace(clause, operator=operator, terms=(clause.box, *fault.variables)))
            mended[f"added {operator}"] += 1
        else:
            result.append(clause)
            found.pop(clause, None)
    return result


def _restructure(
    clauses: Clauses, fault: Fault, release: str, effort: int
) -> tuple[Clauses, Counter[str]]:
    """Make the smallest edit that mends everything, or else one that leaves fewer boxes."""
    before = set(without_idle_refs(clauses))

    def size(candidate: tuple[str, Clauses]) -> tuple[int, int]:
        after = candidate[1]
        return len(before ^ set(without_idle_refs(after))), len(set(clauses) ^ set(after))

    if (count := effort // len(clauses) + 1) == 1:
        first, *others = fault.variables
        mended = Counter({"merged boxes": max(len(others), 1)})
        return _bind(_merged(clauses, others, first), release, mended), mended
    merges = sorted(islice(_merges(clauses, fault.variables), count), key=size)
    smaller = islice(_small_edits(clauses, fault.variables, release), count - 1)
    for kind, edited in sorted([*merges, *smaller], key=size):
        edited = _bind(edited, release, mended := Counter([kind]))
        if not faults(edited, release):
            return edited, mended
    kind, edited = merges[0]
    return _bind(edited, release, mended := Counter([kind])), mended


def _merges(clauses: Clauses, boxes: Sequence[str]) -> Iterator[tuple[str, Clauses]]:
    """A box that is above itself alone is merged with itself, which drops the clause at fault."""
    for old, new in permutations(boxes, 2) if len(boxes) > 1 else [(boxes[0], boxes[0])]:
        yield "merged boxes" if old != new else "dropped clause", _merged(clauses, [old], new)


def _merged(clauses: Clauses, olds: Sequence[str], new: str) -> Clauses:
    names = dict.fromkeys(olds, new)
    merged = dict.fromkeys(clause.renamed(names) for clause in clauses)
    return [clause for clause in merged if clause.terms.count(new) < 2]


def _small_edits(
    clauses: Clauses, boxes: Sequence[str], release: str
) -> Iterator[tuple[str, Clauses]]:
    involved = [p for p, clause in enumerate(clauses) if not set(boxes).isdisjoint(clause.terms)]
    for place in involved:
        if clauses[place].operator != REF:
            yield "dropped clause", clauses[:place] + clauses[place + 1 :]
    for box in dict.fromkeys([*boxes, *(clause.box for clause in clauses)]):
        for place in involved:
            if (clause := clauses[place]).box != box:
                moved = replace(clause, terms=(box, *clause.terms[1:]))
                yield "moved clause", [*clauses[:place], moved, *clauses[place + 1 :]]
