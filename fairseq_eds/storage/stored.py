"""A model as it comes out of a file."""

from dataclasses import dataclass

import torch
from torch import Tensor

from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.sequence import SequenceNetwork
from fairseq_eds.resources import Resources
from fairseq_eds.sequences.config import SequenceConfig


@dataclass
class StoredModel:
    resources: Resources
    config: NetworkConfig
    weights: dict[str, Tensor]

    def network(self) -> AnchoredNetwork:
        """Return the network for inference, without first drawing random weights."""
        with torch.device("meta"):
            network = AnchoredNetwork(self.config, self.resources.vocabulary)
        network.load_state_dict(self.weights, assign=True)
        return network.eval().requires_grad_(False)


@dataclass
class StoredSequenceModel:
    resources: Resources
    config: SequenceConfig
    weights: dict[str, Tensor]

    def network(self) -> SequenceNetwork:
        assert self.resources.dictionary
        with torch.device("meta"):
            network = self.config.network(self.resources.dictionary)
        network.load_state_dict(self.weights, assign=True)
        return network.eval().requires_grad_(False)
