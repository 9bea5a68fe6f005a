"""Cut a smaller decoder and linker out of trained ones, as a start for training.

They get the first layers, heads, neurons and dimensions (Xu et al. 2024, "Initializing Models with
Larger Ones").
"""

import torch
from torch import Tensor

from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.layers import BUCKETS
from fairseq_eds.vocabulary import Vocabulary

_SIZES = ("width", "hidden", "decoder_layers", "graph_layers")


def fits_within(new: NetworkConfig, old: NetworkConfig) -> bool:
    """Heads can be left out, but not cut."""
    same_heads = new.width // new.heads == old.width // old.heads
    return same_heads and all(getattr(new, size) <= getattr(old, size) for size in _SIZES)


def narrowed(
    weights: dict[str, Tensor], old: NetworkConfig, new: NetworkConfig, vocabulary: Vocabulary
) -> dict[str, Tensor]:
    with torch.device("meta"):
        wanted = AnchoredNetwork(new, vocabulary).state_dict()
    return {name: _cut(name, weights[name], x.shape, old) for name, x in wanted.items()}


def _cut(name: str, weight: Tensor, shape: torch.Size, old: NetworkConfig) -> Tensor:
    for axis, (size, wanted) in enumerate(zip(weight.shape, shape, strict=True)):
        if size != wanted:
            blocks = max(size // _block_size(name, axis, old), 1)
            parts = weight.unflatten(axis, (blocks, -1)).narrow(axis + 1, 0, wanted // blocks)
            weight = parts.flatten(axis, axis + 1)
    return weight


def _block_size(name: str, axis: int, old: NetworkConfig) -> int:
    """An axis can hold several vectors end to end, such as a query, a key and a value."""
    *_, parent, layer, _ = "", *name.split(".")
    if "feed_forward" in name and (layer, axis) in (("1", 0), ("3", 1)):
        return old.hidden
    if (parent, layer, axis) == ("bias", "scores", 0):
        return old.heads * BUCKETS
    return old.width // 2 if (layer, axis) == ("edge_queries", 0) else old.width
