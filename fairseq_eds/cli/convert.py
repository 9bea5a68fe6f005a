"""Convert graphs from one format to another."""

import argparse
from functools import partial

from fairseq_eds.cli.common import ErrorLog, add_encoding, add_output, add_workers, report
from fairseq_eds.errors import Error
from fairseq_eds.files import is_among, writing
from fairseq_eds.formats import READABLE
from fairseq_eds.formats.names import roles_by_node
from fairseq_eds.formats.streams import GraphWriter, read_as
from fairseq_eds.graph import EDS, Graph
from fairseq_eds.text.markup import strip_markup

EXAMPLE = "fairseq-eds convert erg/tsdb/gold/mrs --to mrp > mrs.mrp"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a profile folder, or -")
    parser.add_argument(
        "--from", dest="format", choices=READABLE, help="format (default: told from the content)"
    )
    add_output(parser)
    parser.add_argument(
        "--strip-markup",
        action="store_true",
        help="remove the treebank's ⌊…⌋ markup from sentences, and move the spans",
    )
    add_encoding(parser)
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    errors = ErrorLog()
    convert = partial(_converted, args.to, args.strip_markup)
    options = {"encoding": args.encoding, "on_error": errors, "workers": args.workers}
    with writing(args.output) as file:
        output = GraphWriter(file, args.to)
        for path in args.inputs:
            for graph in read_as(convert, path, args.format, **options):
                output.write(graph)
        output.finish()
        if errors.count and is_among(args.output, args.inputs):
            raise Error(f"{args.output} is left as it was, since graphs in it would be lost")
    if errors.count:
        report(f"converted {output.count:,}, skipped {errors.count:,}")
    return 1 if errors.count else 0


def _converted(format: str | None, without_markup: bool, graph: Graph) -> Graph:
    if format == "eds-json" and graph.framework == EDS:
        roles_by_node(graph)  # Refuse a repeated role while its place in the file is known.
    return strip_markup(graph) if without_markup else graph
