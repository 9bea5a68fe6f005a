"""Give each hypothesis of a beam a row of the decoder's cache.

A trained model is sure of most steps, so most places in a beam are empty. On a CPU only the
others get a row, and a row is copied only when its hypothesis forks or has to fill a gap. A GPU
would have to wait for the host to learn which those are, so there every place has a row.
"""

import torch
from torch import Tensor

from fairseq_eds.networks.layers import Cache


class Pool:
    """Places are numbered through the whole batch. ``places`` has the place of each row."""

    def __init__(self, sentences: int, beam_size: int, device: torch.device, sparse: bool) -> None:
        self.cache, self.sparse = Cache(), sparse
        self._all = torch.arange(sentences * beam_size, device=device)
        self.places = self._all[::beam_size]
        self._firsts = self.places[:, None]
        self._rows = self._all // beam_size

    def working(self, live: Tensor) -> Tensor:
        """Return the places to compute, which include those that are *live* [B, Q]."""
        return live.flatten().nonzero()[:, 0] if self.sparse else self._all

    def rows(self, ranks: Tensor) -> Tensor:
        """Return the row of each of the *ranks* [B, Q], flattened."""
        return self._rows[(self._firsts + ranks).flatten()]

    def follow(self, live: Tensor, origins: Tensor) -> None:
        """Move on to a beam whose hypotheses come from the ranks in *origins* [B, Q]."""
        places = self.working(live)
        parents, rows = self.rows(origins)[places], self._all[: len(places)]
        targets, sources = rows, parents
        if self.sparse:
            heirs = torch.full_like(self._all, -1).scatter_reduce_(0, parents, rows, "amax")
            stays = (heirs[parents] == rows) & (parents < len(places))
            targets, sources = (heirs[: len(places)] < 0).nonzero()[:, 0], parents[~stays]
            order = heirs[: len(places)].index_put((targets,), rows[~stays])
            places = places[order]
        self.cache.move_rows(sources, targets, len(places))
        self.places, self._rows = places, torch.zeros_like(self._all).index_put_((places,), rows)
