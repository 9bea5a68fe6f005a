"""Clauses with relative variables, as Liu, Cohen and Lapata (2019) write them.

``$NEW`` opens a box, and ``$0``, ``$-1`` and so on count back from the latest. ``@0`` is the latest
referent, ``@-1`` the one before and ``@1`` the next. A REF introduces the next, and names none.

>>> rows = to_rows(map(Clause.of, ["b1 NOT b2", "b2 Agent e1 x1", "b1 REF x1", "b2 REF e1"]))
>>> rows
[['$NEW', 'NOT', '$NEW'], ['$0', 'Agent', '@2', '@1'], ['$-1', 'REF'], ['$0', 'REF']]
>>> str(from_rows(rows, Mended())[1])
'b2 Agent x2 x1'
"""

import re
from collections.abc import Callable, Iterable

from fairseq_eds.drs.clauses import REF, Clause, is_constant, to_clauses, to_graph, variable_kinds
from fairseq_eds.drs.signature import BOX, REFERENT
from fairseq_eds.graph import Graph
from fairseq_eds.notations import Mended

NEW = "$NEW"
VARIABLE = re.compile(r"\$NEW|[$@]-?[0-9]{1,6}")

# The fields of a clause. A constant has its quotes.
Row = list[str]


def to_rows(clauses: Iterable[Clause], kinds: dict[str, str] | None = None) -> list[Row]:
    clauses = list(clauses)
    kinds = kinds or variable_kinds(clauses)
    introduced = [clause.terms[-1] for clause in clauses if clause.operator == REF]
    referents = dict.fromkeys(name for name in (*introduced, *kinds) if kinds.get(name) == REFERENT)
    ranks = {name: rank for rank, name in enumerate(referents)}
    boxes: dict[str, int] = {}
    latest = -1
    rows = []
    for clause in clauses:
        fields = []
        for term in clause.terms:
            if is_constant(term):
                fields.append(term)
            elif kinds[term] == BOX:
                fields.append(f"${boxes[term] - len(boxes) + 1}" if term in boxes else NEW)
                boxes.setdefault(term, len(boxes))
            elif clause.operator == REF and len(clause.terms) == 2 and ranks[term] == latest + 1:
                latest += 1
            else:
                fields.append(f"@{ranks[term] - latest}")
        rows.append([*fields[:1], clause.operator, *fields[1:]])
    return rows


def from_rows(rows: Iterable[Row], mended: Mended) -> list[Clause]:
    """A variable before the first becomes the first. What is no clause at all is dropped."""
    counts = {BOX: 0, REFERENT: 0}

    def name(field: str) -> str:
        if not VARIABLE.fullmatch(field):
            return field
        kind = BOX if field[0] == "$" else REFERENT
        counts[BOX] += field == NEW
        wanted = counts[kind] + (0 if field == NEW else int(field[1:]))
        counts[BOX] = max(counts[BOX], 1)
        number = max(min(wanted, counts[BOX]) if kind == BOX else wanted, 1)
        mended["variable out of range"] += number != wanted
        return f"{kind}{number}"

    clauses = []
    for row in rows:
        if row and not (row[0][0] == "$" and VARIABLE.fullmatch(row[0])):
            mended["missing box"] += 1
            row = ["$0" if counts[BOX] else NEW, *row]
        if len(row) < 2 or row[1][0] in '%"$@' or row[1] == "|||":
            mended["dropped clause"] += 1
            continue
        box, operator, *arguments = row
        if operator == REF and not arguments:
            counts[REFERENT] += 1
            arguments = ["@0"]
        clauses.append(Clause(operator, tuple(map(name, [box, *arguments]))))
    return clauses


class Syntax:
    """Derive a notation's three functions from the way in which it writes and reads rows."""

    def __init__(self, write: Callable[[list[Row]], str], read: Callable[[str], list[Row]]) -> None:
        self._write, self._read = write, read

    def encode(self, graph: Graph) -> str:
        return self._write(to_rows(to_clauses(graph)))

    def repair(self, line: str, text: str) -> tuple[str, Mended]:
        """Only the variables are mended here. The rules of a DRS depend on its release."""
        clauses = from_rows(self._read(line), mended := Mended())
        kinds = {t: t[0] for clause in clauses for t in clause.terms if not is_constant(t)}
        return self._write(to_rows(clauses, kinds)) if +mended else line, +mended

    def decode(self, line: str, text: str, lexicon: object = None) -> Graph:
        return to_graph(from_rows(self._read(line), Mended()), text)
