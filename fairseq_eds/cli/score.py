"""Score a system's graphs against gold ones."""

import argparse
import json

from fairseq_eds.cli.common import (
    add_encoding,
    add_release,
    add_workers,
    naming_both,
    read_all,
    refuse_two_stdins,
    report,
)
from fairseq_eds.metrics.pairing import pair
from fairseq_eds.metrics.scores import METRICS, PRESETS, score

EXAMPLE = "fairseq-eds score data-bin/valid.mrp valid.out --metric smatch"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="a graph file, a profile folder, or -")
    parser.add_argument("system", metavar="SYSTEM", help="likewise, or fairseq-generate's output")
    parser.add_argument("--metric", choices=METRICS, help="default: edm, or counter for a DRS")
    parser.add_argument(
        "--preset", choices=PRESETS, default="default", help="count as another scorer does"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_release(parser)
    add_encoding(parser)
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    refuse_two_stdins([args.gold, args.system])
    golds, systems = read_all(args.gold, args), read_all(args.system, args)
    with naming_both(args.gold, args.system):
        result = score(
            pair(golds, systems, report), args.metric, args.preset, args.workers, args.release
        )
    print(json.dumps(result.to_dict()) if args.json else result)
    return 0
