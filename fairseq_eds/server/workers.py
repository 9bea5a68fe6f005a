"""Run the models in processes of their own.

A server's batches are small, and then the network is mostly Python. Two threads would spend a third
of their time waiting for each other's lock.
"""

import asyncio
import multiprocessing
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import NamedTuple

from fairseq_eds.graph import Graph
from fairseq_eds.parallel import cores, follow_parent
from fairseq_eds.startup import load_to_serve, warm_up
lazy from fairseq_eds.anchored.carousel import Carousel


class Runtime(NamedTuple):
    device: str | None
    bart: str | None
    precision: str


class Worker:
    """*models* has the name or path of each, by the name that clients see."""

    def __init__(self, models: Mapping[str, str], runtime: Runtime, threads: int) -> None:
        self._models, self._settings, self._pool = models, (*runtime, threads), _pool()
        found = {
            name: self._pool.submit(_describe, model, self._settings).result()
            for name, model in models.items()
        }
        self.frameworks = {name: framework for name, (framework, _) in found.items()}
        self.is_on_cpu = all(is_cpu for _, is_cpu in found.values())
        self.warming = [self._pool.submit(_warm_up, x, self._settings) for x in models.values()]

    async def turn(self, name: str, n_best: int, texts: dict[int, str]) -> dict[int, list[Graph]]:
        """This is ``Carousel.turn``. After an error, the worker holds no sentences."""
        try:
            job = self._pool.submit(_turn, self._models[name], self._settings, n_best, texts)
            return await asyncio.wrap_future(job)
        except BrokenProcessPool:  # It was killed, as happens when memory runs out.
            self._pool = _pool()
            raise


def start_workers(models: Mapping[str, str], runtime: Runtime) -> list[Worker]:
    """A GPU gets one, and the cores two."""
    workers = [Worker(models, runtime, threads := max(cores() // 2, 1))]
    if workers[0].is_on_cpu and cores() > 1:
        workers.append(Worker(models, runtime, threads))
    for worker in workers:
        for job in worker.warming:
            job.result()
    return workers


def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), follow_parent)


_parser = cache(load_to_serve)


def _describe(model: str, settings: tuple) -> tuple[str, bool]:
    parser = _parser(model, *settings)
    return parser.framework, parser.device.type == "cpu"


@cache
def _warm_up(model: str, settings: tuple) -> None:
    warm_up(_parser(model, *settings))


@cache
def _carousel(model: str, settings: tuple, n_best: int) -> Carousel:
    _warm_up(model, settings)  # This process may stand in for one that was killed.
    return _parser(model, *settings).carousel(n_best)


def _turn(
    model: str, settings: tuple, n_best: int, texts: dict[int, str]
) -> dict[int, list[Graph]]:
    try:
        return _carousel(model, settings, n_best).turn(texts)
    except Exception:
        _carousel.cache_clear()
        raise
