"""Intervals and paired tests from counts that were taken once for each sentence.

Counts have the shape [sentences, ...]. A *measure* turns totals [samples, ...] into scores
[samples, columns].
"""

from collections.abc import Callable, Iterator

import numpy as np

Measure = Callable[[np.ndarray], np.ndarray]

_WEIGHTS_AT_ONCE = 1 << 22
# Equal differences can come out unequal in their last digits.
_ROUNDING = 1e-12


def bootstrap_intervals(
    counts: np.ndarray, measure: Measure, samples: int, seed: int
) -> np.ndarray:
    """Return the 95% percentile interval of each column, as [columns, 2] (Koehn 2004)."""
    chance, size = np.random.default_rng(seed), len(counts)
    scores = [
        measure(np.tensordot(chance.multinomial(size, np.full(size, 1 / size), n), counts, 1))
        for n in _portions(samples, size)
    ]
    return np.percentile(np.concatenate(scores), [2.5, 97.5], axis=0).T


def paired_p_values(
    first: np.ndarray, second: np.ndarray, measure: Measure, samples: int, seed: int
) -> np.ndarray:
    """Return two-sided p-values by approximate randomisation (Riezler and Maxwell 2005)."""
    chance, size = np.random.default_rng(seed), len(first)

    def gaps(swapped: np.ndarray) -> np.ndarray:
        moved = np.tensordot(swapped, second - first, 1)
        return abs(measure(first.sum(0) + moved) - measure(second.sum(0) - moved))

    observed = gaps(np.zeros((1, size))) - _ROUNDING
    as_large = sum(
        (gaps(chance.integers(2, size=(n, size))) >= observed).sum(0)
        for n in _portions(samples, size)
    )
    return np.asarray((as_large + 1) / (samples + 1))


def _portions(samples: int, size: int) -> Iterator[int]:
    step = max(_WEIGHTS_AT_ONCE // size, 1)
    return (min(step, samples - done) for done in range(0, samples, step))
