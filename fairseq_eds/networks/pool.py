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
        """Move on to a beam whose hypotheses come from the places in *origins*."""
        places = self.working(live)
        parents, rows = self.rows.take(origins.take(places)), self._all[: len(places)]
        if self.sparse:
            heirs = torch.full_like(self._all, -1).scatter_reduce_(0, parents, rows, "amax")
            moves = (heirs.take(parents) != rows) | (parents >= len(places))
            heirs = heirs[: len(places)]
            targets, sources = (heirs < 0).nonzero().view(-1), parents[moves]
            places = places.take(heirs.index_copy_(0, targets, rows[moves]))
            self.cache.move_rows(sources, targets, len(places))
        else:  # While the places stay, so does each row's sentence.
            self.cache.reorder(parents, self._of_words if places is self.places else ())
        self._assign(places)

    def _assign(self, places: Tensor) -> None:
        rows = torch.zeros_like(self._all).index_copy_(0, places, self._all[: len(places)])
        self.places, self.rows = places, rows
