"""The word level of Liu, Cohen and Lapata (2019): relative variables, and no quotes.

>>> from fairseq_eds.drs.clauses import Clause, to_graph
>>> encode(to_graph([Clause.of("b1 REF x1"), Clause.of('b1 Name x1 "kim"')])), source("Kim's in.")
('$NEW REF ||| $0 Name @0 kim', "kim 's in .")
"""

from itertools import groupby

from fairseq_eds.graph import DRS
from fairseq_eds.notations.relative import VARIABLE, Row, Syntax
from fairseq_eds.text.escapes import Escapes
from fairseq_eds.text.moses import moses_line

FRAMEWORK, WHOLE_SYMBOLS = DRS, True
SEPARATOR = "|||"

_CONSTANTS = Escapes(r"^[$@](?=NEW$|-?[0-9]+$)|^\|(?=\|\|$)")


def source(text: str) -> str:
    return moses_line(text).lower()


def _write(rows: list[Row]) -> str:
    def bare(field: str) -> str:
        return _CONSTANTS.apply(field[1:-1]) if field[0] == '"' else field

    return f" {SEPARATOR} ".join(" ".join(map(bare, row)) for row in rows)


def _read(line: str) -> list[Row]:
    rows = []
    for is_separator, symbols in groupby(line.split(), SEPARATOR.__eq__):
        if not is_separator:
            row = list(symbols)
            first = 2 if row[0][0] == "$" and VARIABLE.fullmatch(row[0]) else 1
            quoted = [
                x if VARIABLE.fullmatch(x) else f'"{_CONSTANTS.undo(x)}"' for x in row[first:]
            ]
            rows.append(row[:first] + quoted)
    return rows


_SYNTAX = Syntax(_write, _read)
encode, decode, repair = _SYNTAX.encode, _SYNTAX.decode, _SYNTAX.repair
