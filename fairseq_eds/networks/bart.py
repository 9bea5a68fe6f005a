"""BART's encoder (Lewis et al. 2020)."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_eds.batching import filled
from fairseq_eds.errors import ModelError
from fairseq_eds.networks.layers import Dropout, attend, split_heads
from fairseq_eds.pretrained import CONFIG, bart_file
from fairseq_eds.text.subwords import PAD

POSITION_OFFSET = 2
# Subwords to encode at once on a CPU, which is quickest while they stay in its cache.
_CPU_BATCH_SIZE = 512

# Sentences that stand end to end, without padding: how many of which length follow each other.
Runs = list[tuple[int, int]]


@dataclass(frozen=True)
class BartShape:
    vocab_size: int
    max_position_embeddings: int
    d_model: int
    encoder_layers: int
    encoder_attention_heads: int
    encoder_ffn_dim: int

    @classmethod
    def of(cls, bart: str) -> Self:
        path = bart_file(bart, CONFIG)
        try:
            config = json.loads(path.read_bytes())
            return cls(**{name: config[name] for name in cls.__dataclass_fields__})
        except (ValueError, KeyError) as error:
            raise ModelError(f"{path}: this is no BART configuration ({error!r})") from None


@dataclass(frozen=True)
class LayerSize:
    heads: int
    hidden: int


class BartLayer(nn.Module):
    def __init__(
        self,
        shape: BartShape,
        dropout: float,
        norm_first: bool = False,
        pruned: LayerSize | None = None,
    ) -> None:
        super().__init__()
        width, self.norm_first = shape.d_model, norm_first
        size = pruned or LayerSize(shape.encoder_attention_heads, shape.encoder_ffn_dim)
        self.heads, hidden = size.heads, size.hidden
        mixed = width // shape.encoder_attention_heads * self.heads
        self.inputs = nn.Linear(width, 3 * mixed)
        self.output = nn.Linear(mixed, width)
        self.self_attn_layer_norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, hidden)
        self.fc2 = nn.Linear(hidden, width)
        self.final_layer_norm = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, real: Tensor | Runs) -> Tensor:
        """*x* is [B, T, D] with a mask [B, T] of what is *real*, or [subwords, D] with its runs."""

        def mix(inputs: Tensor, visible: Tensor | None) -> Tensor:
            query, key, value = split_heads(inputs, 3, self.heads)
            return attend(query, key, value, visible)

        def read(x: Tensor) -> Tensor:
            if isinstance(real, Tensor):
                return self.output(mix(self.inputs(x), real[:, None, None]))
            parts = zip(self.inputs(x).split([n * length for n, length in real]), real, strict=True)
            mixed = [mix(part.unflatten(0, run), None).flatten(0, 1) for part, run in parts]
            return self.output(torch.cat(mixed))

        x = self.residual(x, read, self.self_attn_layer_norm)
        return self.residual(x, self.feed_forward, self.final_layer_norm)

    def feed_forward(self, x: Tensor) -> Tensor:
        return self.fc2(functional.gelu(self.fc1(x)))

    def residual(self, x: Tensor, change: Callable[[Tensor], Tensor], norm: nn.Module) -> Tensor:
        if self.norm_first:
            return x + self.dropout(change(norm(x)))
        return norm(x + self.dropout(change(x)))


class BartEncoder(nn.Module):
    def __init__(self, shape: BartShape, dropout: float, pruned: Sequence[LayerSize] = ()) -> None:
        super().__init__()
        positions = shape.max_position_embeddings + POSITION_OFFSET
        # The anchored model leaves both tables as pretrained, and so out of an export.
        self.pieces = nn.Parameter(torch.empty(shape.vocab_size, shape.d_model), False)
        self.positions = nn.Parameter(torch.empty(positions, shape.d_model), False)
        self.layernorm_embedding = nn.LayerNorm(shape.d_model)
        sizes: Sequence[LayerSize | None] = pruned or [None] * shape.encoder_layers
        self.layers = nn.ModuleList(BartLayer(shape, dropout, pruned=size) for size in sizes)
        self.dropout = Dropout(dropout)

    def forward(self, pieces: Tensor) -> Tensor:
        real = pieces != PAD
        if not pieces.is_cpu:
            return self.contextualize(self.pieces[pieces], real)
        lengths = real.sum(1).tolist()
        budget = pieces.numel() if torch.is_grad_enabled() else _CPU_BATCH_SIZE
        result = self.pieces.new_zeros(*pieces.shape, self.pieces.shape[1])
        for batch in filled(lengths, budget):
            runs = [(len(list(run)), n) for n, run in groupby(lengths[row] for row in batch)]
            row, position = real[batch].nonzero().unbind(1)
            row = torch.tensor(batch)[row]
            x = self._encode(self.pieces[pieces[row, position]], position, runs)
            result[row, position] = x.to(result.dtype)
        return result

    def contextualize(self, vectors: Tensor, real: Tensor) -> Tensor:
        return self._encode(vectors, slice(vectors.shape[1]), real)

    def _encode(self, vectors: Tensor, positions: Tensor | slice, real: Tensor | Runs) -> Tensor:
        x = vectors + self.positions[POSITION_OFFSET:][positions]
        x = self.dropout(self.layernorm_embedding(x))
        for layer in self.layers:
            x = layer(x, real)
        return x
