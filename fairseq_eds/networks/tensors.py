"""The tensors that go into the anchored network and pass between its parts.

Token positions count from 1. Position 0 stands before the text, and a pointer to the position
after the last token ends the graph. Likewise node 0 stands before the first node.
"""

from typing import NamedTuple

from torch import Tensor

from fairseq_eds.networks.layers import pick

IGNORED = -100


class Source(NamedTuple):
    pieces: Tensor  # [windows, subwords]
    first: Tensor  # [B, T]: each token's first subword, as an index into the flattened pieces
    last: Tensor  # [B, T]
    counts: Tensor  # [B]: the number of tokens
    licensed: Tensor  # [B, T, labels]: whether the lexicon has this label for words that end here
    phrases: Tensor  # [B, T]: 1 if a listed phrase goes on after this token, plus 2 if one ends


class Target(NamedTuple):
    end: Tensor  # [B, Q], like the next three
    label: Tensor
    start: Tensor
    bundle: Tensor
    edges: Tensor  # [B, roles, Q]: the target node, or 0 for none
    top: Tensor  # [B]
    counts: Tensor  # [B]: the number of nodes
    chooser: Tensor | None = None  # [N]: the nodes with a value, as indices into the flattened Q
    choices: Tensor | None = None  # [N, C, features]
    choice: Tensor | None = None  # [N]


class Nodes(NamedTuple):
    end: Tensor  # [B, Q], like the others
    label: Tensor
    start: Tensor


class Words(NamedTuple):
    """What the encoder makes of the tokens: [B, T, D] as a word, a span's start and its end."""

    vectors: Tensor
    openings: Tensor
    closings: Tensor
    licensed: Tensor
    counts: Tensor

    def rows(self, rows: Tensor) -> "Words":
        return Words(*(tensor[rows] for tensor in self))


class Prefixes(NamedTuple):
    """The beginnings of graphs, each known by its last node."""

    state: Tensor  # [B, Q, D]
    end: Tensor  # [B, Q]
    start: Tensor  # [B, Q]
    lowest_label: Tensor  # [B, Q]: the first label that may come next on the very same span
    visible: Tensor  # [B, Q, K]: which of the cached nodes belong to the prefix

    def select(self, index: Tensor) -> "Prefixes":
        return Prefixes(*(pick(tensor, index) for tensor in self))


class Links(NamedTuple):
    """Logits for what is decided once all nodes are known."""

    edges: Tensor  # [B, roles, Q, Q]: column 0 is no edge
    top: Tensor  # [B, Q]
    bundle: Tensor  # [B, Q, bundles]
    vectors: Tensor  # [B, Q, D]
