"""Parse English, one sentence a line, into graphs."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import fairseq_eds
from fairseq_eds.cli.common import ErrorLog, add_bart, add_encoding, add_output, positive
from fairseq_eds.errors import Error, InputError
from fairseq_eds.files import STDIO, check_readable, display_name, is_among, read_lines, writing
from fairseq_eds.formats import writer
from fairseq_eds.formats.streams import GraphWriter
from fairseq_eds.graph import Graph
from fairseq_eds.parallel import ready_chunks
from fairseq_eds.text.sentences import split_sentences

EXAMPLE = 'echo "It rains." | fairseq-eds parse --to penman'


class _Item(NamedTuple):
    """A sentence. *line* counts within its file, and *number* through all files."""

    path: str
    line: int
    number: int
    offset: int | None
    text: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", default=[STDIO], metavar="FILE", help="default: standard input"
    )
    parser.add_argument(
        "--model",
        default=fairseq_eds.DEFAULT_MODEL,
        metavar="NAME|PATH",
        help="a shipped model, an exported file or a checkpoint (default: %(default)s)",
    )
    add_output(parser)
    parser.add_argument("--beam", type=positive, metavar="N", help="1 is fastest (default: 5)")
    parser.add_argument(
        "--n-best", type=positive, default=1, metavar="N", help="give up to N graphs, best first"
    )
    parser.add_argument("--split", action="store_true", help="cut running text into sentences")
    parser.add_argument(
        "--confidence", action="store_true", help="of each node and edge, in mrp and eds-json"
    )
    parser.add_argument("--device", help="cpu, cuda, cuda:1 … (default: a GPU if there is one)")
    add_bart(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> int:
    if args.confidence and args.to not in ("mrp", "eds-json"):
        raise Error("--confidence needs --to mrp or --to eds-json")
    if is_among(args.output, args.files):
        raise Error(f"{args.output}: the graphs would overwrite their own sentences")
    for path in args.files:
        check_readable(path)
    from tqdm import tqdm

    from fairseq_eds.networks.machine import keep_freed_memory
    from fairseq_eds.parser import WINDOW

    keep_freed_memory()
    errors = ErrorLog()
    with writing(args.output) as file:
        parser = fairseq_eds.load(args.model, device=args.device, bart=args.bart)
        writer(args.to, parser.framework)  # Refuse an impossible format before any work.
        output = GraphWriter(file, args.to)
        # Results that scroll past on the terminal show the progress themselves.
        with tqdm(unit=" sentences", leave=False, disable=file.isatty() or None) as progress:
            for items in ready_chunks(_items(args), WINDOW):
                found = parser.n_best([item.text for item in items], args.n_best, beam=args.beam)
                for item, graphs in zip(items, found, strict=True):
                    if graphs[0].error:
                        progress.clear()
                        errors(InputError(display_name(item.path), graphs[0].error, item.line))
                    for rank, graph in enumerate(graphs, 1):
                        output.write(_as_asked(graph, item, rank, args))
                file.flush()
                progress.update(len(items))
        output.finish()
    return 1 if errors.count else 0


def _items(args: argparse.Namespace) -> Iterator[_Item]:
    lines_before = 0
    for path in args.files:
        counter = count()
        lines = (line for line, _ in zip(read_lines(path, args.encoding), counter, strict=False))
        whole = ((line, None, text) for line, text in enumerate(lines, 1))
        for line, offset, text in split_sentences(lines) if args.split else whole:
            yield _Item(path, line, lines_before + line, offset, text)
        lines_before += next(counter)


def _as_asked(graph: Graph, item: _Item, rank: int, args: argparse.Namespace) -> Graph:
    """Where a line can give several graphs, an id says which line, sentence and rank each has."""
    if args.split or args.n_best > 1:
        graph.offset = item.offset
        graph.id = (
            f"{item.number}" + f"@{item.offset}" * args.split + f".{rank}" * (args.n_best > 1)
        )
    if not args.confidence:
        graph.edges = [replace(edge, confidence=None) for edge in graph.edges]
        for node in graph.nodes:
            node.confidence = None
        graph.score = graph.score if args.n_best > 1 else None
    return graph
