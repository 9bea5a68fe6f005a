"""Match graphs of any size, with SciPy.

An assignment problem in which each end of an edge earns its share gives an upper bound. Climbing
from a guess often meets that bound. The other pairs go to an integer program.
"""

import time
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import chain, product
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp
from scipy.sparse import csc_array

from fairseq_eds.errors import Error
from fairseq_eds.metrics.triples import Facts, Match, Triples

SECONDS_PER_PAIR = 30.0
# Pairs of facts, or of edges, that could agree. The solver cannot even begin on more links in time.
MAX_CANDIDATES, _MAX_SOLVED_LINKS = 10_000_000, 200_000
_ROUNDING = 1e-4
_OUT_OF_TIME = 1


def programmed_match(left: Triples, right: Triples) -> Match:
    if not left.nodes or not right.nodes:
        return Match(0, 0, {})
    problem = _Problem(left, right)
    weights = problem.optimistic_weights()
    bound = int((weights * _assign(weights)).sum() + _ROUNDING)
    problem.climb(_assign(weights + 2 * _guess(left, right)))
    bound = bound if problem.matched == bound else problem.solve(bound)
    return Match(problem.matched, bound, {int(a): int(b) for a, b in np.argwhere(problem.mapping)})


def _guess(left: Triples, right: Triples) -> np.ndarray | int:
    """Mark the pairs of nodes that are in one place. Among twins, order decides."""
    if not left.places:
        return 0
    numbers: dict[Hashable, int] = {}
    places = ([numbers.setdefault(p, len(numbers)) for p in x.places] for x in (left, right))
    return np.equal.outer(*places) * (1 + np.eye(left.nodes, right.nodes) / 100)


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
        lefts, rights = left.facts(), right.facts(swapped=True)
        self.gains = self._total(self._links(lefts[0], rights[0]).needs.ravel())
        swaps = [number for number, (*_, swaps) in enumerate(right.ternaries) if swaps]
        groups = self._links(lefts[1], rights[1]), self._links(lefts[2], rights[2], swaps)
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

    def _links(self, left: Facts, right: Facts, swaps: Sequence[int] = ()) -> _Links:
        """The last on the *right* are second ways to match the edges numbered in *swaps*."""
        edges, found = _agreeing(*([label for label, _ in side] for side in (left, right)))
        left_ends = np.array([ends for _, ends in left], int)[edges]
        right_ends = np.array([ends for _, ends in right], int)[found]
        numbers = np.array([*range(len(right) - len(swaps)), *swaps], int)[found]
        needs = self._cells(left_ends, right_ends).T if len(edges) else edges
        return _Links(np.stack([edges, numbers]), needs)

    def _score(self, mapping: np.ndarray) -> int:
        held = (mapping.ravel()[needs].all(0).sum() for _, needs in self.groups)
        return int(self.gains[mapping].sum() + sum(held))

    def _cells(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return left * self.shape[1] + right

    def _total(self, cells: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(cells, weights, self.size).reshape(self.shape).astype(float)


def _agreeing(left: list[Hashable], right: list[Hashable]) -> np.ndarray:
    """Return [2, N]: all pairs of positions that have the same label."""
    by_label = defaultdict(list)
    for number, label in enumerate(right):
        by_label[label].append(number)
    partners = [(number, by_label[label]) for number, label in enumerate(left)]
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
