"""Parse the sentences of concurrent requests together."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from fairseq_eds.errors import Error
from fairseq_eds.graph import Graph

# About a minute of work for two cores.
MAX_WAITING_CHARACTERS = 250_000
_BATCH_CHARACTERS = 40_000
# An empty sentence takes some work too.
_LEAST_CHARACTERS = 20
# Clients that were just answered are about to ask again, and a small batch is slow. So the next one
# waits for them, for this share of the time that the last one took.
_PATIENCE, _MOST_PATIENCE, _POLL_SECONDS = 0.15, 0.3, 0.003

Parse = Callable[[str, list[str], int], list[list[Graph]]]


class BusyError(Error):
    """Too much is waiting already."""


class _Request(NamedTuple):
    model: str
    n_best: int
    sentences: list[str]
    size: int
    answer: asyncio.Future[list[list[Graph]]]


class Batcher:
    """One batch is parsed at a time, and what comes meanwhile makes the next."""

    def __init__(self, parse: Parse) -> None:
        self._parse, self._thread = parse, ThreadPoolExecutor(1)
        self._queue: deque[_Request] = deque()
        self._waiting, self._expected, self._deadline = 0, 0, 0.0
        self._worker: asyncio.Task | None = None

    async def parse(self, model: str, sentences: list[str], n_best: int = 1) -> list[list[Graph]]:
        size = n_best * sum(max(len(sentence), _LEAST_CHARACTERS) for sentence in sentences)
        if self._waiting and self._waiting + size > MAX_WAITING_CHARACTERS:
            raise BusyError("too many sentences are waiting; try again shortly")
        answer = asyncio.get_running_loop().create_future()
        self._queue.append(_Request(model, n_best, sentences, size, answer))
        self._waiting += size
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await answer

    async def _work(self) -> None:
        while self._queue:
            while len(self._queue) < self._expected and time.monotonic() < self._deadline:
                await asyncio.sleep(_POLL_SECONDS)
            batch, began = self._next_batch(), time.monotonic()
            await self._answer(batch)
            size, now = sum(request.size for request in batch), time.monotonic()
            self._waiting -= size
            self._expected = len(batch) + len(self._queue) if 2 * size < _BATCH_CHARACTERS else 0
            self._deadline = now + min(_PATIENCE * (now - began), _MOST_PATIENCE)

    def _next_batch(self) -> list[_Request]:
        """Take the oldest request, and those that can go with it."""
        batch, others = [self._queue.popleft()], deque[_Request]()
        size = batch[0].size
        for request in self._queue:
            if request[:2] == batch[0][:2] and size + request.size <= _BATCH_CHARACTERS:
                batch.append(request)
                size += request.size
            else:
                others.append(request)
        self._queue = others
        return batch

    async def _answer(self, batch: list[_Request]) -> None:
        sentences = [sentence for request in batch for sentence in request.sentences]
        first = batch[0]
        try:
            job = self._thread.submit(self._parse, first.model, sentences, first.n_best)
            found = iter(await asyncio.wrap_future(job))
        except Exception as error:
            if len(batch) == 1 and not first.answer.done():
                first.answer.set_exception(error)
            # Whichever request was at fault must fail alone.
            for request in batch if len(batch) > 1 else ():
                await self._answer([request])
            return
        for request in batch:
            own = [next(found) for _ in request.sentences]
            if not request.answer.done():
                request.answer.set_result(own)
