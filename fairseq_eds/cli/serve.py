"""Serve a page, a JSON API and DELPH-IN's ErgApi."""

import argparse
from importlib.util import find_spec

from fairseq_eds.cli.common import add_runtime, natural, report
from fairseq_eds.errors import Error
from fairseq_eds.storage.paths import shipped_models
lazy from fairseq_eds.server.running import listen, model_names, serve
lazy from fairseq_eds.server.workers import Runtime, start_workers

EXAMPLE = "fairseq-eds serve --port 8000"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="default: 127.0.0.1, which only this machine can reach"
    )
    parser.add_argument(
        "--port", type=natural, default=8000, help="0 takes a free one (default: 8000)"
    )
    parser.add_argument(
        "--model",
        nargs="+",
        action="extend",
        metavar="NAME|PATH",
        help="the first is the default (default: eds-en and drs-en)",
    )
    add_runtime(parser)


def run(args: argparse.Namespace) -> int:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise Error("serve needs its extra: in a clone, pip install '.[serve]'")
    names = model_names(args.model or sorted(shipped_models(), reverse=True))
    runtime = Runtime(args.device, args.bart, args.precision)
    with listen(args.host, args.port) as listener:
        workers = start_workers(names, runtime)
        serve(workers, listener, lambda address: report(f"serving at {address}"))
    return 0
