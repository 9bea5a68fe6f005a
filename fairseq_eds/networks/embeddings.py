"""Vectors for labels, words and nodes."""

import torch
from torch import Tensor, nn

from fairseq_eds.lexicon.labels import FAMILIES, family_of
from fairseq_eds.networks.layers import BUCKETS, Dropout, bucket
from fairseq_eds.networks.tensors import Nodes, Source, Words

# Small weights times a large scale learn faster under Adam than large weights.
_SCALE = 16.0
_PHRASE_KINDS = 4


def table(rows: int, width: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(rows, width).uniform_(-0.03, 0.03))


def look_up(vectors: Tensor, index: Tensor) -> Tensor:
    return _SCALE * torch.embedding(vectors, index)


def plus_rows(x: Tensor, vectors: Tensor, index: Tensor) -> Tensor:
    """Add ``look_up``, in fewer operations."""
    return x.add(torch.embedding(vectors, index), alpha=_SCALE)


class LabelTable(nn.Module):
    """A vector for each label: its own, plus one that it shares with its part of speech.

    As a linear layer, it scores the labels.
    """

    families: Tensor

    def __init__(self, labels: list[str], width: int) -> None:
        super().__init__()
        self.by_label = table(len(labels), width)
        self.by_family = table(len(FAMILIES), width)
        families = torch.tensor([FAMILIES.index(family_of(x)) for x in labels], device="cpu")
        self.register_buffer("families", families, persistent=False)

    @property
    def weight(self) -> Tensor:
        return self.by_label + self.by_family.index_select(0, self.families)

    @property
    def bias(self) -> Tensor:
        return self.by_label.new_zeros(len(self.by_label))

    def forward(self, x: Tensor) -> Tensor:
        """Multiply by the weight, which for a few rows is quicker than to build it."""
        by_family = self.spread(nn.functional.linear(x, self.by_family))
        return nn.functional.linear(x, self.by_label) + by_family

    def spread(self, by_family: Tensor) -> Tensor:
        """Give each label its family's value."""
        return by_family.gather(2, self.families.expand(*by_family.shape[:2], -1))

    def added_to(self, x: Tensor, labels: Tensor) -> Tensor:
        x = plus_rows(x, self.by_label, labels)
        return plus_rows(x, self.by_family, self.families.take(labels))


class WordEmbedding(nn.Module):
    """Pool subwords into tokens, and add what the lexicon knows about each."""

    def __init__(self, labels: list[str], encoder_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.views = nn.Linear(encoder_width, 5 * width)
        self.hints = LabelTable(labels, width)
        self.phrases = table(_PHRASE_KINDS, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.dropout = Dropout(dropout)

    def forward(self, subwords: Tensor, source: Source) -> Words:
        flat = subwords.flatten(0, 1)
        first, last = (torch.embedding(flat, i) for i in (source.first, source.last))
        word, opens, closes, before, after = self.views(self.dropout(first + last)).chunk(5, -1)
        hints = plus_rows(_SCALE * self._hints(source.licensed), self.phrases, source.phrases) / 4
        # A boundary is seen from both sides. Nothing stands before position 0.
        before = nn.functional.pad(before[:, :-1], (0, 0, 1, 0))
        is_token = torch.arange(after.shape[1], device=after.device) <= source.counts[:, None]
        after = nn.functional.pad(after[:, 1:], (0, 0, 0, 1)) * is_token[..., None]
        views = zip(self.norms, (word, opens + before, closes + after), strict=True)
        tables = [norm(view + hints) for norm, view in views]
        return Words.of([*tables, source.licensed, source.name_starts[..., None]], source.counts)

    def _hints(self, licensed: Tensor) -> Tensor:
        """Sum the vectors of each token's few labels, over the root of their number."""
        token, label = licensed.flatten(0, 1).nonzero().unbind(1)
        counts = torch.bincount(token, minlength=licensed.shape[:2].numel())
        firsts = counts.cumsum(0) - counts
        sums = nn.functional.embedding_bag(label, self.hints.weight, firsts, mode="sum")
        roots = counts.clamp(min=1).sqrt().to(sums.dtype)
        return (sums / roots[:, None]).unflatten(0, licensed.shape[:2])


class NodeEmbedding(nn.Module):
    def __init__(self, labels: list[str], width: int) -> None:
        super().__init__()
        self.labels = LabelTable(labels, width)
        self.lengths = table(BUCKETS, width)
        self.span = nn.Linear(3 * width, width)

    def forward(self, words: Words, nodes: Nodes) -> Tensor:
        [opening] = words.at(nodes.start, words.openings)
        ends = words.at(nodes.end, words.closings, words.vectors)
        span = self.labels.added_to(self.span(torch.cat([opening, *ends], -1)), nodes.label)
        return plus_rows(span, self.lengths, bucket(nodes.end - nodes.start))
