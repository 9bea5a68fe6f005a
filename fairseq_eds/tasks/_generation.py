"""The pieces that fairseq-generate and fairseq-interactive ask a task for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary

from fairseq_eds.anchored.drs_engine import engine_for
from fairseq_eds.anchored.features import Featurizer
from fairseq_eds.errors import Error
from fairseq_eds.formats import writer
from fairseq_eds.graph import Graph
from fairseq_eds.notations import Mended
from fairseq_eds.notations.anchored import write_steps
from fairseq_eds.scheduling import analyse_windows
from fairseq_eds.sequences.engine import Analysis, SequenceEngine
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
            "decoded": writer(None, self.graph.framework).encode(self.graph, one_line=True),
        }


class AnchoredGenerator:
    eos = EOS

    def __init__(
        self,
        featurizer: Featurizer,
        dictionary: Dictionary,
        models: list[Any],
        options: Any,
        precision: str,
    ) -> None:
        if len(models) > 1:
            raise Error("the anchored search takes one model, not an ensemble")
        if options.get("sampling"):
            raise Error("the anchored search has no --sampling")
        self._engine = engine_for(models[0].network, featurizer, precision)
        self._device, self._dictionary = models[0].network.encoder.pieces.device, dictionary
        self._widths = options["beam"], options["nbest"]

    def __call__(self, texts: list[str]) -> list[list[Output]]:
        # A pointer can go further than any in the training data, and is then a new symbol.
        encode = self._dictionary.encode_line
        return [
            [
                Output(g, encode(write_steps(steps)), scores, g.score or 0.0)
                for g, steps, scores in best
            ]
            for best in analyse_windows(self._engine, self._device, [texts], *self._widths)
        ]


class SequenceGenerator:
    eos = EOS

    def __init__(self, engine: SequenceEngine, symbols: Dictionary | None, options: Any) -> None:
        """With whole *symbols*, a copied word that they lack is added to them."""
        self._engine, self._symbols, self._options = engine, symbols, options

    def __call__(self, texts: list[str]) -> list[list[Output]]:
        sentences, options = [self._engine.sentence(text) for text in texts], self._options
        found = self._engine.analyse(sentences, options["beam"], options["nbest"], options)
        return [list(map(self._output, best)) for best in found]

    def _output(self, analysis: Analysis) -> Output:
        graph, line, pieces, piece_scores, score, mended = analysis
        tokens = torch.tensor(pieces) if self._symbols is None else self._symbols.encode_line(line)
        return Output(graph, tokens, piece_scores, score, mended)


Generator = AnchoredGenerator | SequenceGenerator
