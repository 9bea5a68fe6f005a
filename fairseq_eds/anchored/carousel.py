"""Parse sentences as they come, without waiting for the longest of a batch.

A step of the decoder costs nearly as much for one sentence as for sixteen. So each turn hands back
the sentences that are done, and new ones join the search in their places.
"""

from collections.abc import Callable, Mapping
from itertools import compress

import torch

from fairseq_eds.anchored.engine import AnchoredEngine
from fairseq_eds.anchored.features import Sentence
from fairseq_eds.graph import Graph
from fairseq_eds.networks.machine import release_freed_memory
from fairseq_eds.networks.search import Search

# More sentences than this, or longer ones, are quicker when sorted into batches of their own.
_MAX_RIDERS, _MAX_CHARACTERS = 80, 600
# To encode and to link cost much the same for one sentence as for a few. So a turn lasts until
# this share of them is done.
_SHARE = 0.4


class Carousel:
    """Without an *engine*, all sentences go to *parse*."""

    def __init__(
        self,
        engine: AnchoredEngine | None,
        parse: Callable[[list[str]], list[list[Graph]]],
        beam: int,
        n_best: int,
    ) -> None:
        self._engine, self._parse, self._beam, self._n_best = engine, parse, beam, n_best
        self._search: Search | None = None
        self._riders: list[tuple[int, Sentence]] = []
        self._stopped: list[bool] = []

    def turn(self, texts: Mapping[int, str]) -> dict[int, list[Graph]]:
        """Take more *texts*, by numbers of the caller's choice. Return some that are done."""
        release_freed_memory()
        engine, new = self._engine, {}
        if engine and len(texts) + self._stopped.count(False) <= _MAX_RIDERS:
            short = {n: engine.sentence(t) for n, t in texts.items() if len(t) <= _MAX_CHARACTERS}
            new = {number: sentence for number, sentence in short.items() if sentence.tokens}
        others = {number: text for number, text in texts.items() if number not in new}
        done = dict(zip(others, self._parse(list(others.values())), strict=True))
        if engine and (new or not all(self._stopped)):
            with torch.inference_mode(), engine.autocast():
                done |= self._ride(engine, self._boarded(engine, new))
        return done

    def _boarded(self, engine: AnchoredEngine, new: dict[int, Sentence]) -> Search:
        if new:
            words = engine.network.encode(engine.source(list(new.values())))
            staying = list(compress(self._riders, (not x for x in self._stopped)))
            if self._search and staying:
                self._search.replace_stopped(words)
            else:
                self._search = Search(engine.network, words, self._beam, self._n_best, True)
            self._riders = [*staying, *new.items()]
            self._stopped = [False] * len(self._riders)
        assert self._search
        return self._search

    def _ride(self, engine: AnchoredEngine, search: Search) -> dict[int, list[Graph]]:
        before, enough = torch.tensor(self._stopped), _SHARE * self._stopped.count(False)
        while (done := search.stopped() & ~before).sum() < enough:
            search.step()
        self._stopped = (done | before).tolist()
        found = compress(zip(self._riders, search.hypotheses(done), strict=True), done.tolist())
        return {
            number: [x.graph for x in engine.results(hypotheses, sentence, self._n_best)]
            for (number, sentence), hypotheses in found
        }
