"""Batches for the models that write a flat sequence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import data_utils

from fairseq_eds.data.dataset import TextDataset
from fairseq_eds.sequences.dictionary import Codec
from fairseq_eds.text.subwords import EOS, PAD, Subwords


class SequenceDataset(TextDataset):
    """Targets are positions in *outputs*. The size of a pair is that of its longer side.

    Only a dev set can hold a piece that is no output, or more than *max_length* of them. Those
    are left out of the loss, but the sentence is still parsed and scored whole.
    """

    def __init__(
        self,
        subwords: Subwords,
        sources: Sequence[torch.Tensor],
        targets: Sequence[torch.Tensor],
        codec: Codec,
        outputs: Sequence[int],
        max_length: int,
        split: str,
        seed: int,
    ) -> None:
        super().__init__(subwords, sources, targets)
        self._split, self._seed, self._epoch = split, seed, 0
        self._positions = torch.full([len(codec.pieces)], PAD)
        self._positions[list(outputs)] = torch.arange(len(outputs))
        self._sources = [codec.source(self.text(i))[:max_length] for i in range(len(self))]
        self._targets = [targets[i][:max_length] for i in range(len(self))]
        pairs = zip(self._sources, self._targets, strict=True)
        self.sizes = np.array([max(len(source), len(target)) for source, target in pairs])

    @property
    def can_reuse_epoch_itr_across_epochs(self) -> bool:
        return False

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def ordered_indices(self) -> np.ndarray:
        return self.shuffled_by_size(self._seed, self._epoch)

    def collater(self, indices: list[int]) -> dict[str, Any]:
        if not indices:
            return {}
        source = data_utils.collate_tokens([torch.tensor(self._sources[i]) for i in indices], PAD)
        target = self._positions[
            data_utils.collate_tokens([self._targets[i] for i in indices], PAD)
        ]
        previous = torch.cat([torch.full_like(target[:, :1], EOS), target[:, :-1]], 1)
        return {
            "id": torch.tensor(indices),
            "split": self._split,
            "texts": [self.text(index) for index in indices],
            "nsentences": len(indices),
            "ntokens": int((target != PAD).sum()),
            "net_input": {"src_tokens": source, "prev_output_tokens": previous},
            "target": target,
        }
