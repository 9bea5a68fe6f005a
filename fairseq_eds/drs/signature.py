"""The operators of each release of the Parallel Meaning Bank, and what they take.

A string of slots has one letter for the clause's own box, and one for each argument.
"""

from functools import cache

BOX, REFERENT, CONSTANT, TERM = "b", "x", "c", "t"
CONCEPT_SLOTS = "bct"
FIRST, THIRD, FOURTH = RELEASES = ("2.2.0", "3.0.0", "4.0.0")

SYMMETRIC = frozenset(["EQU", "NEQ", "APX", "TAB"])
# These put their boxes directly below their own, and the last two also the second below the first.
NESTING = frozenset(["NOT", "POS", "NEC", "DRS", "DIS", "PRP", "Proposition", "IMP", "DUP"])
CHAINING = frozenset(["IMP", "DUP"])

COMPARISONS = "EQU NEQ APX LES LEQ TPR TAB TIN SZP SZN SXP SXN STI STO SY1 SY2 SXY"
_RELATIONS = """BACKGROUND COMMENTARY CONTINUATION CONTRAST ELABORATION EXPLANATION INSTANCE
    NARRATION PARALLEL PRECONDITION RESULT TOPIC"""
_LATER_RELATIONS = """ALTERNATION ATTRIBUTION CONDITION CONSEQUENCE NEGATION NECESSITY POSSIBILITY
    SOURCE PRESUPPOSITION"""
_ROLES = """Agent Asset Attribute Beneficiary Causer Co-Agent Co-Patient Co-Theme Destination
    Duration Experiencer Finish Frequency Goal Instrument Location Manner Material Path Patient
    Pivot Product Recipient Result Source Start Stimulus Theme Time Topic Value Colour Creator
    ContentOf Content MadeOf Name Of Owner PartOf Quantity Role Title Unit User ClockTime
    DayOfMonth DayOfWeek Decade MonthOfYear YearOfCentury Affector Context Equal Extent
    Precondition Part Measure Cause Order Participant"""
_LATER_ROLES = "AttributeOf Consumer Instance Bearer ColourOf Degree Operand Player Sub SubOf"
ALL_ROLES = frozenset(f"{_ROLES} {_LATER_ROLES}".split())


@cache
def operators(release: str) -> dict[str, str]:
    """Return the slots of each operator and role."""
    groups = [("REF", "bx"), ("NOT POS NEC", "bb"), ("IMP DIS DUP", "bbb"), ("PRP", "bxb")]
    groups.append((f"{COMPARISONS} {_ROLES}", "btt"))
    if release == FIRST:
        groups += [("DRS", "bb"), (_RELATIONS, "bbb")]
    else:
        groups += [(f"{_RELATIONS} {_LATER_RELATIONS}", "bb"), (_LATER_ROLES, "btt")]
        groups.append(("Name", "btc"))
    table = {name: slots for names, slots in groups for name in names.split()}
    if release == FOURTH:
        table = {f"{role}Of": table[role] for role in ALL_ROLES} | table | {"Proposition": "bxb"}
    return table


def any_slots(operator: str, count: int) -> str:
    """Return the operator's slots in a release where it has *count* of them, or else none."""
    found = (operators(release).get(operator, "") for release in (FIRST, FOURTH))
    return next((slots for slots in found if len(slots) == count), "")
