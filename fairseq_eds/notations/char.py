"""The character level of Liu, Cohen and Lapata (2019). ``|||`` ends a word and ``***`` a clause.

Variables, roles, operators and deictic constants stay whole.

>>> from fairseq_eds.drs.clauses import Clause, to_graph
>>> encode(to_graph([Clause.of("b1 REF x1"), Clause.of('b1 ox "n.01" x1')])), source("An ox")
('$NEW ||| REF *** $0 ||| o x ||| " n . 0 1 " ||| @0', 'a n ||| o x')
"""

from itertools import groupby

from fairseq_eds.drs.clauses import SENSE
from fairseq_eds.drs.labels import DEICTIC
from fairseq_eds.graph import DRS
from fairseq_eds.notations import word
from fairseq_eds.notations.relative import VARIABLE, Row, Syntax

FRAMEWORK, WHOLE_SYMBOLS = DRS, True
_WORD_END, _CLAUSE_END = word.SEPARATOR, "***"


def source(text: str) -> str:
    return f" {_WORD_END} ".join(" ".join(token) for token in word.source(text).split())


def _write(rows: list[Row]) -> str:
    def spelled(row: Row) -> str:
        is_concept = len(row) > 2 and SENSE.fullmatch(row[2])
        fields = [
            " ".join(field)
            if (field[0] == '"' and field not in DEICTIC) or (place == 1 and is_concept)
            else field
            for place, field in enumerate(row)
        ]
        return f" {_WORD_END} ".join(fields)

    return f" {_CLAUSE_END} ".join(map(spelled, rows))


def _read(line: str) -> list[Row]:
    rows = []
    for symbols in _between(line.split(), _CLAUSE_END):
        row = ["".join(field) for field in _between(symbols, _WORD_END)]
        first = 2 if row and row[0][0] == "$" and VARIABLE.fullmatch(row[0]) else 1
        # Whatever is no variable must be a constant, even if the model forgot its quotes.
        quoted = [x if VARIABLE.fullmatch(x) or x[0] == '"' else f'"{x}"' for x in row[first:]]
        rows.append(row[:first] + quoted)
    return rows


def _between(symbols: list[str], separator: str) -> list[list[str]]:
    return [
        list(run) for is_separator, run in groupby(symbols, separator.__eq__) if not is_separator
    ]


_SYNTAX = Syntax(_write, _read)
encode, decode, repair = _SYNTAX.encode, _SYNTAX.decode, _SYNTAX.repair
