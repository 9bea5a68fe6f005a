"""The decoder that chooses one node at each step: its end, then its label, then its start.

Training and search run the same code. Training gives it all nodes at once, with a mask so that
each sees the earlier ones. The search gives it one node for each hypothesis, beside a cache.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_eds.lexicon.labels import FAMILIES
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.embeddings import LabelTable, NodeEmbedding, look_up, table
from fairseq_eds.networks.layers import (
    BUCKETS,
    Cache,
    CrossAttention,
    Dropout,
    RelationBias,
    SelfAttention,
    bucket,
    feed_forward,
    hide,
)
from fairseq_eds.networks.tensors import Nodes, Prefixes, Words


def positions_of(words: Words) -> Tensor:
    return torch.arange(words.vectors.shape[1], device=words.counts.device)


class DecoderLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.nodes = SelfAttention(config.width, config.heads, relations=2)
        self.words = CrossAttention(config.width, config.heads, relations=1)
        self.feed_forward = feed_forward(config.width, config.hidden)


class Decoder(nn.Module):
    def __init__(self, config: NetworkConfig, labels: list[str]) -> None:
        super().__init__()
        self.embedding = NodeEmbedding(labels, config.width)
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(config.width)
        self.dropout = Dropout(config.dropout)
        self.end = EndPointer(config.width, len(labels))
        self.label = LabelClassifier(config, labels)
        self.start = StartPointer(config, labels)

    def forward(
        self, words: Words, nodes: Nodes, numbers: Tensor, visible: Tensor | None, cache: Cache
    ) -> Prefixes:
        """Add *nodes* to the cache, and return the prefix that ends with each."""
        known = cache.append(self, torch.stack([*nodes, numbers], -1))
        ends, positions = nodes.end[..., None], positions_of(words)
        to_nodes = [
            bucket(known[:, None, :, 0] - ends),
            bucket(known[:, None, :, 3] - numbers[..., None]),
        ]
        to_words = [bucket(positions - ends)]
        real = positions <= words.counts[:, None] + 1
        x = self.dropout(self.embedding(words, nodes))
        for layer in self.layers:
            assert isinstance(layer, DecoderLayer)
            x = x + self.dropout(layer.nodes(x, to_nodes, visible, cache))
            x = x + self.dropout(layer.words(x, words.vectors, to_words, real, cache))
            x = x + self.dropout(layer.feed_forward(x))
        states = self.norm(x)
        keys = cache.append(self.start, self.start.node_key(states))
        return Prefixes(states, nodes.end, nodes.start, nodes.label, known, keys, visible)


class EndPointer(nn.Module):
    def __init__(self, width: int, label_count: int) -> None:
        super().__init__()
        self.label_count = label_count
        self.query = nn.Linear(width, width)
        self.bias = RelationBias(width, 1, relations=1)

    def forward(self, words: Words, prefixes: Prefixes) -> Tensor:
        """Return logits [B, Q, T]."""
        positions, query = positions_of(words), self.query(prefixes.state)
        scores = query * query.shape[-1] ** -0.5 @ words.whole(words.closings).mT
        scores = (
            scores + self.bias(prefixes.state, [bucket(positions - prefixes.end[..., None])])[:, 0]
        )
        can_stay = (prefixes.start > 1) | (prefixes.lowest_label < self.label_count)
        first = (prefixes.end + ~can_stay).clamp(min=1)[..., None]
        allowed = (first <= positions) & (positions <= words.counts[:, None, None] + 1)
        return hide(scores.float(), allowed)


class LabelClassifier(nn.Module):
    def __init__(self, config: NetworkConfig, labels: list[str]) -> None:
        super().__init__()
        self.hidden = nn.Linear(3 * config.width, config.width)
        self.moves = table(BUCKETS, config.width)
        self.norm = nn.LayerNorm(config.width)
        self.labels = LabelTable(labels, config.width)
        # How far to trust the lexicon, for each part of speech.
        self.trust = nn.Linear(config.width, len(FAMILIES))
        nn.init.constant_(self.trust.bias, 3.0)

    def forward(self, words: Words, prefixes: Prefixes, end: Tensor) -> Tensor:
        """Return logits [B, Q, labels]."""
        inputs = torch.cat(
            [prefixes.state, words.at(words.closings, end), words.at(words.vectors, end)], -1
        )
        hidden = self.hidden(inputs) + look_up(self.moves, bucket(end - prefixes.end))
        hidden = self.norm(functional.gelu(hidden))
        trust = self.trust(hidden).index_select(-1, self.labels.families)
        scores = self.labels.scores(hidden) + trust * words.at(words.licensed, end)
        # After a span that starts at the first token, no wider one is left.
        same_span = (end == prefixes.end) & (prefixes.start == 1)
        lowest = torch.where(same_span, prefixes.lowest_label, 1)[..., None]
        return hide(scores.float(), torch.arange(scores.shape[-1], device=end.device) >= lowest)


class StartPointer(nn.Module):
    """A wide span nearly always starts where an earlier node did, and crosses none."""

    def __init__(self, config: NetworkConfig, labels: list[str]) -> None:
        super().__init__()
        width = config.width
        self.hidden = nn.Linear(2 * width, width)
        self.labels = LabelTable(labels, width)
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.node_query = nn.Linear(width, width // 2)
        self.node_key = nn.Linear(width, width // 2)
        self.bias = RelationBias(width, 1, relations=3)

    def forward(self, words: Words, prefixes: Prefixes, end: Tensor, label: Tensor) -> Tensor:
        """Return logits [B, Q, T]."""
        hidden = self.hidden(torch.cat([prefixes.state, words.at(words.closings, end)], -1))
        hidden = self.norm(functional.gelu(hidden + self.labels(label)))
        positions, scale = positions_of(words), hidden.shape[-1] ** -0.5
        latest, crossing = _history(prefixes, positions)
        relations = [
            bucket(positions - end[..., None]),
            bucket(positions - prefixes.start[..., None]),
            2 * crossing + (latest > 0),
        ]
        scores = (
            self.query(hidden) * scale @ words.whole(words.openings).mT
            + self.bias(hidden, relations)[:, 0]
        )
        by_node = self.node_query(hidden) * scale @ prefixes.keys.mT
        scores = scores + by_node.gather(2, latest) * (latest > 0)
        last = prefixes.start - (label < prefixes.lowest_label).long()
        last = torch.where(end == prefixes.end, last, end)[..., None]
        return hide(scores.float(), (positions >= 1) & (positions <= last))


def _history(prefixes: Prefixes, positions: Tensor) -> tuple[Tensor, Tensor]:
    """Return the latest node to start at each position, and whether one reaches over it."""
    ends, _, starts, slots = (
        prefixes.nodes[:, None].expand(-1, prefixes.end.shape[1], -1, -1).unbind(3)
    )
    slots = slots if prefixes.visible is None else slots * prefixes.visible
    latest = slots.new_zeros(*slots.shape[:2], len(positions))
    latest = latest.scatter_reduce(2, starts, slots, "amax")
    reach = ends.gather(2, latest).cummax(2).values
    return latest, functional.pad(reach[..., :-1], (1, 0)) >= positions
