"""The clauses of the Parallel Meaning Bank, releases 2.2.0 to 4.0.0, with their alignments.

A release gives the sentence only in tokens, so the reader puts it together from the alignments.

>>> graph = decode('''%%% ø Kim .
... b1 REF x1 % Kim [0...3]
... b1 Name x1 "kim" % Kim [0...3]
... % . [3...4]''')
>>> print(encode(graph))
%%% Kim.
b1 REF x1         % Kim [0...3]
b1 Name x1 "kim"  % Kim [0...3]
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from fairseq_eds.drs.clauses import Clause, to_clauses, to_graph
from fairseq_eds.formats.records import MAX_RECORD_CHARACTERS, Record
from fairseq_eds.graph import Graph, Span
from fairseq_eds.text.escapes import LINE, LINE_BREAKS, Escapes

HEADER, JOINER, FOOTER = "", "\n", ""
# Stands for a line break where a DRS must be one line.
SEPARATOR = " ||| "

_EMPTY = "% ::empty"
_NOTES = Escapes(rf"[{LINE_BREAKS}|]|\s$")
_NOTE = re.compile(r"% ::(id|offset|error) (.*)")
_DOCUMENT = re.compile(r"%%% .*--input \S*(p[0-9]{2}/d[0-9]{4})/")
_ALIGNMENT = re.compile(r"(?<!\S)(?:(\S+) )?\[([0-9]{1,6})\.\.\.([0-9]{1,6})\]")
_COMMENT = re.compile(r"%(?<!\S%)")
_BREAKS_WORD = re.compile(rf"[\s{LINE_BREAKS}]|\[(?=[0-9]+\.\.\.)")
_MAX_GAP = 100


def split(lines: Iterable[str]) -> Iterator[Record]:
    """Comments alone are no DRS, unless one of them says that it is an empty one."""
    block: list[str] = []
    number = size = 0
    for number, line in enumerate(chain(lines, [""]), 1):
        if line.strip() and size <= MAX_RECORD_CHARACTERS:
            block.append(line)
            size += len(line)
            continue
        if any(row.lstrip()[0] != "%" or row.strip() == _EMPTY for row in block):
            yield Record(number - len(block), "\n".join(block))
        if size > MAX_RECORD_CHARACTERS:
            return
        block, size = [], 0


def decode(source: str) -> Graph:
    clauses, heading = [], None
    notes: dict[str, str] = {}
    words: dict[Span, str] = {}
    for line in source.split("\n"):
        if "%" not in line:
            clauses += [Clause.of(line)] if line.strip() else []
        elif line.startswith("%%%"):
            heading = LINE.undo(line[4:])
            notes |= {"id": document[1]} if (document := _DOCUMENT.match(line)) else {}
        elif "% ::" in line and (note := _NOTE.fullmatch(line.strip())):
            notes[note[1]] = _NOTES.undo(note[2])
        else:
            end = comment.start() if (comment := _COMMENT.search(line)) else len(line)
            words |= (found := _alignments(line[end + 1 :]))
            if fields := line[:end].strip():
                clauses.append(Clause.of(fields, found))
    graph = to_graph(clauses, _sentence(heading, {s: w for s, w in words.items() if w}))
    graph.id, graph.error, offset = map(notes.get, ("id", "error", "offset"))
    graph.offset = int(offset) if offset and re.fullmatch("[0-9]{1,15}", offset) else None
    return graph


def encode(graph: Graph, one_line: bool = False) -> str:
    text = None if one_line else graph.text
    notes = {"id": graph.id, "offset": graph.offset, "error": graph.error}
    lines = [f"% ::{key} {_NOTES.apply(str(v))}" for key, v in notes.items() if v is not None]
    lines += [] if text is None else [f"%%% {LINE.apply(text)}"]
    clauses = to_clauses(graph)
    width = 0 if one_line else max((len(str(clause)) + 1 for clause in clauses), default=0)
    for clause in clauses:
        aligned = [f"{_word((text or '')[a:b])} [{a}...{b}]".lstrip() for a, b in clause.spans]
        lines.append(f"{clause!s:{width}} % {' '.join(aligned)}" if aligned else str(clause))
    return (SEPARATOR if one_line else "\n").join(lines + [_EMPTY] * (not clauses))


def _word(words: str) -> str:
    return words if words.isalnum() else _BREAKS_WORD.sub("~", words)


@lru_cache(8)  # A word's clauses follow each other.
def _alignments(comment: str) -> dict[Span, str]:
    return {(int(start), int(end)): word for word, start, end in _ALIGNMENT.findall(comment)}


def _sentence(heading: str | None, words: dict[Span, str]) -> str | None:
    if all(_word((heading or "")[start:end]) == word for (start, end), word in words.items()):
        return heading
    text = ""
    for (start, end), word in sorted(words.items()):
        if start > len(text) + _MAX_GAP or end > start + len(word) + _MAX_GAP:
            return None
        # Only the piece that no earlier word has covered is new.
        spelled = word.replace("~", " ").ljust(end - start)[: max(end - start, 0)]
        text = text.ljust(start) + spelled[max(len(text) - start, 0) :]
    return text
