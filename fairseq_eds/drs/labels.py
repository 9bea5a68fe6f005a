"""The anchored model's label for a clause: the clause less its variables and its open value.

The value is a concept that the words spell, or a constant such as a name. ``_`` is a variable, and
the letter after ``REF`` says what sort of referent begins there.

>>> [split_clause(Clause.of(line), False) for line in ('b1 TPR t1 "now"', 'b1 Name x1 "kim"')]
[('TPR|_|"now"', None), ('Name|_|(*)', 'kim')]
>>> split_clause(Clause.of('b1 dog "n.01" x1'), True)
('_*_n', 'dog.n.01')
>>> template("_*_n", "dog.n.01")
('dog', ['_', '"n.01"', '_'])
"""

import re
from functools import lru_cache

from fairseq_eds.drs.clauses import REF, Clause, is_constant, slot_name
from fairseq_eds.drs.signature import BOX, any_slots
from fairseq_eds.drs.wordnet import PARTS_OF_SPEECH
from fairseq_eds.lexicon.labels import CONSTANT, LEMMA
from fairseq_eds.text.escapes import Escapes

# An inner box is the argument of some clause.
BOX_LABEL, INNER_BOX_LABEL = BOX_LABELS = ("box", "inner-box")
VARIABLE = "_"
CONCEPT_LABELS = {f"{LEMMA}_{pos}": pos for pos in PARTS_OF_SPEECH}
REFERENT_LABELS = {f"{REF}|{sort}": sort for sort in "xestp"}
# What a node is to a pointer.
NEITHER, A_BOX, A_REFERENT = range(3)

DEICTIC = frozenset(['"now"', '"speaker"', '"hearer"'])
_CLOSED = DEICTIC | {'"?"', '"+"', '"-"'}
_PARTS = Escapes(r"[|*]|^_")
_CONCEPT = re.compile(r"(.+)\.([nvar]\.[0-9]{2})")


def split_clause(clause: Clause, is_spelled: bool) -> tuple[str, str | None]:
    """Return the label and the value. *is_spelled* says that the words give the concept's lemma."""
    if is_spelled and clause.is_concept and not is_constant(clause.terms[-1]):
        sense = clause.terms[1].strip('"')
        return f"{LEMMA}_{sense[0]}", f"{clause.operator}.{sense}"
    parts, value = [_PARTS.apply(clause.operator)], None
    for term in clause.terms[1:]:
        if is_constant(term) and term not in _CLOSED and not clause.is_concept and value is None:
            parts.append(CONSTANT)
            value = term.strip('"')
        else:
            parts.append(_PARTS.apply(term) if is_constant(term) else VARIABLE)
    return "|".join(parts), value


def takes_value(label: str) -> bool:
    return label in CONCEPT_LABELS or CONSTANT in label


def template(label: str, value: str | None) -> tuple[str, list[str]] | None:
    """Return the operator and the terms, unless a value is needed and this is none."""
    if label in CONCEPT_LABELS:
        concept = _CONCEPT.fullmatch(value or "")
        return (concept[1], [VARIABLE, f'"{concept[2]}"', VARIABLE]) if concept else None
    if takes_value(label) and not value:
        return None
    operator, *parts = label.split("|")
    terms = [f'"{value}"' if part == CONSTANT else _PARTS.undo(part) for part in parts]
    return (_PARTS.undo(operator), [VARIABLE, *terms]) if operator and all(terms) else None


def kind_of(label: str) -> int:
    return A_BOX if label in BOX_LABELS else A_REFERENT if label in REFERENT_LABELS else NEITHER


@lru_cache(4096)
def wanted(label: str) -> dict[str, int]:
    """Return the roles that a node with this label must have, and the kind that each points to."""
    if label in ("", *BOX_LABELS) or not (found := template(label, "any.n.01")):
        return {}
    operator, terms = found
    slots = any_slots(operator, len(terms)) or BOX.ljust(len(terms))
    pairs = enumerate(zip(terms, slots, strict=True))
    return {
        slot_name(n): A_BOX if slot == BOX else A_REFERENT
        for n, (t, slot) in pairs
        if t == VARIABLE
    }
