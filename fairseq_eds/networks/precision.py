"""Choose the arithmetic for inference, and convert a network's linear layers to it."""

from contextlib import ExitStack
from typing import TypeVar

import torch
from torch import Tensor, nn

from fairseq_eds import PRECISIONS
from fairseq_eds.errors import Error
from fairseq_eds.networks.bart import BartEncoder
from fairseq_eds.networks.int8 import Int8Linear, int8_weights
from fairseq_eds.networks.machine import HALF_TYPES, has_fast_int8
from fairseq_eds.text.subwords import BOS, EOS, SPECIALS

Network = TypeVar("Network", bound=nn.Module)

# A smaller layer gains less than its inputs cost to convert.
_SMALLEST_INT8_LAYER = 100_000


def choose_precision(name: str, device: torch.device, is_anchored: bool) -> str:
    """``auto`` lowers only the anchored model's, for which the cost in accuracy is known."""
    has_int8 = device.type == "cpu" and has_fast_int8()
    if name == "auto" and not is_anchored:
        return "fp32"
    if name == "auto":
        return "fp16" if device.type == "cuda" else "int8" if has_int8 else "fp32"
    if name not in PRECISIONS:
        raise Error(f"there is no precision {name}; choose from {', '.join(PRECISIONS)}")
    if name == "int8" and not has_int8:
        raise Error("int8 runs only on a CPU with AVX2 or later")
    return name


def all_int8_weights(network: nn.Module) -> dict[str, Tensor]:
    sizes = _input_sizes(network)
    return {
        f"{name}:{part}": tensor
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear)
        and layer.bias is not None
        and layer.weight.numel() >= _SMALLEST_INT8_LAYER
        for part, tensor in int8_weights(layer.weight.detach().float(), sizes.get(layer)).items()
    }


@torch.no_grad()
def _input_sizes(network: nn.Module) -> dict[nn.Module, Tensor]:
    """The encoder's huge inputs are in the same columns for any text, so any pieces will do."""
    sizes: dict[nn.Module, Tensor] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sizes[layer] = inputs[0].flatten(0, -2).norm(dim=0)

    for encoder in (module for module in network.modules() if isinstance(module, BartEncoder)):
        with ExitStack() as hooks:
            for layer in encoder.modules():
                if isinstance(layer, nn.Linear):
                    hooks.enter_context(layer.register_forward_pre_hook(note))
            encoder(torch.tensor([[BOS, *range(SPECIALS, 64), EOS]]))
    return sizes


def converted(network: Network, precision: str, int8: dict[str, Tensor] | None = None) -> Network:
    """Change the network in place. *int8* is ``all_int8_weights``, if that is at hand."""
    if precision == "int8":
        layers: dict[str, dict[str, Tensor]] = {}
        for key, tensor in (int8 or all_int8_weights(network)).items():
            name, _, part = key.partition(":")
            layers.setdefault(name, {})[part] = tensor
        for name, parts in layers.items():
            parent, _, child = name.rpartition(".")
            layer = Int8Linear(network.get_parameter(f"{name}.bias"), **parts)
            network.get_submodule(parent).add_module(child, layer)
    elif precision in HALF_TYPES:
        # Autocast would convert these again at every call.
        for module in network.modules():
            if isinstance(module, nn.Linear):
                module.to(HALF_TYPES[precision])
    return network
