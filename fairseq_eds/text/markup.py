"""Remove the wiki markup of the WeScience profiles, such as ``⌊>a link>⌋``, and move the spans."""

import re
from dataclasses import replace
from itertools import accumulate

from fairseq_eds.graph import Graph, Span

_KINDS = '[>/#=λ∗×•⇥◊δ:,^π"τ<↓]'
_MARK = re.compile(f"⌊(?P<opens>{_KINDS})|(?P<closes>{_KINDS})⌋|¦")


def strip_markup(graph: Graph) -> Graph:
    """Return *graph* as it would be for the text that a reader sees.

    >>> from fairseq_eds.graph import Node
    >>> plain = strip_markup(Graph([Node("_rain_n_1", (0, 8))], text="⌊=Rain¦2=⌋"))
    >>> plain.text, plain.nodes[0].span
    ('Rain', (0, 4))
    """
    if graph.text is None or not re.search("[⌊⌋]", graph.text):
        return graph
    kept, element_ends = _scan(graph.text)
    text = "".join(character for character, keep in zip(graph.text, kept, strict=True) if keep)
    moved = [0, *accumulate(kept)]

    def move(span: Span | None) -> Span | None:
        if span is None or not 0 <= span[0] <= span[1] <= len(kept):
            return None
        # The grammar takes a formula or a template for one word, anchored at its opening mark.
        start, end = moved[span[0]], moved[element_ends.get(span[1], span[1])]
        words = text[start:end]
        start += len(words) - len(words.lstrip())
        return start, start + len(words.strip())

    nodes = [
        replace(
            node,
            label=_MARK.sub("", node.label),
            constant=node.constant and _MARK.sub("", node.constant),
            span=move(node.span),
        )
        for node in graph.nodes
    ]
    return replace(graph, nodes=nodes, text=text)


def _scan(text: str) -> tuple[list[bool], dict[int, int]]:
    """Return which characters stay, and the end of each element by where its ``⌊`` ends."""
    kept = [True] * len(text)
    element_ends = {}
    open_elements: list[tuple[str, int, list[int]]] = []
    for mark in _MARK.finditer(text):
        begin = mark.start()
        if mark["opens"]:
            open_elements.append((mark["opens"], begin, []))
        elif not mark["closes"]:
            if open_elements:
                open_elements[-1][2].append(begin)
            continue
        elif open_elements and open_elements[-1][0] == mark["closes"]:
            _, opening, bars = open_elements.pop()
            element_ends[opening + 1] = mark.end()
            begin = min(bars, default=begin)  # What follows a bar is not shown.
        kept[begin : mark.end()] = [False] * (mark.end() - begin)
    return kept, element_ends
