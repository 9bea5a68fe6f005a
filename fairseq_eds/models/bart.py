"""Whole BART, base and large, pretrained or not."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from fairseq.models import register_model, register_model_architecture

from fairseq_eds.errors import Error
from fairseq_eds.models._sequence import SIZES, TrainableSequenceModel, add_sizes, transformer_shape
from fairseq_eds.networks.bart_decoder import WholeBartShape
from fairseq_eds.networks.bart_weights import pretrained_bart
from fairseq_eds.pretrained import DEFAULT_BART, TOKENIZER, bart_file
from fairseq_eds.text.subwords import Subwords

_ARCHITECTURES = {
    "eds_bart_base": (DEFAULT_BART, (768, 6, 12, 3072)),
    "eds_bart_large": ("facebook/bart-large", (1024, 12, 16, 4096)),
}
_POSITIONS = 1024


@register_model("eds_bart")
class BartModel(TrainableSequenceModel):
    kind = "bart"

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        TrainableSequenceModel.add_args(parser)
        parser.set_defaults(lr=[1e-4])
        parser.add_argument(
            "--pretrained",
            metavar="NAME|DIR",
            help="the weights to begin with, and so the sizes (default: the --bart that prepare "
            "was given, or else facebook/bart-base or facebook/bart-large)",
        )
        parser.add_argument("--from-scratch", action="store_true", help="begin with random weights")
        add_sizes(parser)

    @classmethod
    def shape(cls, args: Namespace, task: Any) -> dict[str, int]:
        if bart := _pretrained(args, task):
            return asdict(WholeBartShape.of(bart))
        return transformer_shape(args, _architecture(args)[1], _POSITIONS)

    @classmethod
    def begin(cls, network: Any, args: Namespace, task: Any) -> None:
        if not (bart := _pretrained(args, task)):
            network.randomize()
            return
        pieces = task.codec.subwords.pieces()
        if Subwords(bart_file(bart, TOKENIZER).read_text("utf-8")).pieces() != pieces:
            raise Error(f"{bart} has other subwords than the data; prepare it with --bart {bart}")
        network.load_pretrained(pretrained_bart(bart, len(pieces), task.codec.spellings()))


def _architecture(args: Namespace) -> tuple[str, tuple[int, ...]]:
    return _ARCHITECTURES.get(args.arch, _ARCHITECTURES["eds_bart_base"])


def _pretrained(args: Namespace, task: Any) -> str | None:
    if hasattr(args, "from_scratch"):
        if hasattr(args, "pretrained"):
            raise Error("choose one of --pretrained and --from-scratch")
        return None
    if task.resources.dictionary.sentencepiece or task.resources.dictionary.words:
        raise Error("a vocabulary learnt on the data has no pretrained weights: add --from-scratch")
    if size := next((size for size in SIZES if hasattr(args, size)), None):
        raise Error(f"--{size.replace('_', '-')} needs --from-scratch")
    prepared = task.resources.bart
    default = _architecture(args)[0] if prepared == DEFAULT_BART else prepared
    return getattr(args, "pretrained", default)


for _name in _ARCHITECTURES:
    register_model_architecture("eds_bart", _name)(lambda args: None)
