"""SVG shapes, with the room that they take. ElementTree keeps all text as text."""

import re
import unicodedata
from xml.etree.ElementTree import Element, SubElement, tostring

CELL, LINE = 8, 20
INK, FAINT, PAPER = "#1c2430", "#5d6878", "#ffffff"

_MARGIN = 8
_FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
_NOT_IN_XML = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def text_width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    marks = sum(unicodedata.category(character) in ("Mn", "Me", "Cf") for character in text)
    return CELL * max(len(text) + wide - marks, 1)


def add(parent: Element, tag: str, content: str | None = None, **attributes: object) -> Element:
    """An attribute that is None is left out, and ``_`` in a name stands for ``-``."""
    named = {k.strip("_").replace("_", "-"): str(v) for k, v in attributes.items() if v is not None}
    element = SubElement(parent, tag, named)
    element.text = content
    return element


class Canvas:
    def __init__(self) -> None:
        self.root = Element("g")
        self.width = self.height = 0

    def reach(self, x: int, y: int) -> None:
        self.width, self.height = max(self.width, x), max(self.height, y)

    def text(
        self, x: int, y: int, text: str, parent: Element | None = None, **attributes: object
    ) -> None:
        """*y* is the top of the line. Whatever the font, the text is fitted to its width."""
        text = re.sub(r"\s", " ", text)
        width = text_width(text)
        fitted = {"textLength": width, "lengthAdjust": "spacingAndGlyphs"} | attributes
        add(self.root if parent is None else parent, "text", text, x=x, y=y + 14, **fitted)
        self.reach(x + width, y + LINE)

    def box(
        self,
        x: int,
        y: int,
        width: int,
        height: int,
        parent: Element | None = None,
        **style: object,
    ) -> None:
        place = {"x": x, "y": y, "width": width, "height": height, "rx": 3, "fill": PAPER}
        add(self.root if parent is None else parent, "rect", None, **place | style)
        self.reach(x + width, y + height)

    def place(self, other: Canvas, x: int, y: int) -> None:
        other.root.set("transform", f"translate({x} {y})")
        self.root.append(other.root)
        self.reach(x + other.width, y + other.height)

    def stack(self, other: Canvas, gap: int) -> None:
        self.place(other, 0, self.height + gap * bool(self.height))

    def document(self, name: str) -> str:
        width, height = self.width + 2 * _MARGIN, self.height + 2 * _MARGIN
        svg = add(
            Element("document"),
            "svg",
            xmlns="http://www.w3.org/2000/svg",
            width=width,
            height=height,
            viewBox=f"{-_MARGIN} {-_MARGIN} {width} {height}",
            role="group",
            aria_label=name,
            font_family=_FONTS,
            font_size=13,
            fill=INK,
        )
        add(svg, "rect", x=-_MARGIN, y=-_MARGIN, width=width, height=height, fill=PAPER)
        svg.append(self.root)
        return _NOT_IN_XML.sub("\ufffd", re.sub("[\x0b\x0c]", " ", tostring(svg, "unicode")))
