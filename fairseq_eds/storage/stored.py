"""A model as it comes out of a file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor

from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.sequence import SequenceNetwork
from fairseq_eds.resources import Resources
from fairseq_eds.sequences.config import SequenceConfig

Network = TypeVar("Network", bound=torch.nn.Module)


@dataclass
class StoredModel:
    resources: Resources
    config: NetworkConfig
    weights: dict[str, Tensor]

    def network(self) -> AnchoredNetwork:
        return _loaded(
            partial(AnchoredNetwork, self.config, self.resources.vocabulary), self.weights
        )


@dataclass
class StoredSequenceModel:
    resources: Resources
    config: SequenceConfig
    weights: dict[str, Tensor]

    def network(self) -> SequenceNetwork:
        assert self.resources.dictionary
        return _loaded(partial(self.config.network, self.resources.dictionary), self.weights)


def _loaded(build: Callable[[], Network], weights: dict[str, Tensor]) -> Network:
    """Return the network for inference, without first drawing random weights."""
    with torch.device("meta"):
        network = build()
    network.load_state_dict(weights, assign=True)
    return network.eval().requires_grad_(False)
