"""How fairseq builds the models that write a flat sequence."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from fairseq_eds.errors import Error
from fairseq_eds.networks.bart_decoder import WholeBartShape
from fairseq_eds.networks.sequence import SequenceNetwork
from fairseq_eds.sequences.adapter import SequenceModel
from fairseq_eds.sequences.config import SequenceConfig

SIZES = {
    "embed_dim": "the width",
    "layers": "the layers of the encoder, and those of the decoder",
    "attention_heads": "the attention heads",
    "ffn_embed_dim": "the feed-forward width",
}


def add_sizes(parser: ArgumentParser, sizes: Iterable[str] = SIZES) -> None:
    for size in sizes:
        parser.add_argument("--" + size.replace("_", "-"), type=int, metavar="N", help=SIZES[size])


def transformer_shape(args: Namespace, defaults: Iterable[int], positions: int) -> dict[str, int]:
    sizes = [getattr(args, *default) for default in zip(SIZES, defaults, strict=True)]
    width, *half = sizes
    if min(sizes) < 1 or width % half[1]:
        raise Error(f"sizes must be positive, and the width must divide into {half[1]} heads")
    return asdict(WholeBartShape(0, positions, width, *half, *half))


class TrainableSequenceModel(SequenceModel):
    """A subclass names its *kind* of network, and says how a new one is shaped and begun."""

    kind: str

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        parser.add_argument("--dropout", type=float, default=0.1, metavar="P", help="default: 0.1")
        parser.add_argument(
            "--full-softmax",
            action="store_true",
            default=False,
            help="score the whole dictionary, not just the entries that training's targets use",
        )
        parser.set_defaults(criterion="label_smoothed_cross_entropy")

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> SequenceModel:
        dictionary = task.resources.dictionary
        if dictionary is None:
            raise Error(f"--arch {args.arch} needs data from prepare with a flat --notation")
        if stored := task.stored_network:
            return cls(SequenceConfig(**stored).network(dictionary), task.autocast)
        shape = cls.shape(args, task) | {"vocab_size": len(task.codec.pieces)}
        config = SequenceConfig(cls.kind, shape, args.dropout, args.full_softmax)
        network = config.network(dictionary)
        cls.begin(network, args, task)
        task.remember_network(asdict(config))
        return cls(network, task.autocast)

    @classmethod
    def shape(cls, args: Namespace, task: Any) -> dict[str, int]:
        raise NotImplementedError

    @classmethod
    def begin(cls, network: SequenceNetwork, args: Namespace, task: Any) -> None:
        """Set the first weights, if not as torch draws them."""
