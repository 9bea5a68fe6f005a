"""Run contestants in turn, each in its own process, and print how they compare."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[object]


class Run(NamedTuple):
    seconds: float
    first_output: float
    megabytes: float
    output: str


class Speed(NamedTuple):
    per_second: float
    megabytes: float


def run(command: Command, stdin: Path | None = None) -> Run:
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors, Path(stdin or os.devnull).open() as source:
        process = subprocess.Popen(
            list(map(str, command)), stdin=source, stdout=subprocess.PIPE, stderr=errors, text=True
        )
        assert process.stdout
        first, first_output = process.stdout.readline(), time.perf_counter() - began
        output = first + process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        errors.seek(0)
        if status:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()[-2000:]}")
        return Run(seconds, first_output, usage.ru_maxrss / 1024, output + errors.read())


def whole(command: Command, count: int, start_up: float = 0.0, stdin: Path | None = None) -> Speed:
    """Time the process from outside, less its *start_up*."""
    result = run(command, stdin)
    return Speed(count / (result.seconds - start_up), result.megabytes)


def reported(command: Command, rate: Callable[[str], float] | None = None) -> Speed:
    """The process times its own work, and by default prints its rate first."""
    result = run(command)
    return Speed(rate(result.output) if rate else float(result.output.split()[0]), result.megabytes)


class Table:
    def __init__(self, rounds: int) -> None:
        self._rounds = rounds
        print("| Work | Ours, a second | MB | Against | Theirs, a second | MB | Ratio |")
        print("|---|---|---|---|---|---|---|", flush=True)

    def row(
        self,
        work: str,
        ours: Callable[[], Speed],
        against: str = "",
        theirs: Callable[[], Speed] | None = None,
    ) -> None:
        """Each figure is the median, with the lowest and the highest of the rounds."""
        rounds = [[side() for side in (ours, theirs) if side] for _ in range(self._rounds)]
        sides = [
            f"{_spread([s.per_second for s in side])} | {max(s.megabytes for s in side):.0f}"
            for side in zip(*rounds, strict=True)
        ]
        ratio = _spread([a.per_second / b.per_second for a, b in rounds]) if theirs else ""
        peer = sides[1] if theirs else " | "
        print(f"| {work} | {sides[0]} | {against} | {peer} | {ratio} |", flush=True)


def _spread(values: list[float]) -> str:
    middle, low, high = (f"{float(f'{f(values):.3g}'):g}" for f in (statistics.median, min, max))
    return middle + f" ({low} to {high})" * (len(values) > 1)
