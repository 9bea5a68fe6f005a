"""Once all nodes are known, choose each one's edges and properties, and the top.

No EDS node has the same role twice, so each pair of node and role points to one node or to none.
"""

import torch
from torch import Tensor, nn

from fairseq_eds.networks.cache import Cache
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.embeddings import NodeEmbedding
from fairseq_eds.networks.layers import (
    Dropout,
    Joint,
    RelationBias,
    SelfAttention,
    bucket,
    feed_forward,
    hide,
    split_heads,
)
from fairseq_eds.networks.tensors import Links, Nodes, Words
from fairseq_eds.vocabulary import Vocabulary

# Two nodes are apart in their order, their starts and their ends.
RELATIONS = 3


class Linker(nn.Module):
    kinds: Tensor
    wanted: Tensor

    def __init__(self, config: NetworkConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, layers = config.width, range(config.graph_layers)
        self.roles = max(len(vocabulary.roles), 1)
        self.embedding = NodeEmbedding(vocabulary.labels, width)
        self.attention = nn.ModuleList(
            SelfAttention(width, config.heads, RELATIONS) for _ in layers
        )
        self.feed_forward = nn.ModuleList(feed_forward(width, config.hidden) for _ in layers)
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout(config.dropout)
        self.edge_queries = nn.Linear(width, self.roles * (width // 2))
        self.edge_key = nn.Linear(width, width // 2)
        self.edge_bias = RelationBias(width, self.roles, RELATIONS)
        self.no_edge = nn.Linear(width, self.roles)
        nn.init.constant_(self.no_edge.bias, 3.0)
        self.top = nn.Linear(width, 1)
        self.bundles = nn.Linear(width, len(vocabulary.bundles))
        self.joint = Joint(self.edge_queries, self.edge_key, self.edge_bias.scores)
        for name in ("kinds", "wanted"):
            table = torch.tensor(getattr(vocabulary, name), dtype=torch.int64, device="cpu")
            self.register_buffer(name, table, persistent=False)

    def forward(self, words: Words, nodes: Nodes, states: Tensor, counts: Tensor) -> Links:
        """*states* [B, Q, D] are the decoder's, after each node; *counts* leave out node 0."""
        numbers = torch.arange(states.shape[1], device=states.device)
        real = (numbers <= counts[:, None])[:, None]
        places = torch.stack([numbers.expand_as(nodes.end), nodes.start, nodes.end], 1)
        relations = bucket(places[:, :, None] - places[..., None])
        x = self.dropout(states + self.embedding(words, nodes))
        for attention, forward in zip(self.attention, self.feed_forward, strict=True):
            x = x + self.dropout(attention(x, relations, real, Cache()))
            x = x + self.dropout(forward(x))
        x = self.norm(x)
        queries, keys, scores = self.joint(x)
        [queries] = split_heads(queries, 1, self.roles)
        edges = torch.einsum("brqd,bkd->brqk", queries, keys * keys.shape[2] ** -0.5)
        edges = edges + self.edge_bias.choose(scores, relations)
        edges = hide(edges, (real & (numbers[:, None] != numbers))[:, None])
        edges = torch.cat([self.no_edge(x).mT[..., None], edges[..., 1:]], -1)
        edges = self._constrain(edges.float(), nodes.label) if len(self.kinds) else edges
        top = hide(self.top(x)[..., 0], real[:, 0])
        return Links(edges.float(), top.float(), self.bundles(x).float(), x)

    def _constrain(self, edges: Tensor, labels: Tensor) -> Tensor:
        """Let a clause point only where it must, and only to a box or a referent as it must."""
        wanted = self.wanted[labels].mT[..., None]
        fits = (wanted == self.kinds[labels][:, None, None]) & (wanted > 0)
        # If no node fits, a hypothesis can still be ranked and repaired.
        lacking = ~(fits & edges.isfinite()).any(3, keepdim=True)
        return torch.cat(
            [hide(torch.zeros_like(edges[..., :1]), lacking), hide(edges, fits)[..., 1:]], -1
        )
