"""BART with its own decoder (Lewis et al. 2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_eds.networks.bart import POSITION_OFFSET, BartEncoder
from fairseq_eds.networks.bart_decoder import DecoderLayers, WholeBartShape, steps_done
from fairseq_eds.networks.layers import Dropout
from fairseq_eds.networks.sequence import Memory, SequenceNetwork, State
from fairseq_eds.text.subwords import BOS, PAD

_INITIAL_SPREAD = 0.02


class BartDecoder(nn.Module):
    def __init__(self, shape: WholeBartShape, dropout: float) -> None:
        super().__init__()
        positions = shape.max_position_embeddings + POSITION_OFFSET
        self.positions = nn.Parameter(torch.empty(positions, shape.d_model))
        self.layernorm_embedding = nn.LayerNorm(shape.d_model)
        self.layers = DecoderLayers(shape, dropout)
        self.dropout = Dropout(dropout)

    def forward(
        self, previous: Tensor, table: Tensor, memory: Memory, state: State | None
    ) -> Tensor:
        if not (done := steps_done(memory, state)):
            # BART begins with EOS and BOS. The BOS is put in here, and never predicted.
            first, rest = previous[:, :1], previous[:, 1:]
            previous = torch.cat([first, torch.full_like(first, BOS), rest], 1)
        positions = self.positions[POSITION_OFFSET + done :][: previous.shape[1]]
        x = self.layernorm_embedding(functional.embedding(previous, table) + positions)
        x = self.layers(self.dropout(x), memory, state)
        return functional.linear(x if done else x[:, 1:], table)


class WholeBart(SequenceNetwork):
    """Only the embeddings of *outputs* and *inputs* can get a gradient, so only they are tuned.

    That spares the optimiser up to a quarter of all weights.
    """

    def __init__(
        self, shape: WholeBartShape, outputs: Sequence[int], inputs: Sequence[int], dropout: float
    ) -> None:
        rows = list(dict.fromkeys([*outputs, *inputs]))
        super().__init__(shape.vocab_size, outputs, rows)
        self._rows, self.max_length = rows, shape.max_position_embeddings - 1
        self.encoder = BartEncoder(shape, dropout)
        self.encoder.positions.requires_grad_()
        self.decoder = BartDecoder(shape, dropout)
        self.tuned = nn.Parameter(torch.empty(len(rows), shape.d_model))

    def load_pretrained(self, weights: dict[str, Tensor]) -> None:
        tuned = weights["encoder.pieces"][self._rows]
        self.load_state_dict(weights | dict(self.named_buffers()) | {"tuned": tuned})

    def randomize(self) -> None:
        for name, parameter in self.named_parameters():
            if parameter.dim() > 1:
                nn.init.normal_(parameter, std=_INITIAL_SPREAD)
            elif name.endswith("bias"):
                nn.init.zeros_(parameter)

    def encode(self, source: Tensor) -> Memory:
        slots, real = self.slots[source := self.known(source)], source != PAD
        tuned = functional.embedding(slots.clamp(min=0), self.tuned)
        vectors = tuned.where(slots[..., None] >= 0, self.encoder.pieces[source])
        words = self.encoder.contextualize(vectors, real)
        return self.decoder.layers.remember(words) | {"real": real}

    def decode(self, previous: Tensor, memory: Memory, state: State | None) -> Tensor:
        return self.decoder(previous, self.tuned[: len(self.outputs)], memory, state)
