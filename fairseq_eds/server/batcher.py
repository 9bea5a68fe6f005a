"""Share the sentences of concurrent requests out among the workers."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from itertools import count

from fairseq_eds.errors import Error
from fairseq_eds.graph import Graph

# About half a minute of work for two cores.
MAX_WAITING_CHARACTERS = 250_000
_TURN_CHARACTERS = 20_000
# An empty sentence takes some work too.
_LEAST_CHARACTERS = 20
# Clients that were just answered are about to ask again, and else would have to wait a whole turn.
# So the next turn waits for them, for up to this share of the time that the last one took.
_PATIENCE, _MOST_PATIENCE = 0.15, 0.1

# Takes a model, how many graphs are wanted and numbered sentences; returns some that are done.
Turn = Callable[[str, int, dict[int, str]], Awaitable[dict[int, list[Graph]]]]


class BusyError(Error):
    """Too much is waiting already."""


@dataclass(eq=False)
class _Request:
    sentences: int
    done: int = 0


@dataclass(eq=False)
class _Sentence:
    """Only those of one *kind*, a model and a number of graphs, can be parsed together."""

    kind: tuple[str, int]
    text: str
    size: int
    answer: asyncio.Future[list[Graph]]
    request: _Request


@dataclass
class _Lane:
    turn: Turn
    held: dict[int, _Sentence] = field(default_factory=dict)
    task: asyncio.Task | None = None


class Batcher:
    def __init__(self, turns: Sequence[Turn]) -> None:
        self._lanes = [_Lane(turn) for turn in turns]
        self._queue: deque[_Sentence] = deque()
        self._numbers, self._waiting = count(), 0
        self._expected, self._arrival = 0, asyncio.Event()

    async def parse(self, model: str, texts: list[str], n_best: int = 1) -> list[list[Graph]]:
        sizes = [n_best * max(len(text), _LEAST_CHARACTERS) for text in texts]
        if self._waiting and self._waiting + sum(sizes) > MAX_WAITING_CHARACTERS:
            raise BusyError("too many sentences are waiting; try again shortly")
        future, request = asyncio.get_running_loop().create_future, _Request(len(texts))
        pairs = zip(texts, sizes, strict=True)
        own = [_Sentence((model, n_best), text, size, future(), request) for text, size in pairs]
        self._queue += own
        self._waiting += sum(sizes)
        self._expected = max(self._expected - len(own), 0)
        self._arrival.set()
        for lane in self._lanes:
            if lane.task is None or lane.task.done():
                lane.task = asyncio.create_task(self._work(lane))
        return await asyncio.gather(*(sentence.answer for sentence in own))

    async def _work(self, lane: _Lane) -> None:
        while lane.held or self._queue:
            began, new = time.monotonic(), self._take(lane)
            held = len(lane.held) + len(new)
            try:
                await self._turn(lane, new)
            except Exception:
                await self._retry(lane)
            patience = min(_PATIENCE * (time.monotonic() - began), _MOST_PATIENCE)
            await self._await_clients(lane, held, patience)

    async def _await_clients(self, lane: _Lane, enough: int, seconds: float) -> None:
        """Wait until the answered have asked again, or the lane can have *enough* without them."""
        try:
            async with asyncio.timeout(seconds):
                while self._expected and len(lane.held) + len(self._queue) < enough:
                    self._arrival.clear()
                    await self._arrival.wait()
        except TimeoutError:
            self._expected = 0

    def _take(self, lane: _Lane) -> list[_Sentence]:
        """Take the lane's share. If the oldest is of another kind, the lane first runs empty."""
        if not self._queue:
            return []
        kind, new, size = self._queue[0].kind, list[_Sentence](), 0
        if any(sentence.kind != kind for sentence in lane.held.values()):
            return []
        total = len(self._queue) + sum(len(other.held) for other in self._lanes)
        room = total / len(self._lanes) - len(lane.held)
        others: deque[_Sentence] = deque()
        for sentence in self._queue:
            if sentence.kind == kind and len(new) < room and size < _TURN_CHARACTERS:
                new.append(sentence)
                size += sentence.size
            else:
                others.append(sentence)
        self._queue = others
        return new

    async def _turn(self, lane: _Lane, new: list[_Sentence]) -> None:
        numbered = dict(zip(self._numbers, new, strict=False))
        lane.held |= numbered
        kind = next(iter(lane.held.values())).kind
        done = await lane.turn(*kind, {number: x.text for number, x in numbered.items()})
        for number, graphs in done.items():
            if not (answer := self._release(lane, number)).done():
                answer.set_result(graphs)

    async def _retry(self, lane: _Lane) -> None:
        """Whichever request was at fault must fail alone."""
        requests: dict[_Request, list[_Sentence]] = {}
        for sentence in lane.held.values():
            requests.setdefault(sentence.request, []).append(sentence)
        lane.held.clear()
        for sentences in requests.values():
            try:
                await self._turn(lane, sentences)
                while lane.held:
                    await self._turn(lane, [])
            except Exception as error:
                for answer in [self._release(lane, number) for number in list(lane.held)]:
                    if not answer.done():
                        answer.set_exception(error)

    def _release(self, lane: _Lane, number: int) -> asyncio.Future[list[Graph]]:
        sentence = lane.held.pop(number)
        self._waiting -= sentence.size
        sentence.request.done += 1
        if sentence.request.done == sentence.request.sentences:
            self._expected += sentence.request.sentences
        return sentence.answer
