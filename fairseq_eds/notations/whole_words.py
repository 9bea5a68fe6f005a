"""A dictionary of whole symbols, for networks that copy what it lacks."""

from collections import Counter
from collections.abc import Sequence

from fairseq_eds.text.subwords import BOS, EOS, SPECIALS, UNK

# A target symbol that is seen less often, and always in its source too, is left to copying.
_WRITTEN_COUNT = 3


class WordCodec:
    """An unknown word's id is past the dictionary, by the place where its source first has it."""

    def __init__(self, words: Sequence[str]) -> None:
        self.pieces = [""] * SPECIALS + list(words)
        self.ids = {word: index for index, word in enumerate(words, SPECIALS)}

    def source(self, source: str) -> list[int]:
        return [BOS, *self.target(source, source), EOS]

    def target(self, line: str, source: str = "") -> list[int]:
        places = reversed(list(enumerate(source.split(), len(self.pieces))))
        unknown = {word: index for index, word in places}
        return [self.ids.get(symbol) or unknown.get(symbol, UNK) for symbol in line.split()]

    def line(self, ids: Sequence[int], source: str = "") -> str:
        size, words = len(self.pieces), source.split()
        return " ".join(
            self.pieces[i] if i < size else words[i - size] for i in ids if i >= SPECIALS
        )


def copied_words(sources: Sequence[str], lines: Sequence[str]) -> set[str]:
    counts = Counter(symbol for line in lines for symbol in set(line.split()))
    rare = {symbol for symbol, count in counts.items() if count < _WRITTEN_COUNT}
    for source, line in zip(sources, lines, strict=True):
        rare -= set(line.split()) - set(source.split())
    return rare
