"""Choose a node's value, such as a word sense, among candidates that are bags of features."""

import torch
from torch import Tensor, nn

from fairseq_eds.drs.choices import FEATURES, TABLE_ROWS
from fairseq_eds.networks.embeddings import look_up
from fairseq_eds.networks.layers import hide

_WIDTH = 48
# Without this, frequent values would be learnt by heart and teach the shared features nothing.
_OWN_DROPOUT = 0.25


class ValueChooser(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, _WIDTH)
        self.features = nn.Parameter(torch.zeros(TABLE_ROWS, _WIDTH))

    def forward(self, nodes: Tensor, choices: Tensor) -> Tensor:
        """Return logits [N, C] for nodes [N, D] and their choices [N, C, FEATURES]."""
        present = choices > 0
        if self.training:
            present[..., 0] &= torch.rand(len(nodes), 1, device=nodes.device) > _OWN_DROPOUT
        vectors = (look_up(self.features, choices) * present[..., None]).sum(2)
        scores = (vectors @ self.query(nodes)[..., None])[..., 0] / _WIDTH**0.5
        return hide(scores.float(), choices[..., 1] > 0)


def stack_choices(choices: list[list[list[int]]]) -> Tensor:
    most = max(map(len, choices), default=1)
    padded = [[*rows, *[[0] * FEATURES] * (most - len(rows))] for rows in choices]
    return torch.tensor(padded, dtype=torch.int64).view(len(choices), most, FEATURES)
