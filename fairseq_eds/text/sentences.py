"""Cut running text into sentences."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

import sentencex

# A shorter line that ends without a stop is a heading or a list item, unless lower case follows.
_MIN_WRAPPED_LINE = 50
# Lines that never end in a stop are no prose, and must not pile up.
_MAX_PASSAGE_LINES = 200


class Located(NamedTuple):
    """A sentence that begins in the *line*, counted from 1, after *offset* characters."""

    line: int
    offset: int
    text: str


def split_sentences(lines: Iterable[str]) -> Iterator[Located]:
    """Yield each sentence as soon as it is whole. One may go on over a line break.

    >>> [tuple(found) for found in split_sentences(["Dr. Lee left. She", "ran off."])]
    [(1, 0, 'Dr. Lee left.'), (1, 14, 'She\\nran off.')]
    """
    for first, passage in _passages(lines):
        line, line_start, seen = first, 0, 0
        for start, end in _spans(passage):
            line += passage.count("\n", seen, start)
            line_start = max(line_start, passage.rfind("\n", seen, start) + 1)
            seen = start
            yield Located(line, start - line_start, passage[start:end])


def sentences_of(text: str) -> list[tuple[int, str]]:
    """Return each sentence, with where in *text* it begins."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    return [(starts[line - 1] + offset, found) for line, offset, found in split_sentences(lines)]


def _passages(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Join the lines that a sentence runs over. Yield the first one's number, and the text."""
    held: list[str] = []
    first = 1
    for number, line in enumerate(lines, 1):
        if held and not _is_wrapped(held[-1].strip(), line.strip()):
            yield first, "\n".join(held)
            held = []
        first = first if held else number
        held.append(line)
        if not line.strip() or _ends_sentence(line) or len(held) == _MAX_PASSAGE_LINES:
            yield first, "\n".join(held)
            held = []
    yield first, "\n".join(held)


def _is_wrapped(line: str, following: str) -> bool:
    return bool(following) and (len(line) >= _MIN_WRAPPED_LINE or following[0].islower())


def _ends_sentence(line: str) -> bool:
    """Ask the splitter, which knows abbreviations, whether a new sentence could follow."""
    probe = line.rstrip()[-200:] + " Thereupon"
    return probe[_spans(probe)[-1][0] :] == "Thereupon"


def _spans(text: str) -> list[tuple[int, int]]:
    spans = []
    for found in sentencex.get_sentence_boundaries("en", text):
        piece = text[found["start_index"] : found["end_index"]]
        if stripped := piece.strip():
            start = found["end_index"] - len(piece.lstrip())
            spans.append((start, start + len(stripped)))
    return spans
