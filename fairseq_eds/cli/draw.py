"""Draw graphs as SVG, and mark how they differ from gold ones."""

import argparse

from fairseq_eds.cli.common import (
    add_encoding,
    add_output_file,
    add_workers,
    naming_both,
    read_all,
    refuse_two_stdins,
    report,
)
from fairseq_eds.errors import Error
from fairseq_eds.files import STDIO, display_name, is_among, writing
from fairseq_eds.graph import Graph
from fairseq_eds.metrics.pairing import pair
lazy from fairseq_eds.drawing import draw

EXAMPLE = 'echo "It rains." | fairseq-eds parse --to mrp | fairseq-eds draw -o rain.svg'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "graphs", nargs="?", default=STDIO, metavar="GRAPHS", help="default: standard input"
    )
    parser.add_argument("--gold", metavar="GOLD", help="mark what is missing, extra and wrong")
    parser.add_argument(
        "--item",
        nargs="+",
        metavar="ID",
        help="draw only these graphs; those without an id count from 1",
    )
    add_output_file(parser)
    add_encoding(parser)
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    refuse_two_stdins([args.graphs, args.gold])
    if is_among(args.output, filter(None, [args.graphs, args.gold])):
        raise Error(f"{args.output}: the picture would overwrite the graphs")
    graphs = read_all(args.graphs, args)
    pairs: list[tuple[Graph, Graph | None]] = [(graph, None) for graph in graphs]
    if args.gold:
        golds = read_all(args.gold, args)
        with naming_both(args.gold, args.graphs):
            pairs = [(graph, gold) for gold, graph in pair(golds, graphs, report)]
    if args.item:
        ids = [(gold or graph).id or str(n) for n, (graph, gold) in enumerate(pairs, 1)]
        if unknown := set(args.item).difference(ids):
            raise Error(f"{display_name(args.graphs)} has no graph {min(unknown)}")
        pairs = [found for name, found in zip(ids, pairs, strict=True) if name in args.item]
    if not pairs:
        raise Error(f"{display_name(args.graphs)} has no graph to draw")
    with writing(args.output) as file:
        print(draw(pairs), file=file)
    return 0
