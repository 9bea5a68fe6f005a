"""The dataset that fairseq draws batches from."""

import random
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset, data_utils

from fairseq_eds.anchored.features import Featurizer, Sentence
from fairseq_eds.data.variants import with_address, without_stop
from fairseq_eds.notations.anchored import read_steps
from fairseq_eds.text.subwords import PAD, Subwords


class TextDataset(FairseqDataset):
    """Sentences as BART's pieces of their raw text, with their targets if there are any."""

    def __init__(
        self,
        subwords: Subwords,
        sources: Sequence[torch.Tensor],
        targets: Sequence[torch.Tensor] | None = None,
    ) -> None:
        self.subwords, self.sources, self.targets = subwords, sources, targets
        self.sizes = np.array([len(sources[index]) for index in range(len(sources))], np.int64)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> int:
        return index

    def num_tokens(self, index: int) -> int:
        return int(self.sizes[index])

    size = num_tokens

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.sizes[indices]

    def ordered_indices(self) -> np.ndarray:
        return self.sizes.argsort(kind="stable")

    def shuffled_by_size(self, seed: int, epoch: int) -> np.ndarray:
        shuffled = np.random.default_rng([seed, epoch]).permutation(len(self))
        return shuffled[self.sizes[shuffled].argsort(kind="stable")]

    def text(self, index: int) -> str:
        return self.subwords.decode(self.sources[index].tolist())

    def collater(self, indices: list[int]) -> dict[str, Any]:
        if not indices:
            return {}

        def padded(rows: Sequence[torch.Tensor]) -> torch.Tensor:
            return data_utils.collate_tokens([rows[index] for index in indices], PAD)

        sources = padded(self.sources)
        return {
            "id": torch.tensor(indices),
            "nsentences": len(indices),
            "net_input": {"src_tokens": sources, "src_lengths": (sources != PAD).sum(1)},
            "target": None if self.targets is None else padded(self.targets),
        }


class GraphDataset(TextDataset):
    """Add the network's tensors. In training, show some sentences as careless writers type them."""

    def __init__(
        self,
        featurizer: Featurizer,
        texts: TextDataset,
        lines: Callable[[int], str],
        counted: Sequence[bool],
        split: str,
        seed: int,
        caseless_rate: float = 0.0,
        stopless_rate: float = 0.0,
        address_rate: float = 0.0,
    ) -> None:
        """*lines* gives a target. An example is *counted* if the lexicon was learnt from it."""
        super().__init__(texts.subwords, texts.sources, texts.targets)
        self.featurizer, self._target, self._counted = featurizer, lines, counted
        self._split, self._seed, self._epoch = split, seed, 0
        self._rates = caseless_rate, stopless_rate, address_rate
        self._texts: list[str] = []
        # On a GPU, to measure every sentence again would take longer than the epoch.
        self._variant = cache(self._make_variant)

    @property
    def can_reuse_epoch_itr_across_epochs(self) -> bool:
        return False

    def set_epoch(self, epoch: int) -> None:
        if epoch != self._epoch:
            self._epoch = epoch
            chance = random.Random(f"{self._seed} {epoch}")
            variants = [
                self._variant(index, *(chance.random() < rate for rate in self._rates))
                for index in range(len(self))
            ]
            self._texts = [text for text, _ in variants]
            self.sizes = np.array([size for _, size in variants])

    def ordered_indices(self) -> np.ndarray:
        return self.shuffled_by_size(self._seed, self._epoch)

    def collater(self, indices: list[int]) -> dict[str, Any]:
        if not indices:
            return {}
        sentences = [self._sentence(self._texts[index]) for index in indices]
        targets = [read_steps(self._target(index)) for index in indices]
        counted = [self._counted[index] for index in indices]
        # fairseq moves the tensors of a dict to the device, but would flatten a named tuple.
        return super().collater(indices) | {
            "split": self._split,
            "texts": [self.text(index) for index in indices],
            "ntokens": sum(sentence.size for sentence in sentences),
            "source": self.featurizer.source(sentences)._asdict(),
            "graph": self.featurizer.target(sentences, targets, counted)._asdict(),
        }

    def _sentence(self, text: str) -> Sentence:
        # The table of cases was learnt from these sentences, and would be too good on them.
        return self.featurizer.sentence(text, use_cases=False)

    def _make_variant(
        self, index: int, caseless: bool, stopless: bool, addressed: bool
    ) -> tuple[str, int]:
        """Return a text and its size."""
        text = self.text(index)
        if addressed:
            text = with_address(text, self._target(index), random.Random(index))
        if caseless:
            text = text.lower()
        if stopless:
            text = without_stop(text, self._target(index))
        return text, self._sentence(text).size
