"""What the networks that write a flat sequence have in common."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

# Each tensor has one row for each sentence. A decoder may add its own.
Memory = dict[str, Tensor]
# Each tensor has one row for each hypothesis.
State = dict[str, Tensor]


class SequenceNetwork(nn.Module):
    """The decoder reads and scores positions in *outputs*, a part of the dictionary or all of it.

    A target uses some hundreds of BART's 50,000 entries. To score only those halves the work.
    """

    outputs: Tensor
    max_length: int

    def __init__(self, outputs: Sequence[int]) -> None:
        super().__init__()
        self.register_buffer("outputs", torch.tensor(outputs))

    def encode(self, source: Tensor) -> Memory:
        raise NotImplementedError

    def decode(self, previous: Tensor, memory: Memory, state: State | None) -> Tensor:
        """Return logits [B * beam, T, outputs] after *previous* [B * beam, T], and update *state*.

        A target begins after EOS. The hypotheses of one sentence are neighbours.
        Without a *state*, *previous* holds one whole target for each sentence.
        """
        raise NotImplementedError

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self.decode(previous, self.encode(source), None)
