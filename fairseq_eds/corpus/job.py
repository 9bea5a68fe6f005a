"""Turn windows of sentences into the text of their graphs, here or in worker processes."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from fairseq_eds.corpus.items import Item
from fairseq_eds.errors import InputError
from fairseq_eds.formats import FORMATS, writer
from fairseq_eds.graph import Edge, Graph
from fairseq_eds.parallel import cores, ordered_map
from fairseq_eds.startup import load_as_main
lazy from fairseq_eds.parser import Parser


class Result(NamedTuple):
    """One sentence's graphs, as a file has them."""

    format: str
    graphs: list[str]
    error: InputError | None


@dataclass(frozen=True)
class Job:
    """The fields are the options of ``fairseq-eds parse``."""

    model: str
    to: str | None
    beam: int | None
    n_best: int
    split: bool
    confidence: bool
    precision: str
    device: str | None
    bart: str | None

    def parser(self, threads: int) -> Parser:
        return load_as_main(self.model, self.device, self.bart, self.precision, threads)

    def results(self, windows: Iterable[list[Item]], workers: int = 1) -> Iterator[Result]:
        if workers == 1:
            return self._results(self.parser(cores()), windows)
        work = partial(self._window, max(cores() // workers, 1))
        return chain.from_iterable(ordered_map(work, windows, workers, chunk_size=1))

    def _window(self, threads: int, items: list[Item]) -> list[Result]:
        return list(self._results(_worker_parser(self, threads), [items]))

    def _results(self, parser: Parser, windows: Iterable[list[Item]]) -> Iterator[Result]:
        format = self.to or FORMATS[parser.framework][0]
        encode = writer(format, parser.framework).encode
        waiting: deque[Item] = deque()

        def texts(window: list[Item]) -> list[str]:
            waiting.extend(window)
            return [item.text for item in window]

        for graphs in parser.parse_windows(map(texts, windows), self.n_best, self.beam):
            item, cause = waiting.popleft(), graphs[0].error
            yield Result(
                format,
                [encode(self._as_asked(g, item, rank)) for rank, g in enumerate(graphs, 1)],
                InputError(item.name, cause, item.line) if cause else None,
            )

    def _as_asked(self, graph: Graph, item: Item, rank: int) -> Graph:
        """Where a line can give several graphs, an id says which line, sentence and rank it has."""
        ranked = self.n_best > 1
        if self.split or ranked or self.to == "mrp":
            graph.offset = item.offset
            graph.id = f"{item.number}" + f"@{item.offset}" * self.split + f".{rank}" * ranked
        if not self.confidence and self.to in ("mrp", "eds-json"):
            graph.edges = [Edge(edge.source, edge.role, edge.target) for edge in graph.edges]
            for node in graph.nodes:
                node.confidence = None
            graph.score = graph.score if ranked else None
        return graph


@lru_cache(1)
def _worker_parser(job: Job, threads: int) -> Parser:
    return job.parser(threads)
