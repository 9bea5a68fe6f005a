"""Keep every core busy with batches of sentences, and give the results back in order.

One batch on each core is quicker than each batch on all cores: the decoder's operations are too
small to share out, and one batch's text is handled while another is in the network. A few
sentences are one batch on all cores.
"""

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain
from typing import Any

import torch

from fairseq_eds.batching import WINDOW, batches, halves
from fairseq_eds.networks.machine import release_freed_memory

# Subwords in a batch, padding included. A search that keeps many hypotheses gets fewer.
_BATCH_SIZES = {"cpu": 3500, "cuda": 24_000}
_NARROW_BEAM = 5
# A step of the decoder costs, whatever its batch, as much as this many subwords in all.
_STEP_COST = 6
# Up to this many subwords, a second search would cost more in steps than it gains.
_FEW_SUBWORDS = 1300
# More threads than this would wait for Python's lock.
_MAX_LANES = 4


def analyse_windows(
    engine: Any, device: torch.device, windows: Iterable[list[str]], beam: int, n_best: int
) -> Iterator[list[Any]]:
    """Yield the analyses of each text. After a full window, the next is read before its results."""
    threads = torch.get_num_threads()
    in_lanes = device.type == "cpu" and engine.runs_in_lanes
    lanes = min(threads, _MAX_LANES) if in_lanes else 1
    most = _BATCH_SIZES.get(device.type, _BATCH_SIZES["cpu"])
    most = most * _NARROW_BEAM // max(beam, _NARROW_BEAM) // n_best + 1
    executor = _lanes(lanes, threads, os.getpid())
    pending: deque[list[tuple[list[int], Future]]] = deque()
    errors: list[Exception] = []

    def analyse(sentences: list[Any], batch: list[int]) -> list[list[Any]]:
        release_freed_memory()
        return engine.analyse([sentences[position] for position in batch], beam, n_best)

    try:
        for window in _then_nothing(windows, errors):
            sentences = list(map(engine.sentence, window))
            plan = _plan([sentence.size for sentence in sentences], most, in_lanes)
            if not pending and len(plan) <= 1 and len(window) < WINDOW:
                yield from _in_order((batch, analyse(sentences, batch)) for batch in plan)
                continue
            pending.append([(batch, executor.submit(analyse, sentences, batch)) for batch in plan])
            while len(pending) > (len(window) == WINDOW):
                yield from _in_order((batch, job.result()) for batch, job in pending[0])
                pending.popleft()
        if errors:
            raise errors[0]
    finally:
        for _, job in chain.from_iterable(pending):
            job.cancel()


def _plan(sizes: list[int], most: int, in_lanes: bool) -> list[list[int]]:
    """Batches affect rounding, so they must not depend on the number of cores."""
    is_shared = in_lanes and sum(sizes) > _FEW_SUBWORDS
    return [
        [part[member] for member in members]
        for part in (halves(sizes, _STEP_COST) if is_shared else [range(len(sizes))])
        for members in batches([sizes[position] for position in part], most, alike=False)
    ]


@cache
def _lanes(count: int, threads: int, process: int) -> ThreadPoolExecutor:
    """They stay, since each new thread gets new buffers. A forked *process* needs its own."""
    return ThreadPoolExecutor(count, "lane", _use_threads, (threads // count, threads))


def _then_nothing(windows: Iterable[list[str]], errors: list[Exception]) -> Iterator[list[str]]:
    """Hold an error back, so that the sentences before it still get their graphs."""
    try:
        yield from windows
    except Exception as error:
        errors.append(error)
    yield []


def _in_order(done: Iterable[tuple[list[int], list[list[Any]]]]) -> list[list[Any]]:
    found = {p: x for batch, analyses in done for p, x in zip(batch, analyses, strict=True)}
    return [found[position] for position in range(len(found))]


def _use_threads(own: int, default: int) -> None:
    """torch keeps a count for each thread, but also takes the latest for new threads."""
    torch.get_num_threads()  # The first call in a thread takes that default.
    torch.set_num_threads(own)
    restore = threading.Thread(target=torch.set_num_threads, args=(default,))
    restore.start()
    restore.join()
