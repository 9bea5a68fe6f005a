"""Group sentences of like length, so that a batch has little padding."""

from collections.abc import Iterator, Sequence


def batches(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Yield positions, longest first. Padded, a batch of several fits the *budget*."""
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    while order:
        longest = sizes[order[0]]
        batch = [p for p in order[: max(budget // longest, 1)] if 2 * sizes[p] + 8 >= longest]
        yield batch
        order = order[len(batch) :]
