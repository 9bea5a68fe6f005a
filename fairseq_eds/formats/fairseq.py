"""What fairseq-generate and fairseq-interactive print. Read only.

The ``S-`` line of a sentence has its text, and its first ``D-`` line has the best graph. fairseq
prints sentences batch by batch, so the whole file is read before they are put back in order.
"""

import re
from collections.abc import Iterable, Iterator

from fairseq_eds.errors import FormatError
from fairseq_eds.formats import clauses, eds, sbn
from fairseq_eds.formats.detection import CLAUSE
from fairseq_eds.formats.records import Record
from fairseq_eds.graph import Graph

_LINE = re.compile(r"([SD])-([0-9]{1,15})\t(.*)", re.DOTALL)


def split(lines: Iterable[str]) -> Iterator[Record]:
    sentences: list[tuple[int, Record]] = []
    waiting: dict[int, Record] = {}
    for line_number, line in enumerate(lines, 1):
        if match := _LINE.match(line):
            kind, number, rest = match[1], int(match[2]), match[3]
            if kind == "S":
                waiting[number] = Record(line_number, "", text=rest)
            elif number in waiting:
                graph = rest.partition("\t")[2]
                sentences.append(
                    (number, Record(line_number, graph, text=waiting.pop(number).text))
                )
    sentences += waiting.items()
    return (record for _, record in sorted(sentences, key=lambda sentence: sentence[0]))


def decode(source: str) -> Graph:
    if not source:
        raise FormatError("this sentence has no D- line; the file may be cut short")
    if re.match(r"#\S*\s*\{|\{(?!\S*\.[nvarx]\.)", source):
        return eds.decode(source)
    if re.match(f"% |{CLAUSE}", source):
        return clauses.decode(source.replace(clauses.SEPARATOR, "\n"))
    if re.match(r"%%%|\S+\.[nvarx]\.\d|[A-Z]+ [-+<>]\d", source):
        return sbn.decode(source)
    raise FormatError(f"this D- line holds no graph: {source[:40]!r}")
