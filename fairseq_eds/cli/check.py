"""Name the rule that each ill-formed graph breaks, or repair it."""

import argparse
from collections import Counter

from fairseq_eds.cli.common import add_encoding, add_output_file, add_release, read_all, report
from fairseq_eds.errors import Error
from fairseq_eds.files import display_name, is_among, writing
from fairseq_eds.formats.streams import write_graphs
from fairseq_eds.graph import EDS
lazy from fairseq_eds.validity import problems, release_of, repaired

EXAMPLE = "fairseq-eds check output.txt --repair -o repaired.txt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="clauses, SBN or EDS; - is standard input")
    parser.add_argument(
        "--repair", action="store_true", help="write every DRS, made well-formed where it is not"
    )
    add_output_file(parser)
    add_release(parser)
    add_encoding(parser)
    parser.set_defaults(workers=1)


def run(args: argparse.Namespace) -> int:
    if not args.repair and is_among(args.output, [args.input]):
        raise Error(f"{args.output}: the report would overwrite the graphs")
    graphs = read_all(args.input, args)
    release = args.release or release_of(graphs)
    found = [problems(graph, release) for graph in graphs]
    summary = f"{sum(map(bool, found)):,} of {len(graphs):,} are ill-formed"
    summary += f" in release {release}" if release else ""
    with writing(args.output) as file:
        if args.repair:
            if any(graph.framework == EDS for graph in graphs):
                raise Error(f"{display_name(args.input)}: --repair takes clauses or SBN")
            results = [repaired(graph, release) for graph in graphs]
            write_graphs((graph for graph, _ in results), file)
            done = sum((mended for _, mended in results), Counter[str]())
            summary += "".join(f"; {kind}: {count:,}" for kind, count in done.most_common())
        else:
            for number, (graph, faults) in enumerate(zip(graphs, found, strict=True), 1):
                name = f"graph {number}" + (f" ({graph.id})" if graph.id else "")
                file.writelines(f"{name}: {fault}\n" for fault in faults)
    report(summary)
    return int(any(found) and not args.repair)
