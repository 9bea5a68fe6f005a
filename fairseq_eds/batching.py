"""Group sentences of like length, so that a batch has little padding."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

# Sentences are sorted by length within a window of this many.
WINDOW = 1024


def batches(sizes: Sequence[int], budget: int, alike: bool = True) -> Iterator[list[int]]:
    """Yield positions, longest first. Padded, a batch of several fits the *budget*.

    If they must be *alike*, hardly any is less than half as long as another in its batch.
    """
    order = _longest_first(sizes)
    while order:
        longest = sizes[order[0]]
        batch = order[: max(budget // longest, 1)]
        yield (batch := [p for p in batch if not alike or 2 * sizes[p] + 8 >= longest])
        order = order[len(batch) :]


def halves(sizes: Sequence[int], overhead: int) -> list[list[int]]:
    """Cut the longer from the shorter, so that both take as long.

    Each part costs its sizes, and *overhead* times its longest.

    >>> halves([5, 5, 9, 5, 5, 5], 0), halves([5, 5, 9, 5, 5, 5], 6)
    ([[2, 0, 1], [3, 4, 5]], [[2], [0, 1, 3, 4, 5]])
    """
    order = _longest_first(sizes)
    before = [0, *accumulate(sizes[position] for position in order)]

    def slower(cut: int) -> int:
        longer = before[cut] + overhead * sizes[order[0]]
        return max(longer, before[-1] - before[cut] + overhead * sizes[order[cut]])

    cut = min(range(1, len(order)), key=slower, default=1)
    return [order[:cut], order[cut:]]


def filled(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Yield positions, longest first, in as few batches of like weight as the *budget* asks for.

    >>> list(filled([1, 4, 2, 3], 9))
    [[1], [3, 2, 0]]
    """
    total, done = sum(sizes), 0
    count = -(-total // budget)
    found: list[list[int]] = [[] for _ in range(count)]
    for position in _longest_first(sizes):
        found[(2 * done + sizes[position]) * count // (2 * total)].append(position)
        done += sizes[position]
    return filter(None, found)


def _longest_first(sizes: Sequence[int]) -> list[int]:
    return sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
