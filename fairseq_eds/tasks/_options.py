"""The tasks' options for fairseq's commands. *metric* names the score of validation."""

import os
import sys
import zlib
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from fairseq_eds import PRECISIONS
from fairseq_eds.data.layout import Layout
from fairseq_eds.files import digest_of

VARIANTS = {
    "caseless": "in lower case",
    "stopless": "without a final stop",
    "address": "with an address for a name",
}


def add_options(parser: ArgumentParser, metric: str) -> None:
    if parser.get_default("destdir"):
        return  # fairseq-preprocess has no data folder to be told of.
    parser.add_argument("data", help="the folder that fairseq-eds prepare wrote")
    parser.add_argument(
        "--precision",
        choices=PRECISIONS,
        default="auto",
        help="auto trains under bf16 autocast where that is fast, and generates as parse does",
    )
    for name, change in VARIANTS.items():
        parser.add_argument(
            f"--{name}-rate",
            type=float,
            default=0.0,
            metavar="SHARE",
            help=f"the share of training sentences to show {change}",
        )
    parser.set_defaults(num_workers=0, required_batch_size_multiple=1)
    if parser.get_default("max_len_b"):
        parser.set_defaults(max_len_b=0)  # The limit that training's targets suggest.
    if parser.get_default("save_dir"):
        parser.set_defaults(
            optimizer="adamw",
            lr_scheduler="trapezoid",
            clip_norm=1.0,
            best_checkpoint_metric=metric,
        )


def complete_options(args: Namespace, metric: str) -> None:
    if getattr(args, "best_checkpoint_metric", None) == metric:
        args.maximize_best_checkpoint_metric = True
    # Flattened, the pretrained weights would lose their own learning rate.
    args.fp16_no_flatten_grads = True
    # A DRS has no use for the layers that choose properties and the top.
    args.find_unused_parameters = True
    if hasattr(args, "save_dir") and getattr(args, "precision", None) in ("int8", "fp16"):
        sys.exit(f"--precision {args.precision} is for generating; train with bf16 or --fp16")
    if not 0 <= getattr(args, "shard_id", 0) < getattr(args, "num_shards", 1):
        sys.exit(f"--shard-id counts from 0 to {args.num_shards - 1}")
    if getattr(args, "wandb_project", None) and not find_spec("wandb"):
        sys.exit("--wandb-project needs Weights & Biases: pip install wandb")
    if args.bf16 and hasattr(args, "precision"):
        args.bf16, args.precision = False, "bf16"


def shard_note(args: Namespace, layout: Layout) -> str:
    """Say which shard this is, with a digest of all that the others must share with it."""
    if getattr(args, "num_shards", 1) == 1:
        return ""
    files = [*args.path.split(os.pathsep), layout.manifest]
    shared = [*map(digest_of, map(Path, files)), args.max_tokens, args.batch_size, args.nbest]
    run = zlib.crc32(str([*shared, args.required_batch_size_multiple]).encode())
    return f"; shard {args.shard_id} of {args.num_shards}, run {run:08x}"
