"""How a part stands to the gold graph. A sign and a kind of line say it, as well as a colour."""

from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fairseq_eds.drawing.canvas import CELL, INK, LINE, Canvas, add, text_width
from fairseq_eds.graph import Span


class Mark(NamedTuple):
    name: str
    sign: str
    colour: str
    dashes: str | None

    def label(self, text: str, gold: str | None = None) -> str:
        return f"{self.sign} {text}".lstrip() + (f" (gold: {gold})" if gold else "")

    def stroke(self) -> dict[str, object]:
        return {"stroke": self.colour, "stroke_dasharray": self.dashes}


PLAIN = Mark("right", "", INK, None)
MISSING = Mark("missing", "−", "#0b5cad", "2 3")
EXTRA = Mark("extra", "+", "#b3261e", "7 3")
WRONG = Mark("wrong", "≠", "#8a5300", "9 2 2 2")


def part(
    canvas: Canvas, mark: Mark, details: str, spans: Iterable[Span], confidence: float | None
) -> Element:
    """Return the group for a node or a clause, with what a page needs to light its words."""
    percent = None if confidence is None else f"{confidence:.0%}"
    group = add(
        canvas.root,
        "g",
        class_=f"node {mark.name}",
        fill=mark.colour,
        data_spans=" ".join(f"{start}:{end}" for start, end in spans),
    )
    add(group, "title", details + (f"; confidence {percent}" if percent else ""))
    return group


def legend() -> Canvas:
    canvas, x = Canvas(), 0
    for mark in (MISSING, EXTRA, WRONG):
        width = text_width(label := mark.label(mark.name)) + 2 * CELL
        canvas.box(x, 0, width, LINE, None, **mark.stroke())
        canvas.text(x + CELL, 0, label, fill=mark.colour)
        x += width + 2 * CELL
    return canvas
