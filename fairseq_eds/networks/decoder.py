"""The decoder that chooses one node at each step: its end, then its label, then its start.

Training and search run the same code. Training gives it all nodes at once, with a mask so that
each sees the earlier ones. The search gives it one node for each hypothesis, beside a cache.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_eds.lexicon.labels import FAMILIES
from fairseq_eds.networks.cache import Cache
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.embeddings import LabelTable, NodeEmbedding, plus_rows, table
from fairseq_eds.networks.layers import (
    BUCKETS,
    CrossAttention,
    Dropout,
    Joint,
    RelationBias,
    SelfAttention,
    bucket,
    feed_forward,
    hide,
    matches,
)
from fairseq_eds.networks.tensors import Nodes, Prefixes, Words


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

    def begin(self, words: Words) -> Cache:
        """Return a cache with a row for each sentence, and no nodes yet."""
        cache = Cache()
        for layer in self.layers:
            assert isinstance(layer, DecoderLayer)
            layer.words.remember(words.vectors, cache)
        return cache

    def forward(
        self, words: Words, nodes: Nodes, numbers: Tensor, visible: Tensor | None, cache: Cache
    ) -> Prefixes:
        """Add *nodes* to the cache, and return the prefix that ends with each."""
        new = torch.stack([nodes.end, numbers, nodes.start], 1).unsqueeze(3)
        known = cache.append(self, new)
        to_nodes = bucket((known.mT - new)[:, :2].contiguous())
        to_words = bucket(words.positions - new[:, :1])
        real = (words.positions <= words.stops).unsqueeze(1)
        x = self.dropout(self.embedding(words, nodes))
        for layer in self.layers:
            assert isinstance(layer, DecoderLayer)
            x = x + self.dropout(layer.nodes(x, to_nodes, visible, cache))
            x = x + self.dropout(layer.words(x, to_words, real, cache))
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
        self.joint = Joint(self.query, self.bias.scores)

    def forward(self, words: Words, prefixes: Prefixes) -> Tensor:
        """Return logits [B, Q, T]."""
        query, scores = self.joint(prefixes.state)
        moves = words.positions - prefixes.end.unsqueeze(2)
        logits = matches(scores.gather(2, bucket(moves)), query, words.whole(words.closings))
        must_move = (prefixes.start <= 1) & (prefixes.lowest_label >= self.label_count)
        first = (prefixes.end + must_move).clamp(min=1).unsqueeze(2)
        return hide(logits.float(), (first <= words.positions) & (words.positions <= words.stops))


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
        self.joint = Joint(self.labels, self.trust)

    def forward(self, words: Words, prefixes: Prefixes, end: Tensor) -> Tensor:
        """Return logits [B, Q, labels]."""
        *token, licensed = words.at(end, words.closings, words.vectors, words.licensed)
        hidden = self.hidden(torch.cat([prefixes.state, *token], -1))
        hidden = plus_rows(hidden, self.moves, bucket(end - prefixes.end))
        scores, trust = self.joint(self.norm(functional.gelu(hidden)))
        scores = scores + self.labels.spread(trust) * licensed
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
        self.joint = Joint(self.query, self.node_query, self.bias.scores)

    def forward(self, words: Words, prefixes: Prefixes, end: Tensor, label: Tensor) -> Tensor:
        """Return logits [B, Q, T]."""
        hidden = self.hidden(torch.cat([prefixes.state, *words.at(end, words.closings)], -1))
        hidden = self.norm(functional.gelu(self.labels.added_to(hidden, label)))
        query, node_query, scores = self.joint(hidden)
        positions = words.positions
        latest, crossing = _history(prefixes, positions)
        has_node = latest > 0
        distances = positions - torch.stack([end, prefixes.start], 1).unsqueeze(3)
        relations = torch.cat([bucket(distances), (2 * crossing + has_node).unsqueeze(1)], 1)
        bias = self.bias.choose(scores, relations).squeeze(1)
        by_node = torch.bmm(node_query, prefixes.own(prefixes.keys).mT).gather(2, latest) * has_node
        bias = bias.add(by_node, alpha=query.shape[2] ** -0.5)
        logits = matches(bias, query, words.whole(words.openings))
        last = prefixes.start - (label < prefixes.lowest_label).long()
        last = torch.where(end == prefixes.end, last, end).unsqueeze(2)
        return hide(logits.float(), (positions >= 1) & (positions <= last))


def _history(prefixes: Prefixes, positions: Tensor) -> tuple[Tensor, Tensor]:
    """Return the latest node to start at each position, and whether one reaches over it."""
    nodes = prefixes.own(prefixes.nodes)
    ends, _, starts = nodes.mT.expand(-1, -1, prefixes.end.shape[1], -1).unbind(1)
    slots = torch.arange(ends.shape[2], device=ends.device).expand_as(ends)
    slots = slots if prefixes.visible is None else slots * prefixes.visible
    latest = slots.new_zeros(*slots.shape[:2], positions.shape[0])
    latest = latest.scatter_reduce_(2, starts, slots, "amax")
    # Rolled round, the last position reaches position 0, at which no span can start.
    return latest, ends.gather(2, latest).cummax(2).values.roll(1, 2) >= positions
