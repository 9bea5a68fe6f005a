"""A comparison as one HTML page that loads nothing."""

from collections.abc import Mapping, Sequence
from html import escape

from fairseq_eds.drawing import draw
from fairseq_eds.drawing.plot import plot_by_length
from fairseq_eds.metrics.comparison import Comparison, Pair
from fairseq_eds.metrics.tables import Table, footer, tables

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Comparison of parsers</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; margin: 2rem auto; padding: 0 1rem;
  max-width: 72rem; overflow-wrap: anywhere }
.wide { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .2rem .8rem; border-bottom: 1px solid #d5dae1; text-align: right }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
</style>
<h1>Comparison of parsers</h1>"""


def report(comparison: Comparison, systems: Mapping[str, Sequence[Pair]]) -> str:
    scores, tests, lengths, *errors = map(_table, tables(comparison))
    parts = [_HEAD, scores, tests, lengths, _wide(plot_by_length(comparison)), *errors]
    for system in comparison.systems:
        parts += [f"<h2>The worst sentences of {escape(system.name)}</h2>"] * bool(system.worst)
        for position, wrong in system.worst:
            gold, graph = systems[system.name][position]
            name = gold.text or graph.text or f"graph {position + 1}"
            parts.append(f"<p>{escape(name)} <em>({wrong} tuples missing or extra)</em></p>")
            parts.append(_wide(draw([(graph, gold)])))
    return "\n".join([*parts, f"<p>{escape(footer(comparison))}</p>", "</html>"])


def _table(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows = "\n".join([row(table.header, "th"), *(row(cells, "td") for cells in table.body)])
    return f"<h2>{escape(table.title)}</h2>" * bool(table.title) + _wide(f"<table>{rows}</table>")


def _wide(content: str) -> str:
    return f'<div class="wide" tabindex="0">{content}</div>'
