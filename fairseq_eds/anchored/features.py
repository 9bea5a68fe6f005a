"""Fold sentences and targets into the anchored network's tensors."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import torch

from fairseq_eds.errors import TooLongError
from fairseq_eds.lexicon.lookup import lookup_key
from fairseq_eds.networks.tensors import IGNORED, Source, Target
from fairseq_eds.notations.anchored import Step, repair_steps
from fairseq_eds.resources import Resources
from fairseq_eds.text.subwords import BOS, EOS, PAD, Subwords
from fairseq_eds.text.tokens import Token, tokenize

# A long line is encoded in overlapping windows, none longer than the sentences of training.
_WINDOW, _MARGIN = 192, 32
_MAX_PHRASE_TOKENS = 6
_PHRASE_GOES_ON, _PHRASE_ENDS = 1, 2


class Sentence(NamedTuple):
    text: str
    tokens: list[Token]
    pieces: list[tuple[int, ...]]
    case_guessed: bool
    error: str | None = None

    @property
    def size(self) -> int:
        return sum(map(len, self.pieces)) + 2 + self.case_guessed


class Featurizer:
    def __init__(self, resources: Resources) -> None:
        self.resources = resources
        self.subwords = Subwords(resources.tokenizer)
        vocabulary = resources.vocabulary
        self._labels, self._roles, self._bundles = (
            {name: index for index, name in enumerate(names)}
            for names in (vocabulary.labels, vocabulary.roles, vocabulary.bundles)
        )
        self._licensed = lru_cache(100_000)(self._look_up)
        self._begins_phrase = lru_cache(100_000)(self._may_go_on)
        self._keys = sorted(chain(resources.lexicon.entries, resources.lexicon.irregulars))

    def __reduce__(self) -> tuple[type, tuple[Resources]]:
        return type(self), (self.resources,)

    def sentence(self, text: str, use_cases: bool = True) -> Sentence:
        """A sentence that is too long comes back with an error, and without tokens."""
        try:
            tokens = tokenize(text)
        except TooLongError as error:
            return Sentence(text, [], [], False, str(error))
        cases = self.resources.cases if use_cases else {}
        return Sentence(text, tokens, *self.subwords.encode_tokens(tokens, cases))

    def source(self, sentences: Sequence[Sentence]) -> Source:
        counts = [len(sentence.tokens) for sentence in sentences]
        shape = len(sentences), max(counts) + 2
        width = min(max(sentence.size for sentence in sentences), _WINDOW + 3)
        first, last, phrases, name_starts = (np.zeros(shape, np.int64) for _ in range(4))
        licensed = np.zeros((*shape, len(self._labels)), bool)
        windows: list[list[int]] = []
        for row, sentence in enumerate(sentences):
            places = np.array(_add_windows(sentence, windows, width))
            bounds = np.array([0, *accumulate([1, *map(len, sentence.pieces), 1])])
            first[row, : counts[row] + 2] = places[bounds[:-1]]
            last[row, : counts[row] + 2] = places[bounds[1:] - 1]
            self._mark_hints(sentence.tokens, licensed[row, 1:], phrases[row, 1:])
            for position, token in enumerate(sentence.tokens, 1):
                if token.is_address:  # It is a whole name, and never part of a longer one.
                    name_starts[row, position:] = position + 1
                    name_starts[row, position] = position
        arrays = np.array(windows), first, last, np.array(counts), licensed, phrases, name_starts
        return Source(*map(torch.from_numpy, arrays))

    def target(
        self,
        sentences: Sequence[Sentence],
        targets: Sequence[Sequence[Step]],
        counted: Sequence[bool] = (),
    ) -> Target:
        """What training never saw, and so the network cannot write, is left out."""
        graphs = []
        for sentence, steps in zip(sentences, targets, strict=True):
            for step in steps:
                step.label = step.label if step.label in self._labels else ""
            graphs.append(repair_steps(steps, len(sentence.tokens)))
        counts = [len(steps) for steps in graphs]
        nodes = np.zeros((4, len(graphs), max(counts) + 1), np.int64)
        edges = np.zeros((len(graphs), max(len(self._roles), 1), max(counts) + 1), np.int64)
        tops = np.full(len(graphs), IGNORED)
        for row, steps in enumerate(graphs):
            nodes[:, row, 1 : len(steps) + 1] = (
                [step.end for step in steps],
                [self._labels[step.label] for step in steps],
                [step.start for step in steps],
                [self._bundles.get(step.bundle, IGNORED) for step in steps],
            )
            for number, step in enumerate(steps, 1):
                for role, target in step.edges.items():
                    if role in self._roles and target != number:
                        edges[row, self._roles[role], number] = target
                if step.is_top:
                    tops[row] = number
        tensors = Target(*map(torch.from_numpy, (*nodes, edges, tops, np.array(counts))))
        return self._add_values(tensors, sentences, graphs, counted)

    def _add_values(
        self,
        target: Target,
        sentences: Sequence[Sentence],
        graphs: list[list[Step]],
        counted: Sequence[bool],
    ) -> Target:
        """An EDS has none: its lexicon restores lemmas and constants without the network."""
        return target

    def _lexicon_labels(self, words: str, is_phrase: bool) -> set[str]:
        return self.resources.lexicon.labels(words, is_phrase)

    def _may_go_on(self, words: str) -> bool:
        key = lookup_key(words)
        place = bisect_right(self._keys, key)
        return bool(key) and place < len(self._keys) and self._keys[place].startswith(key)

    def _mark_hints(self, tokens: list[Token], licensed: np.ndarray, phrases: np.ndarray) -> None:
        found = [self._licensed(token.form.lower()) for token in tokens]
        for begin, token in enumerate(tokens):
            words = token.form
            for end in range(begin + 1, min(begin + _MAX_PHRASE_TOKENS, len(tokens))):
                if not self._begins_phrase(words):
                    break
                words += " " * tokens[end].spaced + tokens[end].form
                if labels := self._licensed(words.lower(), True):
                    found[end] = found[end] + labels
                    phrases[begin:end] |= _PHRASE_GOES_ON
                    phrases[end] |= _PHRASE_ENDS
        width = licensed.shape[1]
        licensed.put([row * width + x for row, labels in enumerate(found) for x in labels], True)

    def _look_up(self, words: str, is_phrase: bool = False) -> list[int]:
        # Keys ignore stops and dashes, so a word and the stop after it would pass for a phrase.
        if is_phrase and words[-1] in "+-.":
            return []
        labels = self._lexicon_labels(words, is_phrase)
        return [self._labels[label] for label in labels if label in self._labels]


def _add_windows(sentence: Sentence, windows: list[list[int]], width: int) -> list[int]:
    """Add the sentence's windows, and return where in them each subword is best seen.

    The places begin with that of BOS, and end with that of EOS. A second EOS marks guessed case.
    """
    pieces = list(chain.from_iterable(sentence.pieces))
    ending = [EOS] * (1 + sentence.case_guessed)
    places = [len(windows) * width]
    while True:
        done = len(places) - 1
        begin = max(min(done - _MARGIN, len(pieces) - _WINDOW), 0)
        end = min(begin + _WINDOW, len(pieces))
        offset = len(windows) * width + 1 - begin
        window = [BOS, *pieces[begin:end], *ending]
        windows.append(window + [PAD] * (width - len(window)))
        if end == len(pieces):
            return [*places, *range(offset + done, offset + end + 1)]
        places += range(offset + done, offset + end - _MARGIN)
