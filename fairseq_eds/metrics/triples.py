"""What the matcher takes and gives."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass
class Triples:
    """*attributes* are (node, fact) and *relations* are (source, role, target).

    *ternaries* are distinct (role, three different nodes, whether the last two may swap).
    Nodes with the same entry in *places* are likely to match. That changes only the time.
    """

    nodes: int
    attributes: set[tuple[int, Hashable]]
    relations: set[tuple[int, Hashable, int]]
    ternaries: list[tuple[Hashable, tuple[int, int, int], bool]] = field(default_factory=list)
    places: list[Hashable] = field(default_factory=list)

    def total(self) -> int:
        return len(self.attributes) + len(self.relations) + len(self.ternaries)

    def facts(self, swapped: bool = False) -> list[Facts]:
        """Return the triples on one, two and three nodes; if *swapped*, in each order allowed."""
        ones: Facts = [(("attribute", fact), (node,)) for node, fact in self.attributes]
        ones += [(("loop", role), (a,)) for a, role, b in self.relations if a == b]
        twos: Facts = [(role, (a, b)) for a, role, b in self.relations if a != b]
        threes: Facts = [(role, ends) for role, ends, _ in self.ternaries]
        if swapped:
            threes += [(role, (a, c, b)) for role, (a, b, c), swaps in self.ternaries if swaps]
        return [ones, twos, threes]


# What each triple says, and of which different nodes.
Facts = list[tuple[Hashable, tuple[int, ...]]]


class Match(NamedTuple):
    """*bound* exceeds *matched* only if the solver ran out of time."""

    matched: int
    bound: int
    mapping: dict[int, int]
