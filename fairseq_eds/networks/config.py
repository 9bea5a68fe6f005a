"""The sizes of an anchored network."""

from dataclasses import dataclass
from typing import Any

from fairseq_eds.errors import Error
from fairseq_eds.networks.bart import BartShape, LayerSize


@dataclass(frozen=True)
class NetworkConfig:
    encoder: BartShape
    width: int = 384
    heads: int = 6
    hidden: int = 1024
    decoder_layers: int = 2
    graph_layers: int = 2
    dropout: float = 0.0
    pruned_layers: tuple[LayerSize, ...] = ()

    def __post_init__(self) -> None:
        if self.heads < 1 or self.width < 2 or self.width % self.heads:
            raise Error(f"the decoder's width, {self.width}, must divide into {self.heads} heads")

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> NetworkConfig:
        pruned = tuple(LayerSize(**size) for size in data.get("pruned_layers", ()))
        return cls(**{**data, "encoder": BartShape(**data["encoder"]), "pruned_layers": pruned})
