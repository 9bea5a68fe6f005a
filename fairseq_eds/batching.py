"""Group sentences of like length, so that a batch has little padding."""

from collections.abc import Iterator, Sequence

# Sentences are sorted by length within a window of this many.
WINDOW = 1024


def batches(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Yield positions, longest first. Padded, a batch of several fits the *budget*."""
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    while order:
        longest = sizes[order[0]]
        batch = [p for p in order[: max(budget // longest, 1)] if 2 * sizes[p] + 8 >= longest]
        yield batch
        order = order[len(batch) :]


def filled(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Yield positions, longest first, in as few batches of like weight as the *budget* asks for.

    >>> list(filled([1, 4, 2, 3], 9))
    [[1], [3, 2, 0]]
    """
    total, done = sum(sizes), 0
    count = -(-total // budget)
    found: list[list[int]] = [[] for _ in range(count)]
    for position in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        found[(2 * done + sizes[position]) * count // (2 * total)].append(position)
        done += sizes[position]
    return filter(None, found)
