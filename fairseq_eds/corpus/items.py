"""The sentences of some files, each with its place."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from fairseq_eds.files import display_name, read_lines
lazy from fairseq_eds.text.sentences import split_sentences


class Item(NamedTuple):
    """*line* counts within the file that has this *name*, and *number* through all files."""

    name: str
    line: int
    number: int
    offset: int | None
    text: str


def read_items(paths: Iterable[str], encoding: str, split: bool) -> Iterator[Item]:
    """With *split*, the files hold running text."""
    lines_before = 0
    for path in paths:
        counter = count()
        lines = (line for line, _ in zip(read_lines(path, encoding), counter, strict=False))
        whole = ((line, None, text) for line, text in enumerate(lines, 1))
        for line, offset, text in split_sentences(lines) if split else whole:
            yield Item(display_name(path), line, lines_before + line, offset, text)
        lines_before += next(counter)
