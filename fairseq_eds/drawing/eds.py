"""An EDS as a row of nodes over their words, with the edges above.

       ┌────────ARG1────────┐
       │  ┌─ARG2─┐          │
     compound  _oat_n_1  _cake_n_1
        │      ────────  ─────────
        │        oat       cakes
        └────────────────────────┘

A node of one word stands on that word. One of several stands before the first, and its line runs
on beneath them all.
"""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fairseq_eds.drawing.canvas import CELL, FAINT, LINE, Canvas, add, text_width
from fairseq_eds.drawing.differences import MarkedEdge, MarkedNode, overlay
from fairseq_eds.drawing.marks import part
from fairseq_eds.graph import Graph, Span

_GAP, _PORT, _NODE_HEIGHT, _BRACKET_STEP = 8, 12, 24, 7
_NODE_FILL = "#eef2f7"
_LONGEST_WORD = 40


class _Word(NamedTuple):
    span: Span
    text: str


def picture(graph: Graph, gold: Graph | None) -> Canvas:
    nodes, edges = overlay(graph, gold)
    words = _words(graph.text or (gold and gold.text) or None, nodes)
    ports = _ports(edges)
    widths = [
        max(text_width(node.label) + CELL, _PORT * (len(ports[place]) + 1))
        for place, node in enumerate(nodes)
    ]
    row, lefts = _row(nodes, widths, words)
    picture = _arcs(edges, ports, lefts, widths)
    picture.stack(row, 0)
    return picture


def _words(text: str | None, nodes: list[MarkedNode]) -> list[_Word]:
    """Cut the text at spaces and at the ends of spans. Without it, show the offsets."""
    spans = [node.span for node, _, _ in nodes if node.span]
    cuts = {end for span in spans for end in span}
    if text is None:
        starts, ends = ({span[side] for span in spans} for side in (0, 1))
        pieces = [(a, b) for a, b in pairwise(sorted(cuts)) if a in starts or b in ends]
        return [_Word(span, "{}:{}".format(*span)) for span in pieces]
    cuts |= {end for match in re.finditer(r"\S+", text) for end in match.span()}
    pieces = list(pairwise(sorted(cut for cut in cuts if 0 <= cut <= len(text))))
    return [_Word((a, b), _shortened(text[a:b])) for a, b in pieces if text[a:b].strip()]


def _shortened(word: str) -> str:
    return word if len(word) <= _LONGEST_WORD else word[: _LONGEST_WORD - 1] + "…"


