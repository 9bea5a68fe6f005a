"""Cut a stream of lines into the texts of single graphs."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MAX_RECORD_CHARACTERS = 10_000_000
STRING = r'"(?:[^"\\]|\\.)*+"?'


class Record(NamedTuple):
    """One graph's source, with what its file says about it elsewhere."""

    line: int
    source: str
    id: str | None = None
    text: str | None = None


def bracketed(lines: Iterable[str], brackets: str, opaque: str) -> Iterator[Record]:
    """Yield each outermost pair of *brackets*, with whatever stands before it.

    Brackets do not count inside a match of *opaque*. Unfinished text is yielded too, so that
    its decoder can say what is wrong.

    >>> [record.source for record in bracketed(['a (b "(")', '(c', ')'], "()", STRING)]
    ['a (b "(")', '(c\\n)']
    """
    scanner = re.compile(f"{opaque}|[{re.escape(brackets)}]")
    parts: list[str] = []
    first = depth = size = 0
    for number, line in enumerate(lines, 1):
        begin = 0
        for match in scanner.finditer(line):
            if match[0] == brackets[0]:
                depth += 1
            elif match[0] == brackets[1] and (depth := depth - 1) <= 0:
                source = "\n".join([*parts, line[begin : match.end()]])
                yield Record(first if parts else number, source)
                parts, begin, depth, size = [], match.end(), 0, 0
        if parts or line[begin:].strip():
            first = first if parts else number
            parts.append(line[begin:])
            size += len(parts[-1])
            if size > MAX_RECORD_CHARACTERS:
                break
    if parts:
        yield Record(first, "\n".join(parts))
