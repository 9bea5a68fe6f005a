"""The pieces that fairseq-generate and fairseq-interactive ask a task for."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from fairseq.data import Dictionary

from fairseq_eds.engine import Analysis, analyse
from fairseq_eds.features import Featurizer
from fairseq_eds.formats import eds
from fairseq_eds.graph import Graph
from fairseq_eds.metrics import edm
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.notations.anchored import write_steps


class TextDictionary(Dictionary):
    """Print a source as the text that it was, since spans count its characters."""

    def __init__(self, decode: Callable[[list[int]], str]) -> None:
        super().__init__()
        self._decode = decode

    def string(self, tensor: torch.Tensor, *_: object, **__: object) -> str:
        return self._decode(tensor.tolist())


class EdmScorer:
    """Count as the generator goes: fairseq would show a scorer neither ids nor texts."""

    def __init__(self, golds: Sequence[Graph]) -> None:
        self._golds = golds
        self.counts = Counts()

    def add_graph(self, index: int, graph: Graph) -> None:
        graph.id = self._golds[index].id
        counts = edm.count(self._golds[index], graph)
        self.counts += counts["names"] + counts["arguments"]

    def add_string(self, reference: str, prediction: str) -> None:
        """fairseq calls this with what ``add_graph`` has counted already."""

    def result_string(self) -> str:
        return f"EDM = {100 * self.counts.f1:.2f}"


class GraphGenerator:
    """Run the anchored search, and return hypotheses as fairseq's own generators do."""

    def __init__(
        self,
        featurizer: Featurizer,
        dictionary: Dictionary,
        beam: int,
        n_best: int,
        autocast: Callable[[torch.device], AbstractContextManager],
    ) -> None:
        self._featurizer, self._dictionary, self._autocast = featurizer, dictionary, autocast
        self._beam, self._n_best = beam, n_best
        self.eos = dictionary.eos()

    def analyse(
        self, model: Any, sample: dict[str, Any], scorer: EdmScorer | None
    ) -> list[list[Analysis]]:
        sources = sample["net_input"]["src_tokens"]
        texts = map(self._featurizer.subwords.decode, sources.tolist())
        sentences = [self._featurizer.sentence(text) for text in texts]
        with self._autocast(sources.device):
            found = analyse(model.network, self._featurizer, sentences, self._beam, self._n_best)
        if scorer:
            for index, (best, *others) in zip(sample["id"].tolist(), found, strict=True):
                scorer.add_graph(index, best.graph)
                for other in others:
                    other.graph.id = best.graph.id
        return found

    def hypothesis(self, analysis: Analysis) -> dict[str, Any]:
        return {
            # A pointer can go further than any in the training data, and is then a new symbol.
            "tokens": self._dictionary.encode_line(write_steps(analysis.steps)),
            "score": analysis.graph.score or 0.0,
            "alignment": None,
            "positional_scores": torch.tensor(analysis.step_scores),
            "decoded": eds.encode(analysis.graph, one_line=True),
        }
