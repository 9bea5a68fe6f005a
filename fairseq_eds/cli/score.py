"""Score a system's graphs against gold ones."""

import argparse
import json
from pathlib import Path

from fairseq_eds.cli.common import ErrorLog, add_encoding, add_workers, report
from fairseq_eds.errors import Error, ErrorHandler, reraise
from fairseq_eds.files import STDIO, display_name
from fairseq_eds.formats.streams import read_graphs
from fairseq_eds.graph import Graph
from fairseq_eds.metrics.edm import PRESETS
from fairseq_eds.metrics.pairing import pair
from fairseq_eds.metrics.scores import METRICS, score

EXAMPLE = "fairseq-eds score data-bin/valid.mrp valid.out --metric smatch"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="a graph file, a profile folder, or -")
    parser.add_argument("system", metavar="SYSTEM", help="likewise, or fairseq-generate's output")
    parser.add_argument("--metric", choices=METRICS, default="edm", help="default: edm")
    parser.add_argument(
        "--preset", choices=list(PRESETS), default="default", help="count as another scorer does"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_encoding(parser)
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    if args.gold == args.system == STDIO:
        raise Error("only one of GOLD and SYSTEM can be standard input")

    def read(path: str) -> list[Graph]:
        # A treebank item without a readable MRS has no graph. A damaged file must not be scored.
        on_error: ErrorHandler = ErrorLog() if Path(path).is_dir() else reraise
        return list(
            read_graphs(path, encoding=args.encoding, on_error=on_error, workers=args.workers)
        )

    golds, systems = read(args.gold), read(args.system)
    try:
        result = score(pair(golds, systems, report), args.metric, args.preset, args.workers)
    except Error as error:
        raise Error(f"{display_name(args.gold)} and {display_name(args.system)}: {error}") from None
    print(json.dumps(result.to_dict()) if args.json else result)
    return 0
