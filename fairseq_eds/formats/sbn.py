"""Simplified Box Notation, in the three layouts of release 5.1.0.

A document is a line of SBN, or its sentence, a tab and that line, or three lines: an id such as
``p00/d1962``, the sentence and the SBN. We write the shortest that holds what a graph has.
An empty one is a comment, since a blank line could not be told from a gap between documents.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from fairseq_eds.drs.sbn import to_graph, to_line
from fairseq_eds.errors import FormatError
from fairseq_eds.formats.detection import EMPTY_SBN
from fairseq_eds.formats.records import Record
from fairseq_eds.graph import SBN, Graph
from fairseq_eds.text.escapes import LINE

HEADER, JOINER, FOOTER = "", "", ""

_ID = re.compile(r"p[0-9]{2}/d[0-9]{4}")


def split(lines: Iterable[str]) -> Iterator[Record]:
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if _ID.fullmatch(line.strip()):
            text, source, *_ = [*(row for _, row in islice(numbered, 2)), "", ""]
            yield Record(number + 2, source, line.strip(), LINE.undo(text))
        elif line.strip():
            text, tab, source = line.rstrip().rpartition("\t")
            yield Record(number, source, text=LINE.undo(text) if tab else None)


def decode(source: str) -> Graph:
    if not source.strip():
        raise FormatError("an id needs a sentence and a line of SBN after it")
    if source.startswith(EMPTY_SBN):
        return Graph(error=source.removeprefix(EMPTY_SBN).strip() or None, framework=SBN)
    return to_graph(source)


def encode(graph: Graph, one_line: bool = False) -> str:
    line = to_line(graph) or f"{EMPTY_SBN} {graph.error or ''}".strip()
    if one_line or graph.text is None:
        return line
    text = LINE.apply(graph.text)
    return f"{graph.id}\n{text}\n{line}\n" if _ID.fullmatch(graph.id or "") else f"{text}\t{line}"
