"""The pieces that fairseq-generate and fairseq-interactive ask a task for."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary

from fairseq_eds.engine import AnchoredEngine
from fairseq_eds.errors import Error
from fairseq_eds.features import Featurizer
from fairseq_eds.formats import eds
from fairseq_eds.graph import Graph
from fairseq_eds.metrics import edm
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.notations import Mended
from fairseq_eds.notations.anchored import write_steps
from fairseq_eds.sequences.engine import SequenceEngine
from fairseq_eds.text.subwords import EOS


class TextDictionary(Dictionary):
    """Print pieces as the text that they spell. Spans count the characters of a source."""

    def __init__(self, decode: Callable[[list[int]], str]) -> None:
        super().__init__()
        self._decode = decode

    def string(self, tensor: torch.Tensor, *_: object, **__: object) -> str:
        return self._decode(tensor.tolist())


class TargetDictionary(Dictionary):
    """Print a target as its line. *spell* gives None where each entry is a whole symbol."""

    def __init__(self, path: Path, spell: Callable[[list[int]], str | None]) -> None:
        super().__init__()
        self._spell = spell
        if path.exists():  # fairseq-interactive needs no prepared data.
            self.add_from_file(str(path))

    def string(self, tensor: torch.Tensor, *options: Any, **named: Any) -> str:
        line = self._spell(tensor.tolist())
        return super().string(tensor, *options, **named) if line is None else line


class Output(NamedTuple):
    """*mended* is None if the search writes only valid graphs."""

    graph: Graph
    tokens: torch.Tensor
    token_scores: list[float]
    score: float
    mended: Mended | None = None

    def hypothesis(self) -> dict[str, Any]:
        return {
            "tokens": self.tokens,
            "score": self.score,
            "alignment": None,
            "positional_scores": torch.tensor(self.token_scores),
            "decoded": eds.encode(self.graph, one_line=True),
        }


class EdmScorer:
    """Count as the generator goes: fairseq would show a scorer neither ids nor texts."""

    def __init__(self, golds: Sequence[Graph]) -> None:
        self._golds = golds
        self.counts = Counts()
        self._repairs: list[Mended] = []
        self._failures = 0

    def add_outputs(self, indices: list[int], outputs: list[list[Output]]) -> None:
        """Score the best output for each gold graph, and give them all its id."""
        for index, alternatives in zip(indices, outputs, strict=True):
            for output in alternatives:
                output.graph.id = self._golds[index].id
            best = alternatives[0]
            counts = edm.count(self._golds[index], best.graph)
            self.counts += counts["names"] + counts["arguments"]
            self._failures += best.graph.error is not None
            if best.mended is not None:
                self._repairs.append(Mended() if best.graph.error else best.mended)

    def add_string(self, reference: str, prediction: str) -> None:
        """fairseq calls this with what ``add_outputs`` has counted already."""

    def result_string(self) -> str:
        result = f"EDM = {100 * self.counts.f1:.2f}"
        if self._repairs:
            kinds = ", ".join(
                f"{kind} {n}" for kind, n in sum(self._repairs, Mended()).most_common()
            )
            result += f"; of {len(self._repairs)} outputs, {self._failures} failed and "
            result += f"{sum(map(bool, self._repairs))} were repaired" + f" ({kinds})" * bool(kinds)
        return result


class AnchoredGenerator:
    eos = EOS

    def __init__(
        self, featurizer: Featurizer, dictionary: Dictionary, models: list[Any], options: Any
    ) -> None:
        if len(models) > 1:
            raise Error("the anchored search takes one model, not an ensemble")
        if options.get("sampling"):
            raise Error("the anchored search has no --sampling")
        self._engine, self._dictionary = AnchoredEngine(models[0].network, featurizer), dictionary
        self._widths = options["beam"], options["nbest"]

    def __call__(self, texts: list[str]) -> list[list[Output]]:
        sentences = [self._engine.sentence(text) for text in texts]
        # A pointer can go further than any in the training data, and is then a new symbol.
        encode = self._dictionary.encode_line
        return [
            [
                Output(g, encode(write_steps(steps)), scores, g.score or 0.0)
                for g, steps, scores in best
            ]
            for best in self._engine.analyse(sentences, *self._widths)
        ]


class SequenceGenerator:
    eos = EOS

    def __init__(self, engine: SequenceEngine, options: Any) -> None:
        self._engine, self._options = engine, options

    def __call__(self, texts: list[str]) -> list[list[Output]]:
        sentences, options = [self._engine.sentence(text) for text in texts], self._options
        return [
            [Output(graph, torch.tensor(pieces), *rest) for graph, pieces, *rest in best]  # type: ignore[arg-type]
            for best in self._engine.analyse(sentences, options["beam"], options["nbest"], options)
        ]


Generator = AnchoredGenerator | SequenceGenerator
