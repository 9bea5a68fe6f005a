"""What the task adds to a fairseq checkpoint, so that the checkpoint parses alone."""

import pickle
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from fairseq_eds.errors import ModelError, check_version
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.resources import Resources
from fairseq_eds.sequences.config import SequenceConfig
from fairseq_eds.storage.stored import StoredModel, StoredSequenceModel

# Version 2 added the flat notations and DRS, and version 3 pruned encoders.
FORMAT_VERSION = 3


@dataclass
class TaskState:
    resources: Resources
    network: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        resources = self.resources.to_json()
        return {"format_version": FORMAT_VERSION, "resources": resources, "network": self.network}

    @classmethod
    def from_dict(cls, state: dict[str, Any], where: object) -> TaskState:
        if "format_version" not in state:
            raise ModelError(f"{where} was not trained with --task eds or drs")
        check_version(where, state["format_version"], FORMAT_VERSION)
        return cls(Resources.from_json(state["resources"]), state["network"])


def read_checkpoint(path: Path) -> StoredModel | StoredSequenceModel:
    """Read a checkpoint without fairseq, and without running any code that it may hold."""
    try:
        with torch.serialization.safe_globals([Namespace]):
            checkpoint = torch.load(path, "cpu", weights_only=True, mmap=True)
        stored_state, weights = checkpoint.get("task_state") or {}, checkpoint["model"]
    except pickle.UnpicklingError, RuntimeError, OSError, KeyError, AttributeError:
        raise ModelError(f"{path}: this is no whole checkpoint of fairseq-train") from None
    state = TaskState.from_dict(stored_state, path)
    weights = {
        name.removeprefix("network."): weight.float() if weight.is_floating_point() else weight
        for name, weight in weights.items()
    }
    if state.resources.dictionary:
        return StoredSequenceModel(state.resources, SequenceConfig(**state.network), weights)
    return StoredModel(state.resources, NetworkConfig.from_dict(state.network), weights)
