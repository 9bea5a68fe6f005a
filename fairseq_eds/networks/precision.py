"""Choose the arithmetic for inference, and convert a network's linear layers to it."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import chain

import torch
from torch import Tensor, nn

from fairseq_eds import PRECISIONS
from fairseq_eds.errors import Error
from fairseq_eds.networks.bart import BartEncoder
from fairseq_eds.networks.decoder import Decoder
from fairseq_eds.networks.int8 import Int8Linear, int8_weights
from fairseq_eds.networks.layers import Fused, Joint, LinearLike
from fairseq_eds.networks.machine import HALF_TYPES, has_fast_int8
from fairseq_eds.networks.short_weights import ShortWeightLinear
from fairseq_eds.text.subwords import BOS, EOS, SPECIALS

# A smaller layer gains less than its inputs cost to convert.
_SMALLEST_INT8_LAYER = 100_000

# Linear layers, by the name of what they are called through.
type Layers = dict[str, Sequence[LinearLike]]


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
        for name, layers in _int8_layers(network).items()
        for part, tensor in int8_weights(_weight(layers), sizes.get(layers[0])).items()
    }


def _weight(layers: Sequence[LinearLike]) -> Tensor:
    return torch.cat([layer.weight.detach().float() for layer in layers])


def _bias(layers: Sequence[LinearLike]) -> Tensor:
    return torch.cat([layer.bias.detach() for layer in layers])


def _int8_layers(network: nn.Module) -> Layers:
    stepping = _stepping_layers(network)
    return {
        name: layers
        for name, layers in _linear_layers(network).items()
        if name not in stepping
        and sum(layer.weight.numel() for layer in layers) >= _SMALLEST_INT8_LAYER
    }


def _stepping_layers(network: nn.Module) -> Layers:
    return {
        name: layers
        for prefix, module in network.named_modules()
        if isinstance(module, Decoder)
        for name, layers in _linear_layers(module, prefix).items()
    }


def _linear_layers(network: nn.Module, prefix: str = "") -> Layers:
    modules = dict(network.named_modules(prefix=prefix))
    groups: Layers = {
        f"{name}.{attribute}": value.layers
        for name, module in modules.items()
        for attribute, value in vars(module).items()
        if isinstance(value, Joint)
    }
    joined = set(chain.from_iterable(groups.values()))
    for name, layer in modules.items():
        if isinstance(layer, nn.Linear) and layer.bias is not None and layer not in joined:
            groups[name] = [layer]
    return groups


@torch.no_grad()
def _input_sizes(network: nn.Module) -> dict[object, Tensor]:
    """The encoder's huge inputs are in the same columns for any text, so any pieces will do."""
    sizes: dict[object, Tensor] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sizes[layer] = inputs[0].flatten(0, -2).norm(dim=0)

    for encoder in (module for module in network.modules() if isinstance(module, BartEncoder)):
        with ExitStack() as hooks:
            for layer in encoder.modules():
                if isinstance(layer, nn.Linear):
                    hooks.enter_context(layer.register_forward_pre_hook(note))
            encoder(torch.tensor([[BOS, *range(SPECIALS, 64), EOS]]))
    return sizes


def converted[Network: nn.Module](
    network: Network, precision: str, int8: dict[str, Tensor] | None = None
) -> Network:
    """Change the network in place. *int8* is ``all_int8_weights``, if that is at hand."""
    if precision == "int8":
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in (int8 or all_int8_weights(network)).items():
            name, _, part = key.partition(":")
            parts.setdefault(name, {})[part] = tensor
        for name, layers in _int8_layers(network).items():
            _replace(network, name, layers, Int8Linear(_bias(layers), **parts[name]))
        for name, layers in _stepping_layers(network).items():
            _replace(network, name, layers, ShortWeightLinear(_weight(layers), _bias(layers)))
    elif precision in HALF_TYPES:
        # Autocast would convert these again at every call.
        for module in network.modules():
            if isinstance(module, nn.Linear):
                module.to(HALF_TYPES[precision])
    return network


def _replace(network: nn.Module, name: str, layers: Sequence[LinearLike], whole: nn.Module) -> None:
    parent, _, child = name.rpartition(".")
    new = Fused(whole, [len(layer.bias) for layer in layers]) if len(layers) > 1 else whole
    setattr(network.get_submodule(parent), child, new)
