"""Batches for the models that write a flat sequence."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from fairseq.data import data_utils

from fairseq_eds.data.dataset import TextDataset
from fairseq_eds.networks.sequence import SequenceNetwork, positions
from fairseq_eds.text.subwords import EOS, PAD


class SequenceDataset(TextDataset):
    """*pairs* are the ids of each source and target. Their size is that of the longer side.

    Only a dev set can hold a piece that the network cannot write, or too many of them. Those are
    left out of the loss, but the sentence is still parsed and scored whole.
    """

    def __init__(
        self,
        texts: TextDataset,
        pairs: Iterable[tuple[list[int], list[int]]],
        network: SequenceNetwork,
        split: str,
        seed: int,
    ) -> None:
        super().__init__(texts.subwords, texts.sources, texts.targets)
        self._split, self._seed, self._epoch = split, seed, 0
        self._outputs, self._copies = network.outputs.cpu(), network.copies
        self._pairs = [
            [np.array(ids[: network.max_length], np.int32) for ids in pair] for pair in pairs
        ]
        self.sizes = np.array([max(len(source), len(target)) for source, target in self._pairs])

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
        source, ids = (
            data_utils.collate_tokens(
                [torch.tensor(self._pairs[i][side]).long() for i in indices], PAD
            )
            for side in (0, 1)
        )
        target = positions(ids, self._outputs, source if self._copies else None)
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
