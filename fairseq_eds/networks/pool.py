"""Give each hypothesis of a beam a row of the decoder's cache.

A trained model is sure of most steps, so most places in a beam are empty. On a CPU only the
others get a row, and a row is copied only when its hypothesis forks or has to fill a gap. A GPU
would have to wait for the host to learn which those are, so there every place has a row
until its sentence is known to be done.
"""

import torch
from torch import Tensor

from fairseq_eds.networks.cache import Cache


class Pool:
    """Places are numbered through the whole batch. Each row has a place, and each place a row."""

    def __init__(self, cache: Cache, places: Tensor, count: int, sparse: bool) -> None:
        """The *cache* has a row for each of these *places*, of which there are *count* in all."""
        self.cache, self.sparse = cache, sparse
        self._all = self._open = torch.arange(count, device=places.device)
        self._of_words = set(cache)
        self._assign(places)

    def working(self, live: Tensor) -> Tensor:
        """Return the places to compute, which include those that are *live*."""
        return live.nonzero().view(-1) if self.sparse else self._open

    def narrow(self, is_open: Tensor) -> bool:
        """Give up all other places, and say whether any is left. This waits for the device."""
        self._open = is_open.nonzero().view(-1)
        return bool(len(self._open))

    def follow(self, live: Tensor, origins: Tensor) -> None:
        """Move on to a beam whose hypotheses come from the rows in *origins*."""
        places = self.working(live)
        parents = origins.take(places)
        if self.sparse:
            places, sources, targets = _seated(places.tolist(), parents.tolist())
            self.cache.move_rows(sources, targets, len(places))
        else:  # While the places stay, so does each row's sentence.
            self.cache.reorder(parents, self._of_words if places is self.places else ())
        self._assign(places)

    def _assign(self, places: Tensor) -> None:
        rows = torch.zeros_like(self._all).index_copy_(0, places, self._all[: len(places)])
        self.places, self.rows = places, rows


def _seated(places: list[int], parents: list[int]) -> tuple[Tensor, ...]:
    """Let one heir of each row keep it. Return the rows' places, and which rows to copy where."""
    heirs, others = dict[int, int](), []
    for place, parent in zip(places, parents, strict=True):
        if parent >= len(places) or heirs.setdefault(parent, place) != place:
            others.append((place, parent))
    rows = range(len(places))
    gaps = [row for row in rows if row not in heirs]
    heirs.update(zip(gaps, (place for place, _ in others), strict=True))
    numbers = [*map(heirs.get, rows), *(parent for _, parent in others), *gaps]
    return torch.tensor(numbers, dtype=torch.int64).split_with_sizes([len(rows), *[len(gaps)] * 2])
