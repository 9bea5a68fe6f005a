"""Make a model faster, by removing the encoder's least useful heads and neurons."""

import argparse
from contextlib import suppress
from pathlib import Path

from fairseq_eds.cli.common import add_bart, positive, report
from fairseq_eds.errors import Error
from fairseq_eds.files import is_among
lazy from fairseq_eds.data.layout import Layout
lazy from fairseq_eds.storage.export import write_export
lazy from fairseq_eds.storage.loading import read_anchored_model
lazy from fairseq_eds.tuning.pruning import prune

EXAMPLE = (
    "fairseq-eds prune checkpoints/checkpoint_best.pt data-bin --keep 0.4 -o small.safetensors"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a checkpoint or an exported file")
    parser.add_argument("data", metavar="DATA", type=Path, help="the folder that prepare wrote")
    parser.add_argument(
        "--keep",
        type=_share,
        required=True,
        metavar="SHARE",
        help="of the matrices of BART's encoder",
    )
    parser.add_argument(
        "--sentences",
        type=positive,
        default=1200,
        metavar="N",
        help="of the training data, to judge by in each round (default: %(default)s)",
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the exported model")
    add_bart(parser)


def run(args: argparse.Namespace) -> int:
    if is_among(args.output, [args.model]):
        raise Error(f"{args.output}: the pruned model would overwrite the whole one")
    model = read_anchored_model(args.model, args.bart, "prune")
    model = prune(model, Layout(args.data), args.keep, args.sentences)
    write_export(model, args.output, args.bart)
    for number, layer in enumerate(model.config.pruned_layers, 1):
        report(f"layer {number} keeps {layer.heads} heads and {layer.hidden:,} neurons")
    return 0


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a share between 0 and 1, such as 0.4")
