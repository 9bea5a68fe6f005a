"""Spread work over the cores that this process was given."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from queue import Empty, Queue
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_SILENCE_SECONDS = 0.02


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    return iter(lambda: list(islice(iterator, size)), [])


def ready_chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Like ``chunks``, but do not hold back what has come while a slow source is silent."""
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
    while True:
        try:
            entry = queue.get(timeout=_SILENCE_SECONDS if chunk else None)
        except Empty:
            yield chunk
            chunk = []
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


def ordered_map(
    function: Callable[[T], R], items: Iterable[T], workers: int, chunk_size: int = 64
) -> Iterator[R]:
    """Like ``map``, in several processes, with a bounded number of items in memory."""
    iterator = iter(items)
    head = list(islice(iterator, chunk_size + 1)) if workers > 1 else []
    if len(head) <= chunk_size:
        yield from map(function, chain(head, iterator))
        return
    with ProcessPoolExecutor(workers, initializer=_follow_parent) as pool:
        pending: deque[Future[list[R]]] = deque()
        for chunk in chunks(chain(head, iterator), chunk_size):
            pending.append(pool.submit(_map_chunk, function, chunk))
            if len(pending) > 3 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _map_chunk(function: Callable[[T], R], chunk: list[T]) -> list[R]:
    return [function(item) for item in chunk]


def _follow_parent() -> None:
    """Leave interrupts to the parent, and end when it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
