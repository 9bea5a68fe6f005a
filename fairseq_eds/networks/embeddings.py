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
    return _SCALE * nn.functional.embedding(index, vectors)


class LabelTable(nn.Module):
    """A vector for each label: its own, plus one that it shares with its part of speech."""

    families: Tensor

    def __init__(self, labels: list[str], width: int) -> None:
        super().__init__()
        self.by_label = table(len(labels), width)
        self.by_family = table(len(FAMILIES), width)
        families = torch.tensor([FAMILIES.index(family_of(x)) for x in labels], device="cpu")
        self.register_buffer("families", families, persistent=False)

    def matrix(self) -> Tensor:
        return self.by_label + self.by_family.index_select(0, self.families)

    def scores(self, x: Tensor) -> Tensor:
        """Multiply by the matrix, which for a few rows is quicker than to build it."""
        by_family = nn.functional.linear(x, self.by_family).index_select(-1, self.families)
        return nn.functional.linear(x, self.by_label) + by_family

    def forward(self, labels: Tensor) -> Tensor:
        return look_up(self.by_label, labels) + look_up(self.by_family, self.families[labels])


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
        first, last = (nn.functional.embedding(i, flat) for i in (source.first, source.last))
        word, opens, closes, before, after = self.views(self.dropout(first + last)).chunk(5, -1)
        licensed = source.licensed.to(word.dtype)
        hints = licensed @ self.hints.matrix() * licensed.sum(-1, True).clamp(min=1).rsqrt()
        hints = (_SCALE * hints + look_up(self.phrases, source.phrases)) / 4
        # A boundary is seen from both sides. Nothing stands before position 0.
        before = nn.functional.pad(before[:, :-1], (0, 0, 1, 0))
        after = nn.functional.pad(after[:, 1:], (0, 0, 0, 1))
        positions = torch.arange(after.shape[1], device=after.device)
        after = after * (positions <= source.counts[:, None])[..., None]
        views = zip(self.norms, (word, opens + before, closes + after), strict=True)
        vectors, openings, closings = (norm(view + hints) for norm, view in views)
        return Words(vectors, openings, closings, source.licensed, source.counts)


class NodeEmbedding(nn.Module):
    def __init__(self, labels: list[str], width: int) -> None:
        super().__init__()
        self.labels = LabelTable(labels, width)
        self.lengths = table(BUCKETS, width)
        self.span = nn.Linear(3 * width, width)

    def forward(self, words: Words, nodes: Nodes) -> Tensor:
        ends = [words.at(words.closings, nodes.end), words.at(words.vectors, nodes.end)]
        span = self.span(torch.cat([words.at(words.openings, nodes.start), *ends], -1))
        length = look_up(self.lengths, bucket(nodes.end - nodes.start))
        return span + self.labels(nodes.label) + length
