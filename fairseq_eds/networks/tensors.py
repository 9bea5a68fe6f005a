"""The tensors that go into the anchored network and pass between its parts.

Token positions count from 1. Position 0 stands before the text, and a pointer to the position
after the last token ends the graph. Likewise node 0 stands before the first node.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

IGNORED = -100


class Source(NamedTuple):
    pieces: Tensor  # [windows, subwords]
    first: Tensor  # [B, T]: each token's first subword, as an index into the flattened pieces
    last: Tensor  # [B, T]
    counts: Tensor  # [B]: the number of tokens
    licensed: Tensor  # [B, T, labels]: whether the lexicon has this label for words that end here
    phrases: Tensor  # [B, T]: 1 if a listed phrase goes on after this token, plus 2 if one ends
    name_starts: Tensor  # [B, T]: the first token at which a name that ends here may start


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
    """What the encoder makes of the tokens: [S, T, D] as a word, a span's start and its end.

    Several of a batch's B rows can be about one sentence, and then *sentences* [B] says which.
    """

    vectors: Tensor
    openings: Tensor
    closings: Tensor
    licensed: Tensor
    name_starts: Tensor  # [S, T, 1]
    positions: Tensor  # [T]
    stops: Tensor  # [B, 1, 1]: the position after the last token
    offsets: Tensor  # [B, 1]: where each row's sentence begins in a flattened table
    sentences: Tensor | None = None

    @classmethod
    def of(cls, tables: Sequence[Tensor], counts: Tensor) -> Words:
        """*counts* [S] are the numbers of tokens."""
        device = counts.device
        positions = torch.arange(tables[0].shape[1], device=device)
        offsets = len(positions) * torch.arange(len(counts), device=device)[:, None]
        stops = counts[:, None, None] + 1
        return cls._make([*tables, positions, stops, offsets, None])

    @property
    def tables(self) -> tuple[Tensor, ...]:
        return self[:5]

    def rows(self, sentences: Tensor) -> Words:
        stops, offsets = (x.index_select(0, sentences) for x in (self.stops, self.offsets))
        return Words(*self[:6], stops, offsets, sentences)

    def whole(self, table: Tensor) -> Tensor:
        """Return one of the tables as [B, T, ...]."""
        return table if self.sentences is None else table.index_select(0, self.sentences)

    def at(self, positions: Tensor, *tables: Tensor) -> list[Tensor]:
        """Return [B, Q, ...] from some of the tables, for *positions* [B, Q]."""
        index = positions + self.offsets
        return [torch.embedding(table.flatten(0, 1), index) for table in tables]


class Prefixes(NamedTuple):
    """The beginnings of graphs, each known by its last node.

    If there are *rows* [B], they say which of the *nodes* and *keys* belong to each prefix.
    """

    state: Tensor  # [B, Q, D]
    end: Tensor  # [B, Q]
    start: Tensor  # [B, Q]
    lowest_label: Tensor  # [B, Q]: the first label that may come next on the very same span
    nodes: Tensor  # [B, 3, K, 1]: the end, number and start of each node so far
    keys: Tensor  # [B, K, D / 2]: for pointing to those nodes
    visible: Tensor | None  # [B, Q, K]: which of them belong to the prefix, unless all do
    rows: Tensor | None = None

    def own(self, table: Tensor) -> Tensor:
        return table if self.rows is None else table.index_select(0, self.rows)


class Links(NamedTuple):
    """Logits for what is decided once all nodes are known."""

    edges: Tensor  # [B, roles, Q, Q]: column 0 is no edge
    top: Tensor  # [B, Q]
    bundle: Tensor  # [B, Q, bundles]
    vectors: Tensor  # [B, Q, D]
