"""From a batch of sentences to graphs, by fairseq's search and the notation's repair."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary, data_utils
from fairseq.tasks import FairseqTask

from fairseq_eds.batching import batches
from fairseq_eds.errors import TooLongError
from fairseq_eds.graph import Graph
from fairseq_eds.networks.machine import autocast
from fairseq_eds.notations import Mended, find_notation, source_line
from fairseq_eds.notations.restoring import restore
from fairseq_eds.resources import Resources
from fairseq_eds.sequences.adapter import SequenceModel
from fairseq_eds.text.subwords import EOS, PAD, Subwords
from fairseq_eds.text.tokens import tokenize

# Source subwords times the beam. Each brings some 300 kB of BART-base's keys and values.
_BATCH_SIZES = {"cpu": 2000, "cuda": 10_000}


class Sentence(NamedTuple):
    """A sentence without words, or with an *error*, has no *pieces*."""

    text: str
    pieces: list[int]
    error: str | None = None
    source: str = ""

    @property
    def size(self) -> int:
        return len(self.pieces) + 1


class Analysis(NamedTuple):
    """The model wrote *line* as *pieces*, and the search ranked it by *score*."""

    graph: Graph
    line: str
    pieces: list[int]
    piece_scores: list[float]
    score: float
    mended: Mended


class SequenceEngine:
    """Several *models* decode as an ensemble."""

    runs_in_lanes = False

    def __init__(
        self, resources: Resources, models: Sequence[SequenceModel], precision: str = "fp32"
    ) -> None:
        self._precision = precision
        assert resources.dictionary
        self._dictionary, self._resources = resources.dictionary, resources
        self._notation = find_notation(resources.notation)
        self._codec = resources.dictionary.codec(Subwords(resources.tokenizer))
        self._models, self._network = list(models), models[0].network
        self._outputs = self._network.outputs.tolist()

    def sentence(self, text: str) -> Sentence:
        try:
            source = source_line(self._notation, text) if tokenize(text) else ""
        except TooLongError as error:
            return Sentence(text, [], str(error))
        pieces = self._codec.source(source) if source else []
        if len(pieces) > (limit := self._network.max_length + 1):
            return Sentence(text, [], f"the sentence has more than {limit} subwords")
        return Sentence(text, pieces, None, source)

    def analyse(
        self, sentences: Sequence[Sentence], beam: int, n_best: int = 1, options: Any = None
    ) -> list[list[Analysis]]:
        """*options* are further settings of fairseq-generate."""
        sources = [torch.tensor(sentence.pieces) for sentence in sentences if sentence.pieces]
        beam = max(beam, n_best)
        searched: dict[int, list[dict]] = {}
        budget = _BATCH_SIZES["cuda" if self._network.outputs.is_cuda else "cpu"] // beam
        for batch in batches([len(source) for source in sources], budget):
            hypotheses = self._search([sources[position] for position in batch], beam, options)
            searched.update(zip(batch, hypotheses, strict=True))
        found = (searched[position] for position in range(len(sources)))
        results = []
        for sentence in sentences:
            best = next(found)[:n_best] if sentence.pieces else []
            analyses = [self._unfold(hypothesis, sentence) for hypothesis in best]
            error = "the model gave no finite score" if sentence.pieces else sentence.error
            graph = Graph(text=sentence.text, error=error, framework=self._resources.framework)
            empty = Analysis(graph, "", [EOS], [0.0], 0.0, Mended())
            results.append(analyses or [empty])
        return results

    def _search(self, sources: list[torch.Tensor], beam: int, options: Any) -> list[list[dict]]:
        source = data_utils.collate_tokens(sources, PAD).to(self._network.outputs.device)
        settings = SimpleNamespace(**{**dict(options or {}), "beam": beam})
        if not getattr(settings, "max_len_a", 0) and not getattr(settings, "max_len_b", 0):
            settings.max_len_b = self._dictionary.max_target_length(source.shape[1])
        size = len(self._outputs) + self._network.copies * source.shape[1]
        task = SimpleNamespace(target_dictionary=_Positions(size))
        generator = FairseqTask.build_generator(task, self._models, settings)
        with torch.no_grad(), autocast(source.device, self._precision):
            return generator.generate(self._models, {"net_input": {"src_tokens": source}})

    def _unfold(self, hypothesis: dict[str, Any], sentence: Sentence) -> Analysis:
        entries, resources = self._outputs + sentence.pieces, self._resources
        pieces = [entries[p] if p < len(entries) else PAD for p in hypothesis["tokens"].tolist()]
        line = self._codec.line(pieces, sentence.source)
        graph, mended = restore(
            self._notation, line, sentence.text, resources.lexicon, resources.release
        )
        scores = hypothesis["positional_scores"].tolist()
        graph.score = sum(scores)
        return Analysis(graph, line, pieces, scores, float(hypothesis["score"]), mended)


class _Positions(Dictionary):
    """All that the search asks of a dictionary is its size and its special entries."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._size = size

    def __len__(self) -> int:
        return self._size
