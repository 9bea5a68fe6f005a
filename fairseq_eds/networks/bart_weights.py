"""Read a pretrained BART, and rename its weights as our layers name them."""

import pickle
from collections.abc import Sequence

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from fairseq_eds.errors import ModelError
from fairseq_eds.pretrained import WEIGHTS, weights_file

# Projections that read the same input are one matrix here.
_JOINED = {
    "self_attn.q_proj": ("inputs", ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"]),
    "self_attn.out_proj": ("output", ["self_attn.out_proj"]),
    "encoder_attn.q_proj": ("query", ["encoder_attn.q_proj"]),
    "encoder_attn.k_proj": ("memory", ["encoder_attn.k_proj", "encoder_attn.v_proj"]),
    "encoder_attn.out_proj": ("context", ["encoder_attn.out_proj"]),
}


def pretrained_encoder(bart: str) -> dict[str, Tensor]:
    return {name.removeprefix("encoder."): w for name, w in _read(bart, ["encoder"]).items()}


def pretrained_bart(bart: str, old_size: int, spellings: Sequence[list[int]]) -> dict[str, Tensor]:
    """After *old_size* entries, add one for each of *spellings*: the mean of its pieces."""
    weights = _read(bart, ["encoder", "decoder"])
    old = weights["encoder.pieces"][:old_size]
    # Some fine-tuned models have dropped the last entry, <mask>.
    old = torch.cat([old, old.new_zeros(old_size - len(old), old.shape[1])])
    weights["encoder.pieces"] = torch.cat([old, *(old[ids].mean(0, True) for ids in spellings)])
    return weights


def _read(bart: str, halves: list[str]) -> dict[str, Tensor]:
    path = weights_file(bart)
    try:
        is_safe = path.name == WEIGHTS
        file = load_file(path) if is_safe else torch.load(path, "cpu", weights_only=True)
        stored = {key.removeprefix("model."): weight for key, weight in file.items()}
        pieces = "shared.weight" if "shared.weight" in stored else "decoder.embed_tokens.weight"
        weights = {"encoder.pieces": stored[pieces]}
        for half in halves:
            weights[f"{half}.positions"] = stored[f"{half}.embed_positions.weight"]
        for key, weight in stored.items():
            if key.partition(".")[0] not in halves:
                continue
            for first, (name, parts) in _JOINED.items():
                if first in key:
                    joined = torch.cat([stored[key.replace(first, part)] for part in parts])
                    weights[key.replace(first, name)] = joined
            if "_proj" not in key and ("layers." in key or "layernorm_embedding" in key):
                weights[key] = weight
    except (SafetensorError, KeyError, RuntimeError, pickle.UnpicklingError) as error:
        raise ModelError(f"{path}: these are no BART weights ({error!r})") from None
    return {name: weight.float() for name, weight in weights.items()}
