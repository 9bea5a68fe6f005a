"""Keep every core busy with batches of sentences, and give the results back in order.

One batch on each core is quicker than each batch on all cores: the decoder's operations are too
small to share out, and one batch's text is handled while another is in the network.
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
# More threads than this would wait for Python's lock.
_MAX_LANES = 4

_Submitted = list[tuple[list[int], Future]]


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
    pending: deque[_Submitted] = deque()
    errors: list[Exception] = []

    def analyse(sentences: list[Any]) -> list[list[Any]]:
        release_freed_memory()
        return engine.analyse(sentences, beam, n_best)

    try:
        for window in _then_nothing(windows, errors):
            sentences = list(map(engine.sentence, window))
            sizes = [sentence.size for sentence in sentences]
            if not pending and len(window) <= 1:
                yield from analyse(sentences) if window else ()
                continue
            # Batches affect rounding, so they must not depend on the number of cores.
            parts = halves(sizes, _STEP_COST) if in_lanes else [list(range(len(sizes)))]
            submitted = []
            for part in parts:
                for members in batches([sizes[position] for position in part], most, alike=False):
                    batch = [part[member] for member in members]
                    own = [sentences[position] for position in batch]
                    submitted.append((batch, executor.submit(analyse, own)))
            pending.append(submitted)
            while len(pending) > (len(window) == WINDOW):
                yield from _in_order(pending[0])
                pending.popleft()
        if errors:
            raise errors[0]
    finally:
        for _, job in chain.from_iterable(pending):
            job.cancel()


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


def _in_order(submitted: _Submitted) -> list[list[Any]]:
    found = {p: x for batch, job in submitted for p, x in zip(batch, job.result(), strict=True)}
    return [found[position] for position in range(len(found))]


def _use_threads(own: int, default: int) -> None:
    """torch keeps a count for each thread, but also takes the latest for new threads."""
    torch.get_num_threads()  # The first call in a thread takes that default.
    torch.set_num_threads(own)
    restore = threading.Thread(target=torch.set_num_threads, args=(default,))
    restore.start()
    restore.join()
