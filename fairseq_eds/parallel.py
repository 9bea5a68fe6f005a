"""Spread work over the cores that this process was given."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from queue import Empty, Queue
from typing import Any
lazy import multiprocessing
lazy from concurrent.futures import Future, ProcessPoolExecutor

# The more has come in one go, the longer a pause must be to count as silence.
_PATIENCE_PER_ITEM, _MOST_PATIENCE = 0.02, 1.0
_THREAD_VARIABLES = ("SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS")

# In a worker, the list whose positions it is sent.
_shared: list[Any] = []


def cores() -> int:
    """Return the fewest that the affinity, SLURM, OpenMP or a container's quota allows."""
    limits = [os.process_cpu_count()]
    values = (os.environ.get(name, "") for name in _THREAD_VARIABLES)
    limits += [int(value) for value in values if value.isdecimal()]
    with suppress(OSError, ValueError):  # Without a quota, the file begins with "max".
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        limits.append(-(-quota // period))
    return min(filter(None, limits), default=1)


def worker_cores() -> int:
    """Return the share of one of a node's workers, unless its launcher has said what that is."""
    if "RANK" in os.environ and any(name in os.environ for name in _THREAD_VARIABLES):
        return cores()
    return max(cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)


def chunks[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    """If *items* fails, what came before is yielded first."""
    chunk: list[T] = []
    try:
        for item in items:
            chunk.append(item)
            if len(chunk) == size:
                yield chunk
                chunk = []
    except Exception:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


def ready_chunks[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Like ``chunks``, but do not hold back what has come while a slow source is silent.

    Silence always shows as a short chunk, which is empty if it follows a full one.
    """
    queue: Queue[tuple[T] | BaseException | None] = Queue(size)

    def read() -> None:
        try:
            for item in items:
                queue.put((item,))
            queue.put(None)
        except BaseException as error:
            queue.put(error)

    threading.Thread(target=read, daemon=True).start()
    chunk: list[T] = []
    patience = 0.0
    while True:
        try:
            entry = queue.get(timeout=patience or None)
            patience = min(patience + _PATIENCE_PER_ITEM, _MOST_PATIENCE)
        except Empty:
            yield chunk
            chunk, patience = [], 0.0
            continue
        if not isinstance(entry, tuple):
            break
        chunk += entry
        if len(chunk) == size:
            yield chunk
            chunk = []
    if chunk:
        yield chunk
    if entry is not None:
        raise entry


def ordered_map[T, R](
    function: Callable[[T], R], items: Iterable[T], workers: int, chunk_size: int = 64
) -> Iterator[R]:
    """Like ``map``, in several processes, with a bounded number of items in memory."""
    iterator = iter(items)
    head = list(islice(iterator, chunk_size + 1)) if workers > 1 else []
    if len(head) <= chunk_size:
        yield from map(function, chain(head, iterator))
        return
    # A forked worker has the list already, and to send an item can take as long as to use it.
    forks = sys.platform == "linux"
    context = multiprocessing.get_context("fork" if forks else None)
    shared = items if forks and isinstance(items, list) else []
    sent: Iterable[Any] = range(len(shared)) if shared else chain(head, iterator)
    with ProcessPoolExecutor(workers, context, _begin, (shared,)) as pool:
        pending: deque[Future[list[R]]] = deque()
        for chunk in chunks(sent, chunk_size):
            pending.append(pool.submit(_map_chunk, function, chunk))
            if len(pending) > 3 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _begin(shared: list[Any]) -> None:
    global _shared
    _shared = shared
    follow_parent()


def _map_chunk[R](function: Callable[[Any], R], chunk: list[Any]) -> list[R]:
    return [function(_shared[item] if _shared else item) for item in chunk]


def follow_parent() -> None:
    """Leave interrupts to the parent, and end when it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
