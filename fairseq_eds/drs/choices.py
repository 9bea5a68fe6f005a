"""The values that a node may have, each with features for the network to weigh in context.

A concept's choices are the senses that WordNet has for the words. WordNet's files keep related
synsets together, so a stretch of them serves as a class, such as animals or verbs of motion.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fairseq_eds.drs import wordnet
from fairseq_eds.drs.constants import constants
from fairseq_eds.drs.labels import CONCEPT_LABELS
from fairseq_eds.drs.lemmas import lemmas
from fairseq_eds.text.tokens import Token, spelling

# How often a label on some lower-case words had each value.
ValueCounts = dict[str, dict[str, dict[str, int]]]

# Feature 0 is none. A choice's first feature is its very own, and the others are shared.
FEATURES, SHARED_ROWS, TABLE_ROWS = 8, 16_384, 32_768

_PARTICLE_REACH = 5
_CLASS_SIZES = {"n": (2000, 200), "v": (400, 50), "a": (3000, 600), "r": (4000, 1000)}
# A value that training has less often gets no vector of its own.
_OWN_VECTOR_COUNT = 2


class Place(NamedTuple):
    """A node's words in lower case, and those after them."""

    words: str
    following: list[str]

    @classmethod
    def of(cls, tokens: Sequence[Token], start: int, end: int) -> Place:
        following = [token.form.lower() for token in tokens[end : end + _PARTICLE_REACH]]
        return cls(spelling(tokens[start - 1 : end]).lower(), following)


def count_values(observations: Iterable[tuple[str, str, str]]) -> ValueCounts:
    counts: ValueCounts = {}
    for (label, words, value), count in sorted(Counter(observations).items()):
        counts.setdefault(label, {}).setdefault(words, {})[value] = count
    return counts


class Choices:
    def __init__(self, counts: ValueCounts) -> None:
        self._counts = counts
        self._totals: Counter[tuple[str, str]] = Counter()
        for label, by_words in counts.items():
            for values in by_words.values():
                self._totals.update({(label, value): n for value, n in values.items()})

    def __call__(self, label: str, place: Place, own: str | None = None) -> dict[str, list[int]]:
        """Map each value to its features. The counts leave out a training node's *own* value.

        Otherwise they would always have the answer in training, and be trusted too much.
        """
        pos = CONCEPT_LABELS.get(label)
        seen = +Counter({v: n - (v == own) for v, n in self._seen(label, place.words).items()})
        ways = _senses(place, pos) if pos else constants(place.words, label.partition("|")[0])
        ways |= {value: "seen" for value in seen if value not in ways}
        totals = {value: max(self._totals[label, value] - (value == own), 0) for value in ways}
        choices = {}
        for value, way in ways.items():
            names = [
                f"way {way} {' ' in place.words}",
                f"here {_rough_share(seen[value], seen.total())}",
                f"anywhere {_rough_share(totals[value], sum(totals.values()))}",
                *(_sense_features(value, pos) if pos else ()),
            ]
            rows = [_row(f"{label} {name}", 1, SHARED_ROWS) for name in names]
            is_frequent = totals[value] >= _OWN_VECTOR_COUNT
            own_row = _row(f"{label} {value}", SHARED_ROWS, TABLE_ROWS) if is_frequent else 0
            choices[value] = [own_row, *rows, *[0] * (FEATURES - 1 - len(rows))]
        return choices

    def _seen(self, label: str, words: str) -> dict[str, int]:
        return self._counts.get(label, {}).get(words, {})


def _senses(place: Place, pos: str) -> dict[str, str]:
    return {
        f"{lemma}.{pos}.{number:02}": way
        for lemma, way in lemmas(place.words, pos, place.following).items()
        for number in range(1, max(len(wordnet.senses(lemma, pos)), 1) + 1)
    }


def _sense_features(concept: str, pos: str) -> list[str]:
    lemma, _, digits = concept.rsplit(".", 2)
    senses, number = wordnet.senses(lemma, pos), int(digits)
    if not 1 <= number <= len(senses):
        return ["not in WordNet"]
    synset, count = senses[number - 1]
    return [
        f"rank {min(number, 10)}",
        f"tagged {_rough_share(count, sum(sense.tagged for sense in senses))}",
        *(f"class {size} {synset // size}" for size in _CLASS_SIZES[pos]),
    ]


def _rough_share(part: int, whole: int) -> tuple[int, int]:
    return min(round(math.log2(whole + 1)), 4), math.ceil(4 * part / max(whole, 1))


def _row(name: str, low: int, high: int) -> int:
    return low + zlib.crc32(name.encode()) % (high - low)
