"""Compare several systems against one gold, with intervals, a paired test and their errors."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from fairseq_eds.cli.common import (
    add_encoding,
    add_workers,
    naming_both,
    natural,
    positive,
    read_all,
    refuse_two_stdins,
    report,
)
from fairseq_eds.errors import Error
from fairseq_eds.files import STDIO, display_name, is_among, writing
from fairseq_eds.metrics.pairing import pair
lazy from fairseq_eds.drawing.report import report as html_report
lazy from fairseq_eds.metrics.comparison import compare
lazy from fairseq_eds.metrics.tables import comparison_text

EXAMPLE = "fairseq-eds compare data-bin/valid.mrp penman=a/valid.out dfs=b/valid.out --preset chong"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="a graph file, a profile folder, or -")
    parser.add_argument(
        "systems",
        nargs="+",
        metavar="[NAME=]SYSTEM",
        help="likewise, or fairseq-generate's output; the others are tested against the first",
    )
    parser.add_argument(
        "--preset", choices=["default", "chong"], default="default", help="as in score"
    )
    parser.add_argument(
        "--samples", type=positive, default=1000, metavar="N", help="to draw (default: 1000)"
    )
    parser.add_argument("--seed", type=natural, default=1, metavar="N", help="default: 1")
    parser.add_argument(
        "--errors", type=natural, default=10, metavar="N", help="to list (default: 10)"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object")
    form.add_argument(
        "--html",
        nargs="?",
        const=STDIO,
        metavar="FILE",
        help="write a report with a plot and pictures (default: standard output)",
    )
    add_encoding(parser)
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    paths = dict(map(_name_and_path, args.systems))
    if len(paths) < len(args.systems):
        raise Error("two systems have the same name; give each its own, as in NAME=SYSTEM")
    refuse_two_stdins([args.gold, *paths.values()])
    if args.html and is_among(args.html, [args.gold, *paths.values()]):
        raise Error(f"{args.html}: the report would overwrite the graphs")
    golds, systems = read_all(args.gold, args), {}
    for name, path in paths.items():
        graphs = read_all(path, args)
        with naming_both(args.gold, path):
            systems[name] = pair(golds, graphs, lambda note, name=name: report(f"{name}: {note}"))  # type: ignore[misc]
    result = compare(systems, args.preset, args.samples, args.seed, args.errors, args.workers)
    if args.html:
        with writing(args.html) as file:
            print(html_report(result, systems), file=file)
    if args.html != STDIO:
        print(json.dumps(asdict(result)) if args.json else comparison_text(result))
    return 0


def _name_and_path(argument: str) -> tuple[str, str]:
    name, _, path = argument.partition("=")
    is_named = name and path and not Path(argument).exists()
    return (name, path) if is_named else (display_name(argument), argument)
