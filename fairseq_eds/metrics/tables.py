"""A comparison as tables, and those as text that reads well in a terminal and as Markdown."""

from collections.abc import Sequence
from typing import NamedTuple

from fairseq_eds.metrics.comparison import COLUMNS, Comparison, SystemReport

_TESTED = ("EDM", "Smatch")


class Table(NamedTuple):
    title: str
    header: list[str]
    body: list[list[str]]


def tables(comparison: Comparison) -> list[Table]:
    """Return the scores, the tests, the scores by length, and then each system's errors."""
    systems = comparison.systems
    scores = [[s.name, *map(_percent, s.scores.values()), str(s.empty_graphs)] for s in systems]
    tests = [[s.name, *(cell for x in _TESTED for cell in _test(s, x))] for s in systems]
    lengths = [[s.name, *map(_percent, s.edm_by_length.values())] for s in systems]
    lengths.append(["(graphs)", *map(str, comparison.graphs_by_length.values())])
    tested = f"95% intervals, and a paired test against {systems[0].name}"
    by_length = f"EDM by length in {comparison.length_unit}"
    found = [
        Table("", ["System", *COLUMNS, "Empty"], scores),
        Table(tested, ["System", *(cell for x in _TESTED for cell in (x, "p"))], tests),
        Table(by_length, ["System", *comparison.graphs_by_length], lengths),
    ]
    for system in systems:
        if rows := [[error, str(count)] for error, count in system.errors.items()]:
            found.append(Table("", [f"Most frequent errors of {system.name}", "Times"], rows))
    return found


def footer(comparison: Comparison) -> str:
    return f"{comparison.graphs} graphs; {comparison.signature}"


def comparison_text(comparison: Comparison) -> str:
    texts = (
        f"{t.title}:\n\n" * bool(t.title) + _table(t.header, t.body) for t in tables(comparison)
    )
    return "\n\n".join([*texts, footer(comparison)])


def _test(system: SystemReport, column: str) -> tuple[str, str]:
    p_value = system.p_values.get(column)
    interval = " to ".join(map(_percent, system.intervals[column]))
    return interval, "" if p_value is None else f"{p_value:.3g}"


def _percent(share: float) -> str:
    return f"{100 * share:.2f}"


def _table(header: list[str], body: Sequence[list[str]]) -> str:
    rows = [[cell.replace("|", "\\|") for cell in row] for row in (header, *body)]
    first, *widths = (max(3, *map(len, column)) for column in zip(*rows, strict=True))
    rows.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    padded = (
        [name.ljust(first), *map(str.rjust, cells, widths, strict=True)] for name, *cells in rows
    )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)
