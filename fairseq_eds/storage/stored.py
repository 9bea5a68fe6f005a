"""A model as it comes out of a file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.precision import all_int8_weights, converted
from fairseq_eds.networks.sequence import SequenceNetwork
from fairseq_eds.resources import Resources
from fairseq_eds.sequences.config import SequenceConfig
from fairseq_eds.storage.cache import cached

# A new way to make these weights needs a new name, since old files stay in caches.
INT8_KIND = "bytes3"


@dataclass
class StoredModel:
    """With the *digest* of its file, what is derived from the weights can be cached."""

    resources: Resources
    config: NetworkConfig
    weights: dict[str, Tensor]
    digest: str | None = None

    def network(self, precision: str = "fp32") -> AnchoredNetwork:
        build = partial(AnchoredNetwork, self.config, self.resources.vocabulary)
        network, int8 = _loaded(build, self.weights), None
        if precision == "int8" and self.digest:
            int8 = cached(INT8_KIND, self.digest, partial(all_int8_weights, network))
        return converted(network, precision, int8)


@dataclass
class StoredSequenceModel:
    resources: Resources
    config: SequenceConfig
    weights: dict[str, Tensor]

    def network(self, precision: str = "fp32") -> SequenceNetwork:
        assert self.resources.dictionary
        build = partial(self.config.network, self.resources.dictionary)
        return converted(_loaded(build, self.weights), precision)


class _WithoutDrawing(TorchFunctionMode):
    """Even to pretend to draw numbers, torch imports SymPy: a sixth of the time to start."""

    def __torch_function__(
        self, func: Callable, types: object, args: tuple = (), kwargs: dict | None = None
    ) -> object:
        if func.__name__.endswith(("uniform_", "normal_")):
            return args[0] if args else (kwargs or {})["tensor"]
        return func(*args, **kwargs or {})


def _loaded[Network: nn.Module](
    build: Callable[[], Network], weights: dict[str, Tensor]
) -> Network:
    """Return the network for inference, without first drawing random weights."""
    with torch.device("meta"), _WithoutDrawing():
        network = build()
    network.load_state_dict(weights, assign=True)
    return network.eval().requires_grad_(False)
