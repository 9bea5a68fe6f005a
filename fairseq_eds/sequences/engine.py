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
from fairseq_eds.notations import Mended, find_notation
from fairseq_eds.notations.restoring import restore
from fairseq_eds.resources import Resources
from fairseq_eds.sequences.adapter import SequenceModel
from fairseq_eds.sequences.dictionary import Codec
from fairseq_eds.text.subwords import EOS, PAD, SPECIALS, Subwords
from fairseq_eds.text.tokens import tokenize

# Source subwords times the beam. Each brings some 300 kB of BART-base's keys and values.
_BATCH_SIZES = {"cpu": 2000, "cuda": 10_000}


class Sentence(NamedTuple):
    """A sentence without words, or with an *error*, has no *pieces*."""

    text: str
    pieces: list[int]
    error: str | None = None

    @property
    def size(self) -> int:
        return len(self.pieces) + 1


class Analysis(NamedTuple):
    """*pieces* is what the model wrote, and *score* what the search ranked it by."""

    graph: Graph
    pieces: list[int]
    piece_scores: list[float]
    score: float
    mended: Mended


class SequenceEngine:
    """Several *models* decode as an ensemble."""

    def __init__(self, resources: Resources, models: Sequence[SequenceModel]) -> None:
        assert resources.dictionary
        self._dictionary, self._lexicon = resources.dictionary, resources.lexicon
        self._notation = find_notation(resources.notation)
        self._codec = Codec(resources.dictionary, Subwords(resources.tokenizer))
        self._models, self._network = list(models), models[0].network
        self._outputs = Dictionary()
        for position in range(SPECIALS, len(self._network.outputs)):
            self._outputs.add_symbol(str(position))

    def sentence(self, text: str) -> Sentence:
        try:
            pieces = self._codec.source(text) if tokenize(text) else []
        except TooLongError as error:
            return Sentence(text, [], str(error))
        if len(pieces) > (limit := self._network.max_length + 1):
            return Sentence(text, [], f"the sentence has more than {limit} subwords")
        return Sentence(text, pieces)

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
        for text, pieces, error in sentences:
            analyses = [self._unfold(h, text) for h in next(found)[:n_best]] if pieces else []
            error = "the model gave no finite score" if pieces else error
            empty = Analysis(Graph(text=text, error=error), [EOS], [0.0], 0.0, Mended())
            results.append(analyses or [empty])
        return results

    def _search(self, sources: list[torch.Tensor], beam: int, options: Any) -> list[list[dict]]:
        source = data_utils.collate_tokens(sources, PAD).to(self._network.outputs.device)
        settings = SimpleNamespace(**{**dict(options or {}), "beam": beam})
        if not getattr(settings, "max_len_a", 0) and not getattr(settings, "max_len_b", 0):
            settings.max_len_b = self._dictionary.max_target_length(source.shape[1])
        task = SimpleNamespace(target_dictionary=self._outputs)
        generator = FairseqTask.build_generator(task, self._models, settings)
        with torch.no_grad():
            return generator.generate(self._models, {"net_input": {"src_tokens": source}})

    def _unfold(self, hypothesis: dict[str, Any], text: str) -> Analysis:
        pieces = self._network.outputs[hypothesis["tokens"]].tolist()
        graph, mended = restore(self._notation, self._codec.line(pieces), text, self._lexicon)
        scores = hypothesis["positional_scores"].tolist()
        graph.score = sum(scores)
        return Analysis(graph, pieces, scores, float(hypothesis["score"]), mended)
