"""BART with its own decoder (Lewis et al. 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_eds.networks.bart import POSITION_OFFSET, BartEncoder, BartShape
from fairseq_eds.networks.layers import Dropout, attend, split_heads
from fairseq_eds.networks.sequence import Memory, SequenceNetwork, State
from fairseq_eds.text.subwords import BOS, PAD

_INITIAL_SPREAD = 0.02


@dataclass(frozen=True)
class WholeBartShape(BartShape):
    decoder_layers: int
    decoder_attention_heads: int
    decoder_ffn_dim: int


class BartDecoderLayer(nn.Module):
    def __init__(self, shape: WholeBartShape, dropout: float, name: str) -> None:
        super().__init__()
        width = shape.d_model
        self.heads, self.name = shape.decoder_attention_heads, name
        self.inputs = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        self.self_attn_layer_norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.memory = nn.Linear(width, 2 * width)
        self.context = nn.Linear(width, width)
        self.encoder_attn_layer_norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, shape.decoder_ffn_dim)
        self.fc2 = nn.Linear(shape.decoder_ffn_dim, width)
        self.final_layer_norm = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def remember(self, words: Tensor) -> Tensor:
        return torch.stack(split_heads(self.memory(words), 2, self.heads), 1)

    def forward(self, x: Tensor, memory: Memory, state: State) -> Tensor:
        query, key, value = split_heads(self.inputs(x), 3, self.heads)
        if self.name in state:
            state[self.name] = torch.cat([state[self.name], torch.stack([key, value], 1)], 3)
            mixed = attend(query, state[self.name][:, 0], state[self.name][:, 1], None)
        else:
            if not self.training:
                state[self.name] = torch.stack([key, value], 1)
            mixed = attend(query, key, value, None, causal=True)
        x = self.self_attn_layer_norm(x + self.dropout(self.output(mixed)))
        # The hypotheses of a sentence read its memory together, so that none needs a copy.
        queries = self.query(x).view(len(memory["real"]), -1, x.shape[2])
        [query], (key, value) = split_heads(queries, 1, self.heads), memory[self.name].unbind(1)
        mixed = attend(query, key, value, memory["real"][:, None, None]).reshape(x.shape)
        x = self.encoder_attn_layer_norm(x + self.dropout(self.context(mixed)))
        return self.final_layer_norm(x + self.dropout(self.fc2(functional.gelu(self.fc1(x)))))


class BartDecoder(nn.Module):
    def __init__(self, shape: WholeBartShape, dropout: float) -> None:
        super().__init__()
        positions = shape.max_position_embeddings + POSITION_OFFSET
        self.positions = nn.Parameter(torch.empty(positions, shape.d_model))
        self.layernorm_embedding = nn.LayerNorm(shape.d_model)
        self.layers = nn.ModuleList(
            BartDecoderLayer(shape, dropout, f"layer {n}") for n in range(shape.decoder_layers)
        )
        self.dropout = Dropout(dropout)

    def remember(self, words: Tensor) -> Memory:
        layers = (layer for layer in self.layers if isinstance(layer, BartDecoderLayer))
        return {layer.name: layer.remember(words) for layer in layers}

    def forward(self, previous: Tensor, table: Tensor, memory: Memory, state: State) -> Tensor:
        """BART begins with EOS and BOS. The BOS is put in here, and never predicted."""
        done = state["layer 0"].shape[3] if state else 0
        if not done:
            first, rest = previous[:, :1], previous[:, 1:]
            previous = torch.cat([first, torch.full_like(first, BOS), rest], 1)
        positions = self.positions[POSITION_OFFSET + done :][: previous.shape[1]]
        x = self.dropout(
            self.layernorm_embedding(functional.embedding(previous, table) + positions)
        )
        for layer in self.layers:
            x = layer(x, memory, state)
        return functional.linear(x if done else x[:, 1:], table)


class WholeBart(SequenceNetwork):
    """Only the embeddings of *outputs* and *inputs* can get a gradient, so only they are tuned.

    That spares the optimiser up to a quarter of all weights.
    """

    slots: Tensor

    def __init__(
        self, shape: WholeBartShape, outputs: Sequence[int], inputs: Sequence[int], dropout: float
    ) -> None:
        super().__init__(outputs)
        self.max_length = shape.max_position_embeddings - 1
        self.encoder = BartEncoder(shape, dropout)
        self.encoder.positions.requires_grad_()
        self.decoder = BartDecoder(shape, dropout)
        self._rows = list(dict.fromkeys([*outputs, *inputs]))
        self.tuned = nn.Parameter(torch.empty(len(self._rows), shape.d_model))
        self.register_buffer("slots", torch.full([shape.vocab_size], -1))
        self.slots[self._rows] = torch.arange(len(self._rows))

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
        slots, real = self.slots[source], source != PAD
        tuned = functional.embedding(slots.clamp(min=0), self.tuned)
        vectors = tuned.where(slots[..., None] >= 0, self.encoder.pieces[source])
        return self.decoder.remember(self.encoder.contextualize(vectors, real)) | {"real": real}

    def decode(self, previous: Tensor, memory: Memory, state: State) -> Tensor:
        return self.decoder(previous, self.tuned[: len(self.outputs)], memory, state)
