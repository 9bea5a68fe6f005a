"""BART with its own decoder (Lewis et al. 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_eds.networks.bart import POSITION_OFFSET, BartEncoder, BartShape
from fairseq_eds.networks.layers import Dropout, attend, extended, split_heads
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

    def forward(self, x: Tensor, memory: Memory, visible: Tensor | None) -> Tensor:
        query, key, value = split_heads(self.inputs(x), 3, self.heads)
        if visible is None:
            mixed = attend(query, key, value, None, causal=True)
        else:
            past = _append(
                memory, f"past of {self.name}", torch.stack([key, value], 1), visible.shape[2]
            )
            mixed = attend(query, past[:, 0], past[:, 1], visible[:, None])
        x = self.self_attn_layer_norm(x + self.dropout(self.output(mixed)))
        [query], (key, value) = (
            split_heads(self.query(x), 1, self.heads),
            memory[self.name].unbind(1),
        )
        mixed = attend(query, key, value, memory["real"][:, None, None])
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

    def forward(
        self, previous: Tensor, table: Tensor, memory: Memory, state: State | None
    ) -> Tensor:
        sentences = len(memory["real"])
        beam = len(previous) // sentences
        done = state["visible"].shape[1] // beam if state else 0
        if not done:
            # BART begins with EOS and BOS. The BOS is put in here, and never predicted.
            first, rest = previous[:, :1], previous[:, 1:]
            previous = torch.cat([first, torch.full_like(first, BOS), rest], 1)
        steps = previous.shape[1]
        x = functional.embedding(previous, table) + self.positions[POSITION_OFFSET + done :][:steps]
        x = self.dropout(self.layernorm_embedding(x)).view(sentences, beam * steps, -1)
        visible = None if state is None else _extend(state, previous, beam)
        for layer in self.layers:
            x = layer(x, memory, visible)
        x = x.view(len(previous), steps, -1)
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

    def decode(self, previous: Tensor, memory: Memory, state: State | None) -> Tensor:
        return self.decoder(previous, self.tuned[: len(self.outputs)], memory, state)


def _extend(state: State, previous: Tensor, beam: int) -> Tensor:
    """Return which keys each new step sees, as [B, beam * steps, K].

    A sentence keeps the keys of all its hypotheses side by side, and each hypothesis marks its
    own. So reordering the beam moves only the marks.
    """
    rows, steps = previous.shape
    square = torch.ones(steps, steps, dtype=torch.bool, device=previous.device)
    new = torch.block_diag(*[square.tril()] * beam).view(beam, steps, -1).repeat(rows // beam, 1, 1)
    old = [state["visible"][:, None].expand(-1, steps, -1)] if state else []
    visible = torch.cat([*old, new], 2)
    state["visible"] = visible[:, -1]
    return visible.view(rows // beam, beam * steps, -1)


def _append(memory: Memory, name: str, new: Tensor, total: int) -> Tensor:
    memory[name] = extended(memory.get(name, new), total - new.shape[-2], new)
    return memory[name][..., :total, :]
