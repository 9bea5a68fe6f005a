"""BART's encoder (Lewis et al. 2020), and its pretrained weights."""

import json
from dataclasses import dataclass

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional

from fairseq_eds.errors import ModelError
from fairseq_eds.networks.layers import Dropout, attend, split_heads
from fairseq_eds.pretrained import CONFIG, WEIGHTS, bart_file
from fairseq_eds.text.subwords import PAD

_POSITION_OFFSET = 2


@dataclass(frozen=True)
class BartShape:
    vocab_size: int
    max_position_embeddings: int
    d_model: int
    encoder_layers: int
    encoder_attention_heads: int
    encoder_ffn_dim: int

    @classmethod
    def of(cls, bart: str) -> "BartShape":
        path = bart_file(bart, CONFIG)
        try:
            config = json.loads(path.read_bytes())
            return cls(**{name: config[name] for name in cls.__dataclass_fields__})
        except (ValueError, KeyError) as error:
            raise ModelError(f"{path}: this is no BART configuration ({error!r})") from None


class BartLayer(nn.Module):
    def __init__(self, shape: BartShape, dropout: float) -> None:
        super().__init__()
        width = shape.d_model
        self.heads = shape.encoder_attention_heads
        self.inputs = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        self.self_attn_layer_norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, shape.encoder_ffn_dim)
        self.fc2 = nn.Linear(shape.encoder_ffn_dim, width)
        self.final_layer_norm = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        query, key, value = split_heads(self.inputs(x), 3, self.heads)
        mixed = self.output(attend(query, key, value, real[:, None, None]))
        x = self.self_attn_layer_norm(x + self.dropout(mixed))
        return self.final_layer_norm(x + self.dropout(self.fc2(functional.gelu(self.fc1(x)))))


class BartEncoder(nn.Module):
    def __init__(self, shape: BartShape, dropout: float) -> None:
        super().__init__()
        positions = shape.max_position_embeddings + _POSITION_OFFSET
        # Both tables stay as pretrained, and so are left out of an exported model.
        self.pieces = nn.Parameter(torch.empty(shape.vocab_size, shape.d_model), False)
        self.positions = nn.Parameter(torch.empty(positions, shape.d_model), False)
        self.layernorm_embedding = nn.LayerNorm(shape.d_model)
        self.layers = nn.ModuleList(BartLayer(shape, dropout) for _ in range(shape.encoder_layers))
        self.dropout = Dropout(dropout)

    def forward(self, pieces: Tensor) -> Tensor:
        x = self.pieces[pieces] + self.positions[_POSITION_OFFSET:][: pieces.shape[1]]
        x, real = self.dropout(self.layernorm_embedding(x)), pieces != PAD
        for layer in self.layers:
            x = layer(x, real)
        return x


def pretrained_encoder(bart: str) -> dict[str, Tensor]:
    """Return the weights of *bart* under the names that ``BartEncoder`` gives them."""
    path = bart_file(bart, WEIGHTS)
    try:
        with safe_open(path, "pt") as file:
            keys = {key.removeprefix("model."): key for key in file.keys()}  # noqa: SIM118

            def get(name: str) -> Tensor:
                return file.get_tensor(keys[name]).float()

            pieces = "shared.weight" if "shared.weight" in keys else "decoder.embed_tokens.weight"
            weights = {"pieces": get(pieces), "positions": get("encoder.embed_positions.weight")}
            for key in keys:
                name = key.removeprefix("encoder.")
                if name == key or name.startswith("embed_") or ".k_proj" in key or ".v_proj" in key:
                    continue
                if ".q_proj" in key:
                    parts = [get(key.replace("q_proj", f"{part}_proj")) for part in "qkv"]
                    weights[name.replace("self_attn.q_proj", "inputs")] = torch.cat(parts)
                else:
                    weights[name.replace("self_attn.out_proj", "output")] = get(key)
            return weights
    except (SafetensorError, KeyError) as error:
        raise ModelError(f"{path}: these are no BART weights ({error!r})") from None
