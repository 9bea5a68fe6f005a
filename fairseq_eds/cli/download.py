"""Fetch all that parsing and training need, for machines without a network."""

import argparse
import shutil
from pathlib import Path

import fairseq_eds
from fairseq_eds.cli.common import report
from fairseq_eds.files import replacing
from fairseq_eds.pretrained import (
    BART_VARIABLE,
    CONFIG,
    DEFAULT_BART,
    TOKENIZER,
    bart_file,
    weights_file,
)
lazy from fairseq_eds.storage.paths import shipped_models

EXAMPLE = "fairseq-eds download facebook/bart-large"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "bart",
        nargs="?",
        default=DEFAULT_BART,
        metavar="NAME",
        help="a BART to train from (default: %(default)s, which the shipped models need)",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also copy its files here, to carry them elsewhere"
    )


def run(args: argparse.Namespace) -> int:
    files = [bart_file(args.bart, CONFIG), bart_file(args.bart, TOKENIZER), weights_file(args.bart)]
    if args.bart == DEFAULT_BART:
        for name in shipped_models():
            fairseq_eds.load(name, device="cpu")
            report(f"{name} is ready")
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)
        for path in files:
            with replacing(args.out / path.name) as partial:
                shutil.copyfile(path, partial)
        report(f"name this folder with --bart, or {DEFAULT_BART}'s with {BART_VARIABLE}")
    print(args.out or files[0].parent)
    return 0
