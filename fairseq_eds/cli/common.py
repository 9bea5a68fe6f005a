"""Options and messages that several subcommands share."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_eds import PRECISIONS
from fairseq_eds.drs.signature import RELEASES
from fairseq_eds.errors import Error, ErrorHandler, describe, reraise
from fairseq_eds.files import STDIO, display_name
from fairseq_eds.formats import WRITABLE
from fairseq_eds.formats.streams import read_graphs
from fairseq_eds.graph import Graph
from fairseq_eds.parallel import cores


def report(message: object) -> None:
    print(f"fairseq-eds: {message}", file=sys.stderr)


class ErrorLog:
    """Report and count errors that should not stop the other items."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: Error) -> None:
        self.count += 1
        report(describe(error))


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def read_all(path: str, args: argparse.Namespace) -> list[Graph]:
    """A treebank item without a readable MRS has no graph. A damaged file must not be scored."""
    on_error: ErrorHandler = ErrorLog() if Path(path).is_dir() else reraise
    return list(read_graphs(path, encoding=args.encoding, on_error=on_error, workers=args.workers))


def refuse_two_stdins(paths: Iterable[str | None]) -> None:
    if list(paths).count(STDIO) > 1:
        raise Error("only one of the inputs can be standard input")


@contextmanager
def naming_both(gold: str, system: str) -> Iterator[None]:
    """An error of pairing or scoring does not know its files."""
    try:
        yield
    except Error as error:
        raise Error(f"{display_name(gold)} and {display_name(system)}: {error}") from None


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", type=_encoding, default="utf-8", help="of the input (default: utf-8)"
    )


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers",
        type=positive,
        default=cores(),
        metavar="N",
        help="processes to use (default: one for each core)",
    )


def add_release(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--release",
        choices=RELEASES,
        help="whose rules make clauses well-formed (default: told from the operators)",
    )


def add_bart(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bart", metavar="DIR", help="a folder with BART's files (default: the Hugging Face cache)"
    )


def add_runtime(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda, cuda:1 … (default: a GPU if there is one)")
    parser.add_argument(
        "--precision",
        choices=PRECISIONS,
        default="auto",
        help="default: int8 on a CPU with AVX2, fp16 on a GPU, else fp32",
    )
    add_bart(parser)


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--to", choices=WRITABLE, help="format (default: eds, or for a DRS its own)"
    )
    add_output_file(parser)


def add_output_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default=STDIO, metavar="FILE", help="default: standard output"
    )


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is no text encoding") from None
    return name
