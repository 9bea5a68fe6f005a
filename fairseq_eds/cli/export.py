"""Turn a checkpoint into one small safetensors file that parses alone."""

import argparse

from fairseq_eds.cli.common import add_bart
from fairseq_eds.errors import Error
from fairseq_eds.files import is_among
lazy from fairseq_eds.storage.export import write_export
lazy from fairseq_eds.storage.loading import read_anchored_model

EXAMPLE = "fairseq-eds export checkpoints/checkpoint_best.pt -o my-model.safetensors"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", metavar="CHECKPOINT", help="as fairseq-train saved it")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="where to write")
    add_bart(parser)


def run(args: argparse.Namespace) -> int:
    if is_among(args.output, [args.checkpoint]):
        raise Error(f"{args.output}: the export would overwrite its own checkpoint")
    model = read_anchored_model(args.checkpoint, args.bart, "export")
    write_export(model, args.output, args.bart)
    return 0
