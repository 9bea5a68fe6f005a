"""Turn a treebank into binaries for fairseq-train."""

import argparse
from pathlib import Path

from fairseq_eds.cli.common import (
    ErrorLog,
    add_encoding,
    add_release,
    add_workers,
    positive,
    report,
)
from fairseq_eds.errors import Error
from fairseq_eds.notations import BUILT_IN
from fairseq_eds.pretrained import DEFAULT_BART
lazy from fairseq_eds.data.pmb import pmb_splits
lazy from fairseq_eds.data.prepare import Preparation
lazy from fairseq_eds.data.splits import standard_splits
lazy from fairseq_eds.lexicon.grammar import Grammar, find_grammar, read_grammar

EXAMPLE = "fairseq-eds prepare --treebank erg --out data-bin"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument(
        "--treebank",
        type=Path,
        metavar="DIR",
        help="the ERG's folder or a release of the Parallel Meaning Bank, for the standard splits",
    )
    for group, name in (
        (data, "train"),
        *((parser, x) for x in ("dev", "test", "silver", "bronze")),
    ):
        group.add_argument(
            f"--{name}",
            type=Path,
            nargs="+",
            action="extend",
            metavar="PATH",
            help=f"your own {name} data: profiles, or graph files that hold their text",
        )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--all-domains", action="store_true", help="use the rest of Redwoods beside DeepBank"
    )
    parser.add_argument(
        "--skip", nargs="+", default=[], metavar="PROFILE", help="leave these out of --treebank"
    )
    parser.add_argument(
        "--grammar",
        type=Path,
        metavar="DIR",
        help="the ERG's folder, for its predicates and irregular forms (default: the treebank's)",
    )
    parser.add_argument(
        "--max-words", type=positive, metavar="N", help="keep only short sentences, in every split"
    )
    parser.add_argument(
        "--notation",
        metavar="NAME",
        help="; ".join(f"for {name.upper()}, {', '.join(own)}" for name, own in BUILT_IN.items())
        + "; or one that you installed (default: the first)",
    )
    parser.add_argument(
        "--exclude",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="graphs, or sentences one a line, whose sentences must not be trained on",
    )
    add_release(parser)
    parser.add_argument(
        "--sentencepiece",
        type=positive,
        metavar="SIZE",
        help="learn this many subwords in place of BART's, for a flat model trained from scratch",
    )
    parser.add_argument(
        "--bart",
        default=DEFAULT_BART,
        metavar="NAME|DIR",
        help="the pretrained model to train from (default: %(default)s)",
    )
    add_encoding(parser)
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    if args.treebank and (args.dev or args.test):
        raise Error("--dev and --test go with --train; --treebank has its own splits")
    splits = args.treebank and pmb_splits(args.treebank)
    if args.treebank and not splits:
        splits, unused = standard_splits(args.treebank, args.all_domains, args.skip)
        if unused:
            report(f"profiles in no split: {' '.join(unused)}")
    elif args.train and not args.dev:
        raise Error("--train needs --dev")
    elif args.all_domains or args.skip:
        raise Error("--all-domains and --skip go with the ERG's --treebank")
    given = {"train": args.train, "silver": args.silver, "bronze": args.bronze}
    given |= {"valid": args.dev, "test": args.test}
    splits = (splits or {}) | {split: paths for split, paths in given.items() if paths}
    root = args.grammar or (args.treebank and find_grammar(args.treebank))
    Preparation(
        args.bart,
        read_grammar(root) if root else Grammar(),
        args.encoding,
        args.workers,
        on_error=ErrorLog(),
        on_split=lambda split, counts: report(f"{split}: {counts}"),
        max_words=args.max_words,
        notation=args.notation,
        sentencepieces=args.sentencepiece,
        release=args.release,
        exclude=args.exclude,
    ).run(splits, args.out)
    return 0
