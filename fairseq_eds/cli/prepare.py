"""Turn a treebank into binaries for fairseq-train."""

import argparse
from pathlib import Path

from fairseq_eds.cli.common import ErrorLog, add_encoding, add_workers, positive, report
from fairseq_eds.errors import Error
from fairseq_eds.notations import ANCHORED, BUILT_IN, find_notation
from fairseq_eds.pretrained import DEFAULT_BART

EXAMPLE = "fairseq-eds prepare --treebank erg --out data-bin"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument(
        "--treebank", type=Path, metavar="DIR", help="the ERG's folder, for the standard splits"
    )
    for group, name in ((data, "train"), (parser, "dev"), (parser, "test")):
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
        default=ANCHORED,
        metavar="NAME",
        help=f"{', '.join(BUILT_IN)}, or one that you installed (default: %(default)s)",
    )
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
    from fairseq_eds.data.prepare import Preparation
    from fairseq_eds.data.splits import standard_splits
    from fairseq_eds.lexicon.grammar import Grammar, find_grammar, read_grammar

    find_notation(args.notation)
    if args.sentencepiece and args.notation == ANCHORED:
        raise Error("--sentencepiece needs a flat --notation, such as penman")
    if args.treebank:
        if args.dev or args.test:
            raise Error("--dev and --test go with --train; --treebank has its own splits")
        splits, unused = standard_splits(args.treebank, args.all_domains, args.skip)
        if unused:
            report(f"profiles in no split: {' '.join(unused)}")
    elif not args.dev:
        raise Error("--train needs --dev")
    elif args.all_domains or args.skip:
        raise Error("--all-domains and --skip go with --treebank")
    else:
        splits = {"train": args.train, "valid": args.dev} | (
            {"test": args.test} if args.test else {}
        )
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
    ).run(splits, args.out)
    return 0
