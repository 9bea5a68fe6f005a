"""A trained model that another learns from."""

from dataclasses import replace

import torch
from torch import Tensor

from fairseq_eds.errors import ModelError
from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.distilling import distilled_losses
from fairseq_eds.networks.precision import choose_precision
from fairseq_eds.networks.tensors import Source, Target
from fairseq_eds.storage.loading import read_anchored_model

# The teacher has few doubts about its training data, and so little to teach, without this noise.
_ENCODER_DROPOUT = 0.1


class Teacher:
    """It is no module, so that it stays out of the student's checkpoints."""

    def __init__(self, model: str, student: AnchoredNetwork, bart: str) -> None:
        stored = read_anchored_model(model, bart, "--teacher")
        theirs, ours = stored.resources.vocabulary, student.vocabulary
        if (theirs.labels, theirs.roles, theirs.bundles) != (ours.labels, ours.roles, ours.bundles):
            raise ModelError(
                f"the teacher {model} was trained on other labels than this data's; "
                "train it on this data first, with --warm-start"
            )
        config, own = replace(stored.config, dropout=_ENCODER_DROPOUT), student.config
        if (config.encoder, config.pruned_layers) != (own.encoder, own.pruned_layers):
            raise ModelError(
                f"the teacher {model} has an encoder of other sizes than its student's"
            )
        self._stored, self._student = replace(stored, config=config), student
        self._network: AnchoredNetwork | None = None

    def losses(self, source: Source, target: Target) -> dict[str, Tensor]:
        self._network = self._network or self._begin(source.pieces.device)
        return distilled_losses(self._student, self._network, source, target)

    def _begin(self, device: torch.device) -> AnchoredNetwork:
        """By now the student is on its device, and has any checkpoint's weights."""
        self._student.encoder.load_state_dict(self._stored.network().encoder.state_dict())
        precision = choose_precision("auto", device, True) if device.type == "cpu" else "fp32"
        network = self._stored.network(precision).to(device)
        network.encoder.train()
        return network
