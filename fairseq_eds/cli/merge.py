"""Join the shards of parse --shard or of fairseq-generate --num-shards, in order."""

import argparse
from pathlib import Path

from fairseq_eds.cli.common import add_output_file, report
from fairseq_eds.errors import Error
from fairseq_eds.files import is_among, writing
lazy from fairseq_eds.corpus.merging import merge

EXAMPLE = "fairseq-eds merge part-*.mrp -o corpus.mrp"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shards", type=Path, nargs="+", metavar="SHARD", help="all, in any order")
    add_output_file(parser)


def run(args: argparse.Namespace) -> int:
    if is_among(args.output, args.shards):
        raise Error(f"{args.output}: the result would overwrite one of its shards")
    with writing(args.output) as file:
        refused = merge(args.shards, file)
    if refused:
        report(f"{refused:,} sentences were refused, and have empty graphs that say why")
    return 0
