"""Print a comparison as tables that read well in a terminal and as Markdown."""

from collections.abc import Sequence

from fairseq_eds.metrics.comparison import COLUMNS, Comparison, SystemReport

_TESTED = ("EDM", "Smatch")


def comparison_text(comparison: Comparison) -> str:
    systems = comparison.systems
    scores = [[s.name, *map(_percent, s.scores.values()), str(s.empty_graphs)] for s in systems]
    tests = [[s.name, *(cell for x in _TESTED for cell in _test(s, x))] for s in systems]
    lengths = [[s.name, *map(_percent, s.edm_by_length.values())] for s in systems]
    lengths.append(["(graphs)", *map(str, comparison.graphs_by_length.values())])
    sections = [
        _table(["System", *COLUMNS, "Empty"], scores),
        f"95% intervals, and a paired test against {systems[0].name}:",
        _table(["System", *(cell for x in _TESTED for cell in (x, "p"))], tests),
        f"EDM by length in {comparison.length_unit}:",
        _table(["System", *comparison.graphs_by_length], lengths),
    ]
    for system in systems:
        if rows := [[error, str(count)] for error, count in system.errors.items()]:
            sections.append(_table([f"Most frequent errors of {system.name}", "Times"], rows))
    return "\n\n".join([*sections, f"{comparison.graphs} graphs; {comparison.signature}"])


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
    padded = ([name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)
