"""Run the models in processes of their own.

A server's batches are small, and then the network is mostly Python. Two threads would spend a third
of their time waiting for each other's lock.
"""

import multiprocessing
from collections.abc import Mapping
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import NamedTuple

from fairseq_eds.batching import halves, in_order
from fairseq_eds.graph import Graph
from fairseq_eds.parallel import cores, follow_parent
from fairseq_eds.startup import load_as_main


class Runtime(NamedTuple):
    device: str | None
    bart: str | None
    precision: str


class Workers:
    """On a CPU, one process takes each batch's longer sentences, and another the shorter."""

    def __init__(self, models: Mapping[str, str], runtime: Runtime) -> None:
        """*models* has the name or path of each, by the name that clients see."""
        self._models, self._pools = models, [_pool()]
        self._settings = (*runtime, max(cores() // 2, 1))
        found = self._load(self._pools[0])
        self.frameworks = {name: framework for name, (framework, _) in found.items()}
        if cores() > 1 and all(is_cpu for _, is_cpu in found.values()):
            self._pools.append(_pool())
            self._load(self._pools[1])

    def parse(self, name: str, sentences: list[str], n_best: int) -> list[list[Graph]]:
        sizes = [len(sentence) for sentence in sentences]
        parts = halves(sizes) if len(self._pools) > 1 else [list(range(len(sizes)))]
        jobs = [
            self._submit(number, name, [sentences[position] for position in part], n_best)
            for number, part in enumerate(parts)
        ]
        return in_order(zip(parts, jobs, strict=True))

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(cancel_futures=True)

    def _load(self, pool: ProcessPoolExecutor) -> dict[str, tuple[str, bool]]:
        return {
            name: pool.submit(_describe, model, self._settings).result()
            for name, model in self._models.items()
        }

    def _submit(self, number: int, name: str, sentences: list[str], n_best: int) -> Future:
        job = self._models[name], self._settings, sentences, n_best
        try:
            return self._pools[number].submit(_parse, *job)
        except BrokenProcessPool:  # It was killed, as happens when memory runs out.
            self._pools[number] = _pool()
            return self._pools[number].submit(_parse, *job)


def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), follow_parent)


_parser = cache(load_as_main)


def _describe(model: str, settings: tuple) -> tuple[str, bool]:
    parser = _parser(model, *settings)
    return parser.framework, parser.device.type == "cpu"


def _parse(model: str, settings: tuple, sentences: list[str], n_best: int) -> list[list[Graph]]:
    return list(_parser(model, *settings).parse_windows([sentences], n_best, halve=False))
