"""The ``fairseq-eds`` command. Each subcommand imports what it needs only when it runs."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from fairseq_eds import __version__
from fairseq_eds.cli.common import report
from fairseq_eds.errors import Error, describe
from fairseq_eds.files import end_on_closed_pipe
from fairseq_eds.parallel import cores

COMMANDS = (
    *("parse", "draw", "serve", "merge", "convert", "check", "score", "compare"),
    *("prepare", "search", "prune", "export", "download"),
)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    args = build_parser([name for name in arguments[:1] if name in COMMANDS]).parse_args(arguments)
    # Graphs are many small objects without cycles, which the collector would walk again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # This spares the last collection too.
    if "numpy" not in sys.modules:  # It would start a thread for each of the machine's cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(cores()))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Unwind on SIGTERM as on Ctrl-C, so that partial files are removed.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        status = args.run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        return end_on_closed_pipe()
    except KeyboardInterrupt:
        return 130
    except (Error, OSError) as error:
        report(describe(error))
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)


def build_parser(only: Sequence[str] = ()) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fairseq-eds", description="Parse English into semantic graphs with BART."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in only or COMMANDS:
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(
            name,
            help=module.__doc__,
            description=module.__doc__,
            epilog=f"example:\n  {module.EXAMPLE}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
