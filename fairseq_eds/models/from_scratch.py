"""The LSTM and the Transformer, which learn their vectors from scratch or take GloVe's."""

import logging
from argparse import ArgumentParser, Namespace
from typing import Any

import torch
from fairseq.models import register_model, register_model_architecture

from fairseq_eds.errors import Error
from fairseq_eds.models._sequence import TrainableSequenceModel, add_sizes, transformer_shape
from fairseq_eds.sequences.glove import read_vectors

logger = logging.getLogger(__name__)


class _WordVectorModel(TrainableSequenceModel):
    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        TrainableSequenceModel.add_args(parser)
        parser.add_argument("--glove", metavar="FILE", help="vectors to begin the input words with")

    @classmethod
    def begin(cls, network: Any, args: Namespace, task: Any) -> None:
        if not hasattr(args, "glove"):
            return
        if not task.resources.dictionary.words:
            raise Error("--glove needs a notation of whole words, such as word")
        rows = {
            task.codec.pieces[i]: row for row, i in enumerate(task.resources.dictionary.inputs, 1)
        }
        vectors = read_vectors(args.glove, rows, network.sources.embedding_dim)
        with torch.no_grad():
            table = torch.stack(list(vectors.values()))
            network.sources.weight.mul_(table.std())
            network.sources.weight[[rows[word] for word in vectors]] = table
        logger.info("%s has vectors for %d of %d input words", args.glove, len(vectors), len(rows))


@register_model("eds_lstm")
class LstmModel(_WordVectorModel):
    kind = "lstm"

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        _WordVectorModel.add_args(parser)
        parser.set_defaults(lr=[2e-3])
        add_sizes(parser, ["embed_dim", "layers"])

    @classmethod
    def shape(cls, args: Namespace, task: Any) -> dict[str, int]:
        copies = args.arch == "drs_lstm"
        width = getattr(args, "embed_dim", 300 if copies else 256)
        return {"width": width, "layers": getattr(args, "layers", 1 + copies), "copies": copies}


@register_model("drs_transformer")
class TransformerModel(_WordVectorModel):
    kind = "transformer"

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        _WordVectorModel.add_args(parser)
        parser.set_defaults(lr=[1e-3])
        add_sizes(parser)

    @classmethod
    def shape(cls, args: Namespace, task: Any) -> dict[str, int]:
        return transformer_shape(args, (300, 6, 6, 2048), 4096)


for _model, _name in (("eds_lstm",) * 2, ("eds_lstm", "drs_lstm"), ("drs_transformer",) * 2):
    register_model_architecture(_model, _name)(lambda args: None)
