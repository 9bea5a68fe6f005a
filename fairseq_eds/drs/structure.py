"""Which boxes of a DRS are above which. A box may use the referents of those above it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from fairseq_eds.drs.clauses import REF, Clause
from fairseq_eds.drs.signature import BOX, CHAINING, FIRST, NESTING, operators
from fairseq_eds.errors import Error

# Closing the order takes the square of the boxes for each level of nesting.
MAX_BOXES = 1000


class Structure:
    """Takes clauses that fit their operators. Sets of boxes are the bits of an integer."""

    def __init__(self, clauses: Sequence[Clause], release: str) -> None:
        self._numbers: dict[str, int] = defaultdict(lambda: len(self._numbers))
        nested: list[tuple[int, int]] = []
        ordered: list[tuple[int, int]] = []
        owners, users = defaultdict(list), defaultdict(set)
        self._dependent, holders = 0, _box_holders(release)
        for clause in clauses:
            operator, terms, box = clause.operator, clause.terms[1:], self._numbers[clause.terms[0]]
            if operator in holders and not clause.is_concept:
                pairs = zip(terms, holders[operator], strict=False)
                inner = [self._numbers[term] for term, slot in pairs if slot == BOX]
                self._dependent |= sum({1 << other for other in inner})
                if operator in NESTING:
                    nested += [(box, other) for other in inner]
                    nested += [(inner[0], inner[1])] if operator in CHAINING else []
                elif release != FIRST:
                    ordered += [(box, other) for other in inner]
            if operator == REF and len(terms) == 1:
                owners[terms[0]].append(box)
            else:
                for term in terms:
                    users[term].add(box)
        if len(self._numbers) > MAX_BOXES:
            raise Error(f"a DRS may have at most {MAX_BOXES:,} boxes")
        self._names = list(self._numbers)
        for term, boxes in users.items():
            if strangers := boxes.difference(owners[term]):
                ordered += [(owner, user) for owner in owners[term] for user in strangers]
        self._above = _close(len(self._names), nested, ordered)

    def loop(self) -> list[str]:
        """Return boxes that are all above each other, if there are any."""
        for box, above in enumerate(self._above):
            if above >> box & 1:
                return [self._names[b] for b in _members(above) if self._above[b] >> box & 1]
        return []

    def main_boxes(self) -> list[str]:
        """Of the boxes that no clause holds, return those that are above no other such box."""
        free = [box for box in range(len(self._names)) if not self._dependent >> box & 1]
        higher = 0
        for box in free:
            higher |= self._above[box]
        return [self._names[box] for box in free if not higher >> box & 1]

    def parts(self) -> list[list[str]]:
        """Return the groups of boxes that the order connects."""
        groups: list[int] = []
        for box, above in enumerate(self._above):
            own = above | 1 << box
            joined = [group for group in groups if group & own]
            groups = [group for group in groups if not group & own] + [own | sum(joined)]
        return [[self._names[box] for box in _members(group)] for group in groups]


@cache
def _box_holders(release: str) -> dict[str, str]:
    """Return the arguments' slots of each operator that takes a box."""
    return {name: slots[1:] for name, slots in operators(release).items() if BOX in slots[1:]}


def _close(count: int, nested: list[tuple[int, int]], ordered: list[tuple[int, int]]) -> list[int]:
    """Return the boxes above each box. What is above a nested box is also above its holder."""
    above = [0] * count
    for high, low in (*nested, *ordered):
        above[low] |= 1 << high
    while True:
        for middle in range(count):
            if higher := above[middle]:
                above = [mask | higher if mask >> middle & 1 else mask for mask in above]
        lifted = list(above)
        for holder, box in nested:
            for other in _members(above[box] & ~above[holder] & ~(1 << holder)):
                if not above[other] >> holder & 1:
                    lifted[holder] |= 1 << other
        if lifted == above:
            return above
        above = lifted


def _members(mask: int) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask).bit_length() - 1
        mask ^= lowest
