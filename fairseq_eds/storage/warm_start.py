"""Start a network from another's weights, though their labels, roles and properties differ."""

import logging
from dataclasses import replace
from typing import Any

from torch import Tensor

from fairseq_eds.errors import ModelError
from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.bart import BartShape
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.linker import RELATIONS
from fairseq_eds.networks.narrowing import fits_within, narrowed
from fairseq_eds.resources import Resources
from fairseq_eds.storage.loading import read_anchored_model

logger = logging.getLogger(__name__)

# The weights that have rows for each entry of one of the vocabulary's lists.
_INDEXED = {
    ".by_label": "labels",
    "linker.edge_queries.": "roles",
    "linker.no_edge.": "roles",
    "linker.edge_bias.": "roles",
    "linker.bundles.": "bundles",
}


def warm_started(sizes: dict[str, Any], resources: Resources, model: str) -> AnchoredNetwork:
    """The network is as *model*'s, but for its dropout and *sizes*, which are fields of a config.

    If those do not fit within the model's, only its encoder is of use.
    """
    stored = read_anchored_model(model, resources.bart, "--warm-start")
    if stored.config.encoder != BartShape.of(resources.bart):
        raise ModelError(f"{model} was not trained from {resources.bart}")
    config = replace(replace(stored.config, dropout=NetworkConfig.dropout), **sizes)
    network, weights = AnchoredNetwork(config, resources.vocabulary), stored.weights
    if fits_within(config, stored.config):
        weights = narrowed(weights, stored.config, config, stored.resources.vocabulary)
    else:
        logger.warning(f"these sizes cannot be cut from {model}, so only its encoder is taken")
        weights = {name: x for name, x in weights.items() if name.startswith("encoder.")}
    old_lists, new_lists = vars(stored.resources.vocabulary), vars(resources.vocabulary)
    for name, new in network.state_dict().items():
        if (old := weights.get(name)) is None:
            continue  # An EDS model chooses no values.
        kind = next((kind for part, kind in _INDEXED.items() if part in name), None)
        if kind is None:
            new.copy_(old)
        else:
            blocks = RELATIONS if "edge_bias" in name else 1
            _copy_rows(new, new_lists[kind], old, old_lists[kind], blocks)
    return network


def _copy_rows(
    new: Tensor, new_names: list[str], old: Tensor, old_names: list[str], blocks: int
) -> None:
    """Both tensors are laid out as [blocks, names, ...]."""
    places = {name: place for place, name in enumerate(old_names)}
    shared = [place for place, name in enumerate(new_names) if name in places]
    if shared:
        rows = old.reshape(blocks, len(old_names), -1)[:, [places[new_names[p]] for p in shared]]
        new.view(blocks, len(new_names), -1)[:, shared] = rows
