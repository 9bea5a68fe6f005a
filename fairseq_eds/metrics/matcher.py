"""The one-to-one mapping of two graphs' nodes under which the most triples agree.

An assignment problem in which each end of an edge earns its share gives an upper bound. Climbing
from a guess often meets that bound. The other pairs go to an integer program.
"""

import time
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, product
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp
from scipy.sparse import csc_array

from fairseq_eds.errors import Error

SECONDS_PER_PAIR = 30.0
MAX_NODES = 5000
# Pairs of facts, or of edges, that could agree. The solver cannot even begin on more links in time.
MAX_CANDIDATES, _MAX_SOLVED_LINKS = 10_000_000, 200_000
_ROUNDING = 1e-4
_OUT_OF_TIME = 1

_Edge = tuple[Hashable, tuple[int, ...], bool]


@dataclass
class Triples:
    """*attributes* are (node, fact) and *relations* are (source, role, target).

    *ternaries* are distinct (role, three different nodes, whether the last two may swap).
    """

    nodes: int
    attributes: set[tuple[int, Hashable]]
    relations: set[tuple[int, Hashable, int]]
    ternaries: list[tuple[Hashable, tuple[int, int, int], bool]] = field(default_factory=list)

    def total(self) -> int:
        return len(self.attributes) + len(self.relations) + len(self.ternaries)


class Match(NamedTuple):
    """*bound* exceeds *matched* only if the solver ran out of time."""

    matched: int
    bound: int
    mapping: dict[int, int]


def exact_match(left: Triples, right: Triples, guess: np.ndarray | None = None) -> Match:
    match = best_match(left, right, guess)
    if match.matched < match.bound:
        raise Error(f"matching ran out of time: between {match.matched} and {match.bound} agree")
    return match


def best_match(left: Triples, right: Triples, guess: np.ndarray | None = None) -> Match:
    """*guess* [left nodes, right nodes] marks likely pairs. It changes the time, not the result."""
    if not left.nodes or not right.nodes:
        return Match(0, 0, {})
    if (nodes := max(left.nodes, right.nodes)) > MAX_NODES:
        raise Error(f"matching takes at most {MAX_NODES:,} nodes, and a graph has {nodes:,}")
    problem = _Problem(left, right)
    weights = problem.optimistic_weights()
    bound = int((weights * _assign(weights)).sum() + _ROUNDING)
    problem.climb(_assign(weights + (0 if guess is None else 2 * guess)))
    bound = bound if problem.matched == bound else problem.solve(bound)
    return Match(problem.matched, bound, {int(a): int(b) for a, b in np.argwhere(problem.mapping)})


class _Links(NamedTuple):
    """Pairs of edges that have the same role and number of ends."""

    edges: np.ndarray  # [2, links]: the edge on the left, and that on the right
    needs: np.ndarray  # [ends, links]: the cell that must be chosen at each end


