"""EDM by the length of the sentence, with a line for each system."""

import math

from fairseq_eds.drawing.canvas import CELL, FAINT, LINE, Canvas, add, text_width
from fairseq_eds.metrics.comparison import Comparison

_COLOURS = ("#0b5cad", "#b3261e", "#1b6e3c", "#8a5300", "#6b3fa0", "#1c2430")
_DASHES = (None, "7 3", "2 3", "9 2 2 2", "14 4")
_LEFT, _STEP, _HEIGHT, _TICKS = 40, 76, 240, 5


def plot_by_length(comparison: Comparison) -> str:
    canvas, groups = Canvas(), list(comparison.graphs_by_length)
    lowest = min(score for system in comparison.systems for score in system.edm_by_length.values())
    tick = max(math.ceil(100 * (1 - lowest) / _TICKS), 1)
    right = _LEFT + _STEP * len(groups)
    for number in range(_TICKS + 1):
        y = LINE // 2 + _HEIGHT * number // _TICKS
        add(canvas.root, "path", d=f"M{_LEFT} {y}H{right}", stroke="#d5dae1")
        label = str(100 - number * tick)
        canvas.text(_LEFT - CELL - text_width(label), y - LINE // 2, label, fill=FAINT)
    xs = [_LEFT + _STEP * number + _STEP // 2 for number in range(len(groups))]
    for x, group in zip(xs, groups, strict=True):
        canvas.text(x - text_width(group) // 2, _HEIGHT + LINE, group, fill=FAINT)
    canvas.text(_LEFT, _HEIGHT + 2 * LINE, f"length in {comparison.length_unit}", fill=FAINT)
    for number, system in enumerate(comparison.systems):
        colour, y = _COLOURS[number % len(_COLOURS)], LINE * number
        drops = (100 * (1 - score) / (tick * _TICKS) for score in system.edm_by_length.values())
        points = [(x, round(LINE // 2 + _HEIGHT * d, 1)) for x, d in zip(xs, drops, strict=True)]
        path = "M" + "L".join(f"{x} {y}" for x, y in points) + f"M{right + 16} {y + LINE // 2}h40"
        dashes = _DASHES[number % len(_DASHES)]
        add(
            canvas.root,
            "path",
            d=path,
            fill="none",
            stroke=colour,
            stroke_width=2,
            stroke_dasharray=dashes,
        )
        for point in points:
            add(canvas.root, "circle", cx=point[0], cy=point[1], r=3, fill=colour)
        canvas.text(right + 64, y, system.name)
    return canvas.document("EDM by length")
