"""What the networks that write a flat sequence have in common."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairseq_eds.text.subwords import PAD, UNK

# Each tensor has one row for each sentence. A decoder may add its own.
Memory = dict[str, Tensor]
# Each tensor has one row for each hypothesis.
State = dict[str, Tensor]


class SequenceNetwork(nn.Module):
    """The decoder reads and scores positions in *outputs*, a part of the dictionary or all of it.

    A target uses some hundreds of BART's 50,000 entries. To score only those halves the work.
    If the network *copies*, the positions go on into the source. An id past the dictionary is
    a word that it lacks.
    """

    outputs: Tensor
    slots: Tensor
    max_length: int
    copies = False

    def __init__(self, size: int, outputs: Sequence[int], embedded: Sequence[int]) -> None:
        """``slots`` has the rank of each entry that is *embedded*, and else -1."""
        super().__init__()
        self.register_buffer("outputs", torch.tensor(outputs))
        self.register_buffer("slots", torch.full([size], -1))
        self.slots[list(embedded)] = torch.arange(len(embedded))

    def encode(self, source: Tensor) -> Memory:
        raise NotImplementedError

    def decode(self, previous: Tensor, memory: Memory, state: State | None) -> Tensor:
        """Return logits [B * beam, T, positions] after *previous* [B * beam, T]; update *state*.

        A target begins after EOS. The hypotheses of one sentence are neighbours.
        Without a *state*, *previous* holds one whole target for each sentence.
        """
        raise NotImplementedError

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self.decode(previous, self.encode(source), None)

    def known(self, source: Tensor) -> Tensor:
        return source.where(source < len(self.slots), UNK)


def positions(ids: Tensor, outputs: Tensor, source: Tensor | None) -> Tensor:
    """Return where *ids* [B, T] are in the sorted *outputs*, or else in *source*, or else PAD."""
    found = torch.searchsorted(outputs, ids).clamp(max=len(outputs) - 1)
    if source is None:
        return found.where(outputs[found] == ids, PAD)
    is_there, first = (ids[..., None] == source[:, None]).max(2)
    return found.where(outputs[found] == ids, (len(outputs) + first).where(is_there, PAD))