class _Problem:
    """A pair of nodes is a cell of a matrix. *mapping* is the best choice of cells so far."""

    def __init__(self, left: Triples, right: Triples) -> None:
        self.deadline = time.process_time() + SECONDS_PER_PAIR
        self.shape = left.nodes, right.nodes
        self.size = left.nodes * right.nodes
        self.gains = self._total(self._cells(*_agreeing(_facts(left), _facts(right))))
        binaries = (
            [(r, (a, b), False) for a, r, b in x.relations if a != b] for x in (left, right)
        )
        groups = self._links(*binaries), self._links(left.ternaries, right.ternaries)
        self.groups = [group for group in groups if group.needs.size]
        self.matched, self.mapping = -1, np.zeros(self.shape, bool)

    def optimistic_weights(self) -> np.ndarray:
        weights = self.gains.copy()
        for edges, needs in self.groups:
            for cells in needs:
                distinct = (np.unique(side * self.size + cells) % self.size for side in edges)
                weights += np.minimum(*map(self._total, distinct)) / len(needs)
        return weights

    def climb(self, mapping: np.ndarray) -> None:
        """Reassign all nodes, each as if its neighbours stayed, for as long as that helps."""
        best = -1
        while (score := self._score(mapping)) > best:
            best = score
            if score > self.matched:
                self.matched, self.mapping = score, mapping
            if time.process_time() > self.deadline:
                return
            weights = self.gains + mapping / 4
            for _, needs in self.groups:
                held = mapping.ravel()[needs]
                weights += self._total(needs[held.sum(0) - held == len(needs) - 1])
            mapping = _assign(weights)

    def solve(self, bound: int) -> int:
        """Return the bound, as far as it can be lowered in time."""
        if sum(needs.shape[1] for _, needs in self.groups) > _MAX_SOLVED_LINKS:
            return bound
        needed = [needs.ravel() for _, needs in self.groups]
        cells = np.unique(np.concatenate([np.flatnonzero(self.gains), *needed]))
        matrix = self._constraints(cells)
        costs = -np.ones(matrix.shape[1])
        costs[: len(cells)] = -self.gains.ravel()[cells]
        limits = LinearConstraint(matrix, ub=(np.arange(matrix.shape[0]) < sum(self.shape)) * 1.0)
        # The relaxation is much quicker, and nearly always has the same optimum.
        for whole in (0, 1):
            solve = partial(milp, costs, constraints=limits, integrality=whole, bounds=Bounds(0, 1))
            # Our limit is on processor time. The solver's clock runs on while a job is suspended.
            while True:
                left = max(self.deadline - time.process_time(), 0)
                result = solve(options={"time_limit": left, "mip_rel_gap": 0})
                if result.status != _OUT_OF_TIME or time.process_time() >= self.deadline:
                    break
            if result.x is not None:
                self.climb(_assign(self._total(cells, result.x[: len(cells)])))
            if result.success:
                bound = min(bound, int(_ROUNDING - result.fun))
            if self.matched == bound:
                break
        return bound

    def _constraints(self, cells: np.ndarray) -> csc_array:
        """The columns are *cells* and then links. A node's row sums to 1 at most, others to 0."""
        pairs = np.arange(len(cells))
        # Each node is in one pair at most.
        rows = [cells // self.shape[1], self.shape[0] + cells % self.shape[1]]
        columns, signs = [pairs, pairs], [1, 1]
        height, width = sum(self.shape), len(cells)
        # Of the links that share an edge and need one pair, only one holds, and only with it.
        for edges, needs in self.groups:
            for needed, side in product(np.searchsorted(cells, needs), edges):
                shared, group = np.unique(side * len(cells) + needed, return_inverse=True)
                rows += [height + group, height + np.arange(len(shared))]
                columns += [width + np.arange(len(side)), shared % len(cells)]
                signs += [1, -1]
                height += len(shared)
            width += needs.shape[1]
        values = np.repeat(signs, [len(row) for row in rows])
        return csc_array((values, (np.concatenate(rows), np.concatenate(columns))), (height, width))

    def _links(self, left: Sequence[_Edge], right: Sequence[_Edge]) -> _Links:
        ways = [(number, role, ends) for number, (role, ends, _) in enumerate(right)]
        ways += [(n, r, (e[0], e[2], e[1])) for n, (r, e, swaps) in enumerate(right) if swaps]
        edges, found = _agreeing(enumerate(x[0] for x in left), enumerate(x[1] for x in ways))
        left_ends = np.array([ends for _, ends, _ in left], int)[edges]
        right_ends = np.array([ends for _, _, ends in ways], int)[found]
        numbers = np.array([number for number, _, _ in ways], int)[found]
        needs = self._cells(left_ends, right_ends).T if len(edges) else edges
        return _Links(np.stack([edges, numbers]), needs)

    def _score(self, mapping: np.ndarray) -> int:
        held = (mapping.ravel()[needs].all(0).sum() for _, needs in self.groups)
        return int(self.gains[mapping].sum() + sum(held))

    def _cells(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return left * self.shape[1] + right

    def _total(self, cells: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(cells, weights, self.size).reshape(self.shape).astype(float)


def _facts(triples: Triples) -> list[tuple[int, Hashable]]:
    """A loop concerns one node, as an attribute does."""
    loops = [(a, ("loop", role)) for a, role, b in triples.relations if a == b]
    return [(node, ("attribute", fact)) for node, fact in triples.attributes] + loops  # type: ignore[return-value]


def _agreeing(
    left: Iterable[tuple[int, Hashable]], right: Iterable[tuple[int, Hashable]]
) -> np.ndarray:
    """Return [2, N]: all pairs of numbers that have the same key."""
    by_key = defaultdict(list)
    for number, key in right:
        by_key[key].append(number)
    partners = [(number, by_key[key]) for number, key in left]
    if (count := sum(len(found) for _, found in partners)) > MAX_CANDIDATES:
        raise Error(
            f"{count:,} pairs of triples could agree, and matching takes {MAX_CANDIDATES:,}"
        )
    firsts = np.repeat([number for number, _ in partners], [len(found) for _, found in partners])
    seconds = np.fromiter(chain.from_iterable(found for _, found in partners), int, count)
    return np.stack([firsts.astype(int), seconds])


def _assign(weights: np.ndarray) -> np.ndarray:
    mapping = np.zeros(weights.shape, bool)
    mapping[linear_sum_assignment(weights, maximize=True)] = True
    return mapping