def _row(
    nodes: list[MarkedNode], widths: list[int], words: list[_Word]
) -> tuple[Canvas, list[int]]:
    """Return the nodes with their words, and where each node begins."""
    starts, ends = (np.array([word.span[side] for word in words]) for side in (0, 1))
    # For each word, the nodes before it and those on it. Nodes without words come last.
    before, upon, lasts = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list), {}
    for place, (node, _, _) in enumerate(nodes):
        start, end = node.span or (0, 0)
        first, last = int(starts.searchsorted(start)), int(ends.searchsorted(end, "right")) - 1
        (upon if first == last else before)[first if first <= last else len(words)].append(place)
        if first < last:
            lasts[place] = last
    canvas, lefts, rights, x = Canvas(), [0] * len(nodes), [], 0
    baseline = _NODE_HEIGHT + _GAP

    def set_out(places: list[int], x: int) -> int:
        for place in places:
            lefts[place], x = x, x + widths[place] + _GAP
        return x

    for number, word in enumerate(words):
        x = set_out(sorted(before[number], key=lambda place: -lasts[place]), x)
        covered = sum(widths[place] + _GAP for place in upon[number]) - _GAP
        width = max(covered, text_width(word.text))
        set_out(upon[number], x + (width - covered) // 2)
        if upon[number]:
            add(canvas.root, "path", d=f"M{x} {baseline - 3}h{width}", stroke=FAINT)
        group = add(canvas.root, "g", class_="word", data_spans="{}:{}".format(*word.span))
        canvas.box(x, baseline, width, LINE, group)
        canvas.text(
            x + (width - text_width(word.text)) // 2, baseline, word.text, group, font_weight="bold"
        )
        rights.append(x + width)
        x += width + _GAP
    set_out(before[len(words)], x)

    reaches = [(lefts[place] + widths[place] // 2, rights[last]) for place, last in lasts.items()]
    brackets = dict(zip(lasts, zip(reaches, _levels(reaches), strict=True), strict=True))
    for place, (node, label, mark) in enumerate(nodes):
        features = ", ".join(f"{key} {value}" for key, value in node.properties.items())
        details = label + f" {{{features}}}" * bool(features)
        group = part(canvas, mark, details, [node.span] if node.span else [], node.confidence)
        if place in brackets:
            (left, right), level = brackets[place]
            bottom = baseline + LINE + _BRACKET_STEP * (level + 1)
            path = f"M{left} {_NODE_HEIGHT}V{bottom}H{right}v-5"
            add(group, "path", None, d=path, fill="none", opacity=0.6, **mark.stroke())
            canvas.reach(right, bottom)
        canvas.box(
            lefts[place], 0, widths[place], _NODE_HEIGHT, group, fill=_NODE_FILL, **mark.stroke()
        )
        canvas.text(lefts[place] + (widths[place] - text_width(label)) // 2, 2, label, group)
    return canvas, lefts


def _ports(edges: list[MarkedEdge]) -> defaultdict[int, list[tuple[int, int | None]]]:
    """Return for each node the ends of edges that meet it, with the node at the other end."""
    ports = defaultdict(list)
    for number, (source, target, _, _) in enumerate(edges):
        ports[target].append((2 * number + 1, source))
        if source is not None:
            ports[source].append((2 * number, target))
    return ports


def _arcs(
    edges: list[MarkedEdge],
    ports: dict[int, list[tuple[int, int | None]]],
    lefts: list[int],
    widths: list[int],
) -> Canvas:
    xs = {}
    for node, ends in ports.items():
        # In this order, edges that nest do not cross.
        offsets = {end: 0 if other is None else lefts[other] - lefts[node] for end, other in ends}
        for rank, end in enumerate(
            sorted(offsets, key=lambda end: offsets[end] and 1 / offsets[end]), 1
        ):
            xs[end] = lefts[node] + widths[node] * rank // (len(ends) + 1)
    places, reaches = [], []
    for number, edge in enumerate(edges):
        head = xs[2 * number + 1]
        tail, width = xs.get(2 * number, head), text_width(edge.label) + 4
        left = max((head + tail - width) // 2, 0)
        places.append((tail, head, left, width))
        reaches.append((min(tail, head, left), max(tail, head, left + width)))
    levels = _levels(reaches)
    canvas, labels = Canvas(), Canvas()
    floor = LINE * (max(levels, default=-1) + 1) + _GAP
    for edge, (tail, head, left, width), level in zip(edges, places, levels, strict=True):
        y = floor - _GAP - LINE * (level + 1)
        foot = y + LINE // 2 if edge.source is None else floor
        path = f"M{tail} {foot}V{y + LINE // 2}H{head}V{floor}"
        add(canvas.root, "path", None, d=path, fill="none", **edge.mark.stroke())
        add(canvas.root, "path", d=f"M{head} {floor}l-3.5 -7h7z", fill=edge.mark.colour)
        group = add(labels.root, "g", class_=f"edge {edge.mark.name}", fill=edge.mark.colour)
        labels.box(left, y + 3, width, LINE - 6, group)
        labels.text(left + 2, y, edge.label, group)
    canvas.place(labels, 0, 0)
    canvas.reach(0, floor if edges else 0)
    return canvas


def _levels(reaches: list[tuple[int, int]]) -> list[int]:
    """Stack intervals, the short ones first, so that none touches another on its level."""
    cuts = np.unique(reaches)
    heights, levels = np.zeros(len(cuts), int), [0] * len(reaches)
    for place in sorted(range(len(reaches)), key=lambda p: reaches[p][1] - reaches[p][0]):
        left, right = cuts.searchsorted(reaches[place])
        levels[place] = int(heights[left : right + 1].max())
        heights[left : right + 1] = levels[place] + 1
    return levels
