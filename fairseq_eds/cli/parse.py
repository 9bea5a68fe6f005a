"""Parse English, one sentence a line, into graphs."""

import argparse
import pickle
import re
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, fields
from functools import partial
from itertools import chain, islice
from pathlib import Path

lazy from tqdm import tqdm

import fairseq_eds
from fairseq_eds.batching import WINDOW
from fairseq_eds.cli.common import ErrorLog, add_encoding, add_output, add_runtime, positive, report
from fairseq_eds.corpus.items import Item, read_items
from fairseq_eds.corpus.job import Job, Result
from fairseq_eds.corpus.shards import Progress, Shard, survey, windows_over
from fairseq_eds.errors import Error
from fairseq_eds.files import STDIO, check_readable, digest_of, is_among, is_stream, writing
from fairseq_eds.formats.streams import GraphWriter
from fairseq_eds.parallel import chunks, ready_chunks
from fairseq_eds.storage.paths import model_path
lazy from fairseq_eds.corpus.resuming import resuming

EXAMPLE = 'echo "It rains." | fairseq-eds parse --to penman'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", default=[STDIO], metavar="FILE", help="default: standard input"
    )
    parser.add_argument(
        "--model",
        default=fairseq_eds.DEFAULT_MODEL,
        metavar="NAME|PATH",
        help="eds-en, drs-en, an exported file or a checkpoint (default: %(default)s)",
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
    parser.add_argument(
        "--shard", type=_shard, metavar="I/N", help="parse the Ith of N parts; with -o, resumably"
    )
    parser.add_argument(
        "--resume", action="store_true", help="keep a record beside -o, and go on from it"
    )
    parser.add_argument(
        "--workers",
        type=positive,
        default=1,
        metavar="N",
        help="processes, each with the model, to feed a GPU or many cores (default: 1)",
    )
    add_runtime(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> int:
    if args.confidence and args.to not in ("mrp", "eds-json"):
        raise Error("--confidence needs --to mrp or --to eds-json")
    if args.resume and args.output == STDIO:
        raise Error("--resume needs -o FILE")
    if is_among(args.output, args.files):
        raise Error(f"{args.output}: the graphs would overwrite their own sentences")
    for path in args.files:
        check_readable(path)
    job = Job(**{field.name: getattr(args, field.name) for field in fields(Job)})
    items = partial(read_items, args.files, args.encoding, args.split)
    streams = any(map(is_stream, args.files))
    if args.shard or args.resume:
        with ExitStack() as stack:
            return _parse_shard(job, _spooled(items(), stack) if streams else items, args)
    windows = (ready_chunks if streams and args.workers == 1 else chunks)(items(), WINDOW)
    return _write(job.results(windows, args.workers), args)


def _parse_shard(job: Job, items: Callable[[], Iterator[Item]], args: argparse.Namespace) -> int:
    shard, model = args.shard or Shard(1, 1), digest_of(model_path(job.model))
    count, digest = survey(items())
    own = shard.sentences(count)

    def results(done: int) -> Iterator[Result]:
        if wanted := own[done:]:
            found = job.results(windows_over(items(), wanted), args.workers)
            yield from islice(found, skipped := wanted.start % WINDOW, skipped + len(wanted))

    if args.output == STDIO:
        return _write(results(0), args)
    settings = {key: value for key, value in asdict(job).items() if key not in ("device", "bart")}
    settings = {f"--{key.replace('_', '-')}": value for key, value in settings.items()}
    fresh = Progress(settings | {"--model": model, "input": digest}, shard)
    with resuming(Path(args.output), fresh) as file:
        progress = file.progress
        if progress.sentences:
            report(f"{args.output} has {progress.sentences:,} of its {len(own):,} sentences")
        if not progress.digest:
            file.complete(_followed(results(progress.sentences), ErrorLog(), False), job.to)
    return 1 if progress.refused else 0


def _write(results: Iterable[Result], args: argparse.Namespace) -> int:
    errors = ErrorLog()
    with writing(args.output) as file:
        output = GraphWriter(file, args.to)
        # Results that scroll past on the terminal show the progress themselves.
        for result in _followed(results, errors, file.isatty()):
            for graph in result.graphs:
                output.write_encoded(graph, result.format)
            file.flush()
        output.finish()
    return 1 if errors.count else 0


def _followed(results: Iterable[Result], errors: ErrorLog, quiet: bool) -> Iterator[Result]:
    tqdm.set_lock(threading.RLock())  # Its own would start a process to look after it.
    with tqdm(unit=" sentences", leave=False, smoothing=0, disable=quiet or None) as progress:
        for result in results:
            if result.error:
                progress.clear()
                errors(result.error)
            yield result
            progress.update()


def _spooled(items: Iterator[Item], stack: ExitStack) -> Callable[[], Iterator[Item]]:
    """A shard reads its input twice, which a pipe does not allow."""
    spool, count = stack.enter_context(tempfile.TemporaryFile()), 0  # noqa: SIM115
    for chunk in chunks(items, WINDOW):
        pickle.dump(chunk, spool)
        count += 1

    def read() -> Iterator[Item]:
        spool.seek(0)
        return chain.from_iterable(pickle.load(spool) for _ in range(count))

    return read


def _shard(text: str) -> Shard:
    """0 means N, so that an array can count from either 0 or 1."""
    match = re.fullmatch(r"([0-9]{1,9})/([1-9][0-9]{0,8})", text)
    if not match or int(match[1]) > int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N, with I at most N, as in 2/8")
    return Shard(int(match[1]) or int(match[2]), int(match[2]))
