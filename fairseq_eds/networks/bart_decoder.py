"""The layers of BART's decoder, for whole targets and for a beam."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from fairseq_eds.networks.bart import BartLayer, BartShape
from fairseq_eds.networks.cache import extended
from fairseq_eds.networks.layers import attend, split_heads
from fairseq_eds.networks.sequence import Memory, State


@dataclass(frozen=True)
class WholeBartShape(BartShape):
    decoder_layers: int
    decoder_attention_heads: int
    decoder_ffn_dim: int


class DecoderLayer(BartLayer):
    def __init__(self, shape: WholeBartShape, dropout: float, norm_first: bool, name: str) -> None:
        sizes = shape.decoder_layers, shape.decoder_attention_heads, shape.decoder_ffn_dim
        super().__init__(BartShape(0, 0, width := shape.d_model, *sizes), dropout, norm_first)
        self.name = name
        self.query = nn.Linear(width, width)
        self.memory = nn.Linear(width, 2 * width)
        self.context = nn.Linear(width, width)
        self.encoder_attn_layer_norm = nn.LayerNorm(width)

    def remember(self, words: Tensor) -> Tensor:
        return torch.stack(split_heads(self.memory(words), 2, self.heads), 1)

    def step(self, x: Tensor, memory: Memory, visible: Tensor | None) -> Tensor:
        def read_target(x: Tensor) -> Tensor:
            query, key, value = split_heads(self.inputs(x), 3, self.heads)
            if visible is None:
                return self.output(attend(query, key, value, None, causal=True))
            name, new, total = f"past {self.name}", torch.stack([key, value], 1), visible.shape[2]
            memory[name] = extended(memory.get(name, new), total - new.shape[3], new)
            key, value = memory[name][..., :total, :].unbind(1)
            return self.output(attend(query, key, value, visible[:, None]))

        def read_source(x: Tensor) -> Tensor:
            [query], (key, value) = (
                split_heads(self.query(x), 1, self.heads),
                memory[self.name].unbind(1),
            )
            return self.context(attend(query, key, value, memory["real"][:, None, None]))

        x = self.residual(x, read_target, self.self_attn_layer_norm)
        x = self.residual(x, read_source, self.encoder_attn_layer_norm)
        return self.residual(x, self.feed_forward, self.final_layer_norm)


class DecoderLayers(nn.ModuleList):
    """A sentence keeps the keys of all its hypotheses side by side, and each marks its own.

    So reordering the beam moves only the marks, and no hypothesis needs a copy of the source.
    """

    def __init__(self, shape: WholeBartShape, dropout: float, norm_first: bool = False) -> None:
        names = (f"layer {number}" for number in range(shape.decoder_layers))
        super().__init__(DecoderLayer(shape, dropout, norm_first, name) for name in names)

    def remember(self, words: Tensor) -> Memory:
        return {x.name: x.remember(words) for x in self if isinstance(x, DecoderLayer)}

    def forward(self, x: Tensor, memory: Memory, state: State | None) -> Tensor:
        """Both *x* and the result are [B * beam, T, D]."""
        (rows, steps, width), sentences = x.shape, len(memory["real"])
        visible = None if state is None else _mark(state, x, rows // sentences)
        x = x.reshape(sentences, -1, width)
        for layer in self:
            assert isinstance(layer, DecoderLayer)
            x = layer.step(x, memory, visible)
        return x.view(rows, steps, width)


def steps_done(memory: Memory, state: State | None) -> int:
    return state["visible"].shape[1] * len(memory["real"]) // len(state["visible"]) if state else 0


def _mark(state: State, x: Tensor, beam: int) -> Tensor:
    """Return which keys each new step sees, as [B, beam * steps, K]."""
    rows, steps, _ = x.shape
    square = torch.ones(steps, steps, dtype=torch.bool, device=x.device)
    new = torch.block_diag(*[square.tril()] * beam).view(beam, steps, -1).repeat(rows // beam, 1, 1)
    old = [state["visible"][:, None].expand(-1, steps, -1)] if state else []
    visible = torch.cat([*old, new], 2)
    state["visible"] = visible[:, -1]
    return visible.view(rows // beam, beam * steps, -1)
