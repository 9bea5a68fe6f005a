"""The LSTM encoder-decoder with attention."""

from argparse import ArgumentParser, Namespace
from typing import Any

from fairseq.models import register_model, register_model_architecture

from fairseq_eds.models._sequence import TrainableSequenceModel


@register_model("eds_lstm")
class LstmModel(TrainableSequenceModel):
    kind = "lstm"

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        TrainableSequenceModel.add_args(parser)
        parser.set_defaults(lr=[2e-3])
        parser.add_argument("--embed-dim", type=int, default=256, metavar="N", help="default: 256")
        parser.add_argument("--layers", type=int, default=1, metavar="N", help="default: 1")

    @classmethod
    def shape(cls, args: Namespace, task: Any) -> dict[str, int]:
        return {"width": args.embed_dim, "layers": args.layers}


register_model_architecture("eds_lstm", "eds_lstm")(lambda args: None)
