"""A DRS as boxes: referents at the top, conditions below, and inner boxes where they are named."""

import re
from collections import defaultdict
from itertools import filterfalse

from fairseq_eds.drawing.canvas import CELL, FAINT, INK, LINE, PAPER, Canvas, add, text_width
from fairseq_eds.drawing.marks import EXTRA, MISSING, PLAIN, WRONG, Mark, part
from fairseq_eds.drs import sbn
from fairseq_eds.drs.clauses import REF, Clause, is_constant, to_clauses
from fairseq_eds.drs.signature import NESTING
from fairseq_eds.graph import SBN, Graph
from fairseq_eds.metrics.counter import differences

_SIGNS = {"NOT": "¬", "NEGATION": "¬", "POS": "◇", "POSSIBILITY": "◇", "NEC": "□", "NECESSITY": "□"}
_SIGNS |= {"IMP": "⇒", "DIS": "∨", "DUP": "?", "DRS": ""}
_HOLDERS = (NESTING | sbn.RELATIONS) - {"PRESUPPOSITION"}
# A box that is deeper than this stands by itself.
_MAX_DEPTH = 40
_ROW_WIDTH = 900

_Marked = tuple[Clause, str, Mark]


def picture(graph: Graph, gold: Graph | None) -> Canvas:
    clauses = _clauses(graph)
    marked = [(c, _said(c), PLAIN) for c in clauses] if gold is None else _overlay(clauses, gold)
    boxes: defaultdict[str, list[_Marked]] = defaultdict(list)
    for entry in marked:
        boxes[entry[0].box].append(entry)
    inner = {term for c, _, _ in marked if c.operator in _HOLDERS for term in c.terms[1:]}
    picture, row = _sentence(graph.text or (gold and gold.text) or ""), Canvas()
    for name in sorted(boxes, key=inner.__contains__):
        if name in boxes:
            box = _box(name, boxes, 0)
            if row.width and row.width + box.width > _ROW_WIDTH:
                picture.stack(row, CELL)
                row = Canvas()
            row.place(box, row.width + 2 * CELL * bool(row.width), 0)
    picture.stack(row, CELL)
    return picture


def _clauses(graph: Graph) -> list[Clause]:
    return sbn.to_clauses(graph) if graph.framework == SBN else to_clauses(graph)


def _said(clause: Clause) -> str:
    name, arguments = clause.operator, clause.terms[1:]
    if clause.is_concept:
        name, arguments = name + "." + arguments[0].strip('"'), arguments[1:]
    return " ".join(arguments) if name == REF else f"{name}({', '.join(arguments)})"


def _overlay(clauses: list[Clause], gold: Graph) -> list[_Marked]:
    extra, missing = differences(clauses, _clauses(gold))

    def slot(clause: Clause) -> tuple[str, ...]:
        return tuple(filterfalse(is_constant, clause.terms))

    waiting = defaultdict(list)
    for clause in missing:
        waiting[slot(clause)].append(clause)
    marked = []
    for clause in clauses:
        other = waiting[slot(clause)].pop() if clause in extra and waiting[slot(clause)] else None
        mark = WRONG if other else EXTRA if clause in extra else PLAIN
        marked.append((clause, mark.label(_said(clause), _said(other) if other else None), mark))
    return marked + [(c, MISSING.label(_said(c)), MISSING) for cs in waiting.values() for c in cs]


def _sentence(text: str) -> Canvas:
    canvas, x, y = Canvas(), 0, 0
    for match in re.finditer(r"\S+", text):
        if x and x + text_width(match[0]) > _ROW_WIDTH:
            x, y = 0, y + LINE
        group = add(canvas.root, "g", class_="word", data_spans="{}:{}".format(*match.span()))
        canvas.box(x, y, text_width(match[0]), LINE, group)
        canvas.text(x, y, match[0], group, font_weight="bold")
        x += text_width(match[0]) + CELL
    return canvas


def _box(name: str, boxes: dict[str, list[_Marked]], depth: int) -> Canvas:
    """Draw this box and those within it, and take them out of *boxes*."""
    entries = boxes.pop(name)
    head, body = Canvas(), Canvas()
    head.text(0, 0, name, fill=FAINT)
    for clause, label, mark in entries:
        if clause.operator == REF:
            head.place(_line(clause, label, mark), head.width + CELL, 0)
        else:
            body.stack(_condition(clause, label, mark, boxes, depth), 2)
    canvas, width = Canvas(), max(head.width, body.width) + 2 * CELL
    canvas.box(0, 0, width, head.height + body.height + 2 * CELL, stroke=INK)
    add(canvas.root, "path", d=f"M0 {head.height + 4}h{width}", stroke=INK)
    canvas.place(head, CELL, 2)
    canvas.place(body, CELL, head.height + CELL)
    return canvas


def _condition(
    clause: Clause, label: str, mark: Mark, boxes: dict[str, list[_Marked]], depth: int
) -> Canvas:
    holds = clause.operator in _HOLDERS and depth < _MAX_DEPTH
    inner = [_box(t, boxes, depth + 1) for t in clause.terms[1:] if holds and t in boxes]
    if mark == PLAIN and inner and len(inner) == len(clause.terms) - 1:
        label = _SIGNS.get(clause.operator, clause.operator)
    parts = list(inner)
    if label:
        parts.insert(len(inner) == 2, _line(clause, label, mark))
    row, height = Canvas(), max(part.height for part in parts)
    for piece in parts:
        row.place(piece, row.width + CELL * bool(row.width), (height - piece.height) // 2)
    return row


def _line(clause: Clause, label: str, mark: Mark) -> Canvas:
    canvas = Canvas()
    group = part(canvas, mark, str(clause), clause.spans, clause.confidence)
    outline = {"stroke": PAPER} if mark == PLAIN else mark.stroke()
    canvas.box(0, 0, text_width(label) + 4, LINE, group, **outline)
    canvas.text(2, 0, label, group)
    return canvas
