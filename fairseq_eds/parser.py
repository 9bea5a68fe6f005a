"""The parser that ``fairseq_eds.load`` returns."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, overload

import torch

from fairseq_eds.batching import batches
from fairseq_eds.drs.engine import engine_for
from fairseq_eds.drs.features import featurizer_for
from fairseq_eds.errors import Error
from fairseq_eds.graph import Graph
from fairseq_eds.parallel import chunks
from fairseq_eds.storage.stored import StoredModel, StoredSequenceModel
from fairseq_eds.text.sentences import split_sentences

DEFAULT_BEAM = 5
MAX_BEAM = 64
# Sentences are sorted by length within a window, so that a batch has little padding.
WINDOW = 1024
# Subwords in a batch, padding included. A wide beam gets fewer.
_BATCH_SIZES = {"cpu": 2000, "cuda": 16_000}
_NARROW_BEAM = 5


class Parser:
    """Parse English sentences into graphs.

    A sentence past the length limit gives a graph without nodes, whose ``error`` says so.
    """

    def __init__(self, model: StoredModel | StoredSequenceModel, device: str | None = None) -> None:
        self.framework = model.resources.framework
        self.device = _choose_device(device)
        self._engine = _engine(model, self.device)

    @overload
    def parse(self, sentences: str, *, beam: int | None = None) -> Graph: ...  # type: ignore[overload-overlap]

    @overload
    def parse(self, sentences: Iterable[str], *, beam: int | None = None) -> list[Graph]: ...

    def parse(
        self, sentences: str | Iterable[str], *, beam: int | None = None
    ) -> Graph | list[Graph]:
        """Return the graph of one sentence, or a list with one graph for each of several."""
        graphs = list(self.stream(sentences, beam=beam))
        return graphs[0] if isinstance(sentences, str) else graphs

    def stream(self, sentences: Iterable[str], *, beam: int | None = None) -> Iterator[Graph]:
        """Yield one graph for each sentence, in order, with few of them in memory."""
        return (best for [best] in self._alternatives(sentences, 1, beam))

    def n_best(
        self, sentences: Iterable[str], n: int, *, beam: int | None = None
    ) -> list[list[Graph]]:
        """Return one to *n* graphs for each sentence, best first."""
        return list(self._alternatives(sentences, n, beam))

    def parse_text(self, text: str, *, beam: int | None = None) -> list[Graph]:
        """Cut running text into sentences. Each graph's ``offset`` says where its own began."""
        lines = text.split("\n")
        starts = [0, *accumulate(len(line) + 1 for line in lines)]
        sentences = list(split_sentences(lines))
        graphs = self.parse([sentence.text for sentence in sentences], beam=beam)
        for graph, sentence in zip(graphs, sentences, strict=True):
            graph.offset = starts[sentence.line - 1] + sentence.offset
        return graphs

    def _alternatives(
        self, texts: Iterable[str], n: int, beam: int | None
    ) -> Iterator[list[Graph]]:
        beam = DEFAULT_BEAM if beam is None else beam
        if not (1 <= beam <= MAX_BEAM and 1 <= n <= MAX_BEAM):
            raise Error(f"the beam and the number of graphs must be between 1 and {MAX_BEAM}")
        size = _BATCH_SIZES.get(self.device.type, _BATCH_SIZES["cpu"])
        size = size * _NARROW_BEAM // max(beam, n, _NARROW_BEAM)
        for window in chunks([texts] if isinstance(texts, str) else texts, WINDOW):
            sentences = [self._engine.sentence(_checked(text)) for text in window]
            results: list[list[Graph]] = [[] for _ in window]
            for batch in batches([sentence.size for sentence in sentences], size):
                members = [sentences[position] for position in batch]
                found = self._engine.analyse(members, beam, n)
                for position, analyses in zip(batch, found, strict=True):
                    results[position] = [analysis.graph for analysis in analyses]
            yield from results


def _engine(model: StoredModel | StoredSequenceModel, device: torch.device) -> Any:
    if isinstance(model, StoredModel):
        return engine_for(model.network().to(device), featurizer_for(model.resources))
    # Only these models need fairseq, for its search.
    from fairseq_eds.sequences.adapter import SequenceModel
    from fairseq_eds.sequences.engine import SequenceEngine

    return SequenceEngine(model.resources, [SequenceModel(model.network().to(device))])


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"a sentence must be a str, not {type(text).__name__}")
    return text


def _choose_device(name: str | None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=device).tolist()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise Error(f"cannot use the device {name}: {str(error).splitlines()[0]}") from None
    return device
