"""Totals over a corpus, with the settings that they were counted under."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

from fairseq_eds import __version__
from fairseq_eds.errors import Error
from fairseq_eds.graph import Graph
from fairseq_eds.metrics import edm
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.parallel import ordered_map

METRICS = ("edm", "smatch")
_SHARES = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Score:
    """*counted* are the parts of *breakdown* in the total, which is their sum or their mean."""

    metric: str
    preset: str
    graphs: int
    breakdown: dict[str, Counts]
    counted: tuple[str, ...]
    micro: bool = True

    @property
    def signature(self) -> str:
        return f"metric:{self.metric}|preset:{self.preset}|version:{__version__}"

    def total(self) -> dict[str, float]:
        parts = [self.breakdown[kind] for kind in self.counted]
        figures = _figures(sum(parts, Counts()))
        if not self.micro:
            figures |= {share: fmean(getattr(part, share) for part in parts) for share in _SHARES}
        return figures

    def to_dict(self) -> dict[str, Any]:
        breakdown = {kind: _figures(counts) for kind, counts in self.breakdown.items()}
        details = {"graphs": self.graphs, "breakdown": breakdown, "signature": self.signature}
        return self.total() | details

    def __str__(self) -> str:
        rows = {"EDM" if self.metric == "edm" else "Smatch": self.total()}
        if len(self.breakdown) > 1:
            rows |= {f"  {kind}": _figures(counts) for kind, counts in self.breakdown.items()}
        lines = [f"{'':17}{'P':>8}{'R':>8}{'F1':>8}{'matched':>10}{'system':>10}{'gold':>10}"]
        for name, figures in rows.items():
            cells = (f"{100 * v:8.2f}" if k in _SHARES else f"{v:10}" for k, v in figures.items())
            lines.append(f"{name:17}{''.join(cells)}")
        return "\n".join([*lines, f"{self.graphs} graphs; {self.signature}"])


def score(
    pairs: Sequence[tuple[Graph, Graph]],
    metric: str = "edm",
    preset: str = "default",
    workers: int = 1,
) -> Score:
    """Score pairs of a gold and a system graph."""
    if metric not in METRICS:
        raise Error(f"there is no metric {metric}; choose from {', '.join(METRICS)}")
    presets = tuple(edm.PRESETS) if metric == "edm" else ("default", "chong")
    if preset not in presets:
        raise Error(f"{metric} has no preset {preset}; choose from {', '.join(presets)}")
    settings = edm.PRESETS[preset]
    if metric == "smatch":
        found = ordered_map(partial(smatch_counts, settings.lemmas), pairs, workers)
        return Score(metric, preset, len(pairs), {"triples": sum(found, Counts())}, ("triples",))
    totals = dict.fromkeys(edm.KINDS, Counts())
    for gold, system in pairs:
        for kind, counts in edm.count(gold, system, settings).items():
            totals[kind] += counts
    return Score(metric, preset, len(pairs), totals, settings.counted, settings.micro)


def smatch_counts(lemmas: bool, pair: tuple[Graph, Graph]) -> Counts:
    from fairseq_eds.metrics import smatch  # SciPy is slow to import, and EDM does without.

    try:
        return smatch.count(*pair, lemmas)
    except Error as error:
        raise Error(f"item {pair[0].id}: {error}" if pair[0].id else str(error)) from None


def _figures(counts: Counts) -> dict[str, float]:
    return {name: getattr(counts, name) for name in (*_SHARES, "matched", "system", "gold")}
