"""The parser that ``fairseq_eds.load`` returns."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, overload

import torch

from fairseq_eds.anchored.carousel import Carousel
from fairseq_eds.anchored.drs_engine import engine_for
from fairseq_eds.anchored.drs_features import featurizer_for
from fairseq_eds.anchored.engine import AnchoredEngine
from fairseq_eds.batching import WINDOW
from fairseq_eds.errors import Error
from fairseq_eds.graph import Graph
from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.precision import choose_precision
from fairseq_eds.parallel import chunks
from fairseq_eds.resources import Resources
from fairseq_eds.scheduling import analyse_windows
from fairseq_eds.storage.stored import StoredModel, StoredSequenceModel
from fairseq_eds.text.sentences import sentences_of

# Only the flat models need fairseq, for its search.
lazy from fairseq_eds.sequences.adapter import SequenceModel
lazy from fairseq_eds.sequences.engine import SequenceEngine

DEFAULT_BEAM = 5
MAX_BEAM = 64


class Parser:
    """Parse English sentences into graphs.

    A sentence past the length limit gives a graph without nodes, whose ``error`` says so.
    """

    def __init__(
        self,
        model: StoredModel | StoredSequenceModel,
        device: str | None = None,
        precision: str = "auto",
    ) -> None:
        self.framework = model.resources.framework
        self.device = _choose_device(device)
        self.precision = choose_precision(precision, self.device, isinstance(model, StoredModel))
        self.network = model.network(self.precision).to(self.device)
        self._engine = _engine(self.network, model.resources, self.precision)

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
        sentences = sentences_of(text)
        graphs = self.parse([sentence for _, sentence in sentences], beam=beam)
        for graph, (offset, _) in zip(graphs, sentences, strict=True):
            graph.offset = offset
        return graphs

    def parse_windows(
        self, windows: Iterable[list[str]], n: int = 1, beam: int | None = None
    ) -> Iterator[list[Graph]]:
        """Yield each sentence's graphs. Those of a short window come before the next is read."""
        beam = DEFAULT_BEAM if beam is None else beam
        if not (1 <= beam <= MAX_BEAM and 1 <= n <= MAX_BEAM):
            raise Error(f"the beam and the number of graphs must be between 1 and {MAX_BEAM}")
        for analyses in analyse_windows(self._engine, self.device, windows, beam, n):
            yield [analysis.graph for analysis in analyses]

    def carousel(self, n: int = 1) -> Carousel:
        """Return what takes sentences as they come, and gives up to *n* graphs for each."""
        rolls = self.device.type == "cpu" and isinstance(self._engine, AnchoredEngine)
        whole = partial(self.n_best, n=n)
        return Carousel(self._engine if rolls else None, whole, max(DEFAULT_BEAM, n), n)

    def _alternatives(
        self, texts: Iterable[str], n: int, beam: int | None
    ) -> Iterator[list[Graph]]:
        checked = map(_checked, [texts] if isinstance(texts, str) else texts)
        return self.parse_windows(chunks(checked, WINDOW), n, beam)


def _engine(network: Any, resources: Resources, precision: str) -> Any:
    if isinstance(network, AnchoredNetwork):
        return engine_for(network, featurizer_for(resources), precision)
    return SequenceEngine(resources, [SequenceModel(network)], precision)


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
