"""The one-to-one mapping of two graphs' nodes under which the most triples agree.

An assignment problem in which each end of an edge earns half of it gives an upper bound. Climbing
from a guess often meets that bound. The other pairs go to an integer program.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp
from scipy.sparse import coo_array

SECONDS_PER_PAIR = 120.0


class Triples(NamedTuple):
    """*attributes* are (node, fact) and *relations* are (source, role, target)."""

    nodes: int
    attributes: set[tuple[int, Hashable]]
    relations: set[tuple[int, Hashable, int]]

    def total(self) -> int:
        return len(self.attributes) + len(self.relations)


class Match(NamedTuple):
    """*bound* exceeds *matched* only if the solver ran out of time."""

    matched: int
    bound: int


def best_match(left: Triples, right: Triples, guess: np.ndarray | None = None) -> Match:
    """*guess* [left nodes, right nodes] marks likely pairs. It changes the time, not the result."""
    if not left.nodes or not right.nodes:
        return Match(0, 0)
    problem = _Problem(left, right)
    weights = problem.optimistic_weights()
    bound = int((weights * _assign(weights)).sum())
    matched = problem.climb(_assign(weights + (0 if guess is None else 2 * guess)))
    return Match(matched, bound) if matched == bound else problem.solve(matched, bound)


class _Problem:
    """A pair of nodes is a cell of a matrix. A link is a pair of edges that have the same role."""

    def __init__(self, left: Triples, right: Triples) -> None:
        self.shape = left.nodes, right.nodes
        self.size = left.nodes * right.nodes
        self.gains = self._total(self._cells(*_agreeing(_facts(left), _facts(right))))
        edges = [[edge for edge in side.relations if edge[0] != edge[2]] for side in (left, right)]
        self.links = _agreeing(*(enumerate(role for _, role, _ in side) for side in edges))
        left_ends, right_ends = (
            np.array([(source, target) for source, _, target in side], int).reshape(-1, 2)[index]
            for side, index in zip(edges, self.links, strict=True)
        )
        # [2, links]: the cells that each link needs, at its source and at its target.
        self.needs = self._cells(left_ends, right_ends).T

    def optimistic_weights(self) -> np.ndarray:
        weights = self.gains.copy()
        for cells in self.needs:
            distinct = (np.unique(edges * self.size + cells) % self.size for edges in self.links)
            weights += np.minimum(*map(self._total, distinct)) / 2
        return weights

    def climb(self, mapping: np.ndarray) -> int:
        """Reassign all nodes, each as if its neighbours stayed, for as long as that helps."""
        best = -1
        while (score := self._score(mapping)) > best:
            best = score
            support = self._total(self.needs[mapping.ravel()[self.needs[::-1]]])
            mapping = _assign(self.gains + support + mapping / 4)
        return best

    def solve(self, matched: int, bound: int) -> Match:
        cells = np.union1d(np.flatnonzero(self.gains), self.needs)
        pairs, links = np.arange(len(cells)), len(cells) + np.arange(self.needs.shape[1])
        # Each node is in one pair at most.
        rows = [cells // self.shape[1], self.shape[0] + cells % self.shape[1]]
        columns, signs = [pairs, pairs], [1, 1]
        height = nodes = sum(self.shape)
        # Of the links that share an edge and need one pair, only one holds, and only with it.
        for needed in np.searchsorted(cells, self.needs):
            for edges in self.links:
                groups, group = np.unique(edges * len(cells) + needed, return_inverse=True)
                rows += [height + group, height + np.arange(len(groups))]
                columns += [links, groups % len(cells)]
                signs += [1, -1]
                height += len(groups)
        values = np.repeat(signs, [len(row) for row in rows])
        places = np.concatenate(rows), np.concatenate(columns)
        matrix = coo_array((values, places), (height, len(pairs) + len(links))).tocsc()
        costs = -np.concatenate([self.gains.ravel()[cells], np.ones(len(links))])
        limits = LinearConstraint(matrix, ub=(np.arange(height) < nodes).astype(float))
        options = {"time_limit": SECONDS_PER_PAIR, "mip_rel_gap": 0}
        # The relaxation is much quicker, and nearly always has the same optimum.
        for whole in (0, 1):
            result = milp(
                costs, constraints=limits, integrality=whole, bounds=Bounds(0, 1), options=options
            )
            if result.x is not None:
                chosen = self._total(cells, result.x[: len(cells)])
                matched = max(matched, self.climb(_assign(chosen)))
            if result.success:
                bound = min(bound, int(1e-4 - result.fun))
            if matched == bound:
                break
        return Match(matched, bound)

    def _score(self, mapping: np.ndarray) -> int:
        return int(self.gains[mapping].sum() + mapping.ravel()[self.needs].all(0).sum())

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
    return np.array([(a, b) for a, key in left for b in by_key[key]], int).reshape(-1, 2).T


def _assign(weights: np.ndarray) -> np.ndarray:
    mapping = np.zeros(weights.shape, bool)
    mapping[linear_sum_assignment(weights, maximize=True)] = True
    return mapping
