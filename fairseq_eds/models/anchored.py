"""The anchored network as a fairseq model."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from torch import Tensor

from fairseq_eds.errors import Error
from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.bart import BartShape
from fairseq_eds.networks.bart_weights import pretrained_encoder
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.tensors import Source, Target
from fairseq_eds.storage.teacher import Teacher
from fairseq_eds.storage.warm_start import warm_started

_OPTIONS = {
    "decoder_embed_dim": ("width", "the width of the decoder and the linker"),
    "decoder_attention_heads": ("heads", "their attention heads"),
    "decoder_ffn_embed_dim": ("hidden", "their feed-forward width"),
    "decoder_layers": ("decoder_layers", "layers that choose the nodes"),
    "graph_layers": ("graph_layers", "layers that link them"),
    "dropout": ("dropout", "in the encoder too"),
}


@register_model("anchored")
class AnchoredModel(BaseFairseqModel):
    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        for option, (field, meaning) in _OPTIONS.items():
            default = getattr(NetworkConfig, field)
            flag = "--" + option.replace("_", "-")
            parser.add_argument(flag, type=type(default), help=f"{meaning} (default: {default})")
        parser.set_defaults(criterion="anchored", lr=[7e-4])
        parser.add_argument(
            "--freeze-encoder",
            action="store_true",
            help="train only the decoder and the linker, which is quicker",
        )
        parser.add_argument(
            "--teacher",
            metavar="PATH",
            help="keep this model's encoder, frozen, and teach the decoder and the linker its "
            "probabilities; it is also the default of --warm-start",
        )
        parser.add_argument(
            "--warm-start",
            metavar="PATH",
            help="begin with the sizes and weights of this checkpoint or exported model, whose "
            "labels may differ; a checkpoint in --save-dir still resumes",
        )

    def __init__(
        self, network: AnchoredNetwork, is_frozen: bool, teacher: Teacher | None = None
    ) -> None:
        """An encoder that *is_frozen* needs no gradients, and so no dropout."""
        super().__init__()
        self.network, self._is_frozen, self._teacher = network, is_frozen, teacher
        for parameter in network.encoder.parameters():
            parameter.param_group = "pretrained"  # type: ignore[attr-defined]
            parameter.requires_grad &= not is_frozen

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.network.encoder.train(mode and not self._is_frozen)
        return self

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> AnchoredModel:
        resources = task.resources
        if resources.dictionary:
            raise Error(f"--arch anchored cannot write the notation {resources.notation}")
        if stored := task.stored_network:
            network = AnchoredNetwork(NetworkConfig.from_dict(stored), resources.vocabulary)
            return cls(network, args.freeze_encoder)
        given = {field: getattr(args, option, None) for option, (field, _) in _OPTIONS.items()}
        sizes = {field: size for field, size in given.items() if size is not None}
        if args.warm_start:
            network = warm_started(sizes, resources, _resumed(args) or args.warm_start)
        else:
            config = NetworkConfig(BartShape.of(resources.bart), **sizes)
            network = AnchoredNetwork(config, resources.vocabulary)
            network.encoder.load_state_dict(pretrained_encoder(resources.bart))
        task.remember_network(asdict(network.config))
        teacher = Teacher(args.teacher, network, resources.bart) if args.teacher else None
        return cls(network, args.freeze_encoder, teacher)

    def forward(self, source: Source, target: Target) -> dict[str, Tensor]:
        if self._teacher and self.training:
            return self._teacher.losses(source, target)
        return self.network(source, target)


def _resumed(args: Namespace) -> str | None:
    """Only a run's own checkpoint is sure to have its sizes. A shipped model may have changed."""
    is_default = args.restore_file == "checkpoint_last.pt"
    path = Path(args.save_dir if is_default else "", args.restore_file)
    return str(path) if path.is_file() else None


@register_model_architecture("anchored", "anchored")
def anchored(args: Namespace) -> None:
    args.teacher = getattr(args, "teacher", None)
    args.warm_start = getattr(args, "warm_start", None) or args.teacher
    args.freeze_encoder = getattr(args, "freeze_encoder", False) or bool(args.teacher)
