"""Copy attention (See et al. 2017), with dot products."""

import torch
from torch import Tensor, nn

from fairseq_eds.networks.layers import hide
from fairseq_eds.networks.sequence import Memory

_SMALLEST = 1e-30


class CopyingOutput(nn.Module):
    """Mix writing one of the outputs with copying a piece of the source."""

    def __init__(self, width: int, outputs: int, scale: float = 1.0) -> None:
        super().__init__()
        self.scale = scale
        self.scores = nn.Linear(width, outputs)
        self.gate = nn.Linear(width, 1)

    def forward(self, states: Tensor, memory: Memory) -> Tensor:
        """Return log-probabilities [B * beam, T, outputs + S] for states [B * beam, T, D]."""
        words, copies = memory["words"], memory["copies"]
        x = states.reshape(len(words), -1, states.shape[2])
        attention = (x * self.scale @ words.mT).float()
        gate = self.gate(x).float().sigmoid()
        copied = gate * hide(attention, memory["real"][:, None]).softmax(2)
        written = (1 - gate) * self.scores(x).float().softmax(2)
        both = torch.cat([written, torch.zeros_like(copied)], 2)
        both = both.scatter_add(2, copies[:, None].expand_as(copied), copied)
        return both.clamp(min=_SMALLEST).log().view(*states.shape[:2], -1)
