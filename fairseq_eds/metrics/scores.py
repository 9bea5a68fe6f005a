"""Totals over a corpus, with the settings that they were counted under."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import fsum
from typing import Any

from fairseq_eds import __version__
from fairseq_eds.errors import Error
from fairseq_eds.graph import DRS, EDS, SBN, Graph
from fairseq_eds.metrics import counter, edm
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.parallel import ordered_map
from fairseq_eds.validity import release_of
lazy from fairseq_eds.metrics import sbn, smatch

METRICS = ("edm", "smatch", "counter")
_NAMES = {"edm": "EDM", "smatch": "Smatch", "counter": "Counter"}
_METRICS_OF = {EDS: ("edm", "smatch"), DRS: ("counter",), SBN: ("smatch", "counter")}
_PRESETS_OF = {
    "edm": tuple(edm.PRESETS),
    "smatch": ("default", "chong"),
    "counter": ("default",),
    SBN: ("default", "plain"),
}
PRESETS = (*edm.PRESETS, "plain")
_SHARES = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Score:
    """*counted* are the parts of *breakdown* in the total, which is their sum or their mean.

    SBN has *means* over its documents instead. *ill_formed* counts a DRS's on each side.
    """

    metric: str
    preset: str
    graphs: int
    breakdown: dict[str, Counts]
    counted: tuple[str, ...]
    micro: bool = True
    means: dict[str, float] = field(default_factory=dict)
    ill_formed: Counts | None = None

    @property
    def signature(self) -> str:
        return f"metric:{self.metric}|preset:{self.preset}|version:{__version__}"

    def total(self) -> dict[str, float]:
        parts = [self.breakdown[kind] for kind in self.counted]
        figures = _figures(sum(parts, Counts()))
        if not self.micro:
            figures |= _means(parts)
        return figures | self.means

    def to_dict(self) -> dict[str, Any]:
        breakdown = {kind: _figures(counts) for kind, counts in self.breakdown.items()}
        details: dict[str, Any] = {
            "graphs": self.graphs,
            "breakdown": breakdown,
            "signature": self.signature,
        }
        if self.ill_formed:
            details["ill_formed"] = {"system": self.ill_formed.system, "gold": self.ill_formed.gold}
        return self.total() | details

    def __str__(self) -> str:
        rows = {_NAMES[self.metric]: self.total()}
        if len(self.breakdown) > 1:
            rows |= {f"  {kind}": _figures(counts) for kind, counts in self.breakdown.items()}
        lines = [f"{'':17}{'P':>8}{'R':>8}{'F1':>8}{'matched':>10}{'system':>10}{'gold':>10}"]
        for name, figures in rows.items():
            cells = (f"{100 * v:8.2f}" if k in _SHARES else f"{v:10}" for k, v in figures.items())
            lines.append(f"{name:17}{''.join(cells)}")
        if broken := self.ill_formed:
            lines.append(f"ill-formed: {broken.system} of the system's, {broken.gold} of the gold")
        return "\n".join([*lines, f"{self.graphs} graphs; {self.signature}"])


def score(
    pairs: Sequence[tuple[Graph, Graph]],
    metric: str | None = None,
    preset: str = "default",
    workers: int = 1,
    release: str | None = None,
) -> Score:
    """Score pairs of a gold and a system graph. *release* is by default that of the gold."""
    framework = pairs[0][0].framework if pairs else EDS
    metric = metric or _METRICS_OF[framework][0]
    if metric not in _METRICS_OF[framework]:
        choices = ", ".join(_METRICS_OF[framework])
        raise Error(f"there is no metric {metric} for {framework.upper()}; choose from {choices}")
    presets = _PRESETS_OF[SBN if framework == SBN else metric]
    if preset not in presets:
        raise Error(f"{metric} has no preset {preset}; choose from {', '.join(presets)}")
    if framework != EDS:
        return _score_drss(pairs, preset, release or release_of(gold for gold, _ in pairs), workers)
    settings = edm.PRESETS[preset]
    if metric == "smatch":
        found = ordered_map(partial(smatch_counts, settings.lemmas), pairs, workers)
        return Score(metric, preset, len(pairs), {"triples": sum(found, Counts())}, ("triples",))
    totals = _totals([edm.count(gold, system, settings) for gold, system in pairs], edm.KINDS)
    return Score(metric, preset, len(pairs), totals, settings.counted, settings.micro)


def smatch_counts(lemmas: bool, pair: tuple[Graph, Graph]) -> Counts:
    return _naming_the_item(partial(smatch.count, lemmas=lemmas), pair)


def _score_drss(
    pairs: Sequence[tuple[Graph, Graph]], preset: str, release: str | None, workers: int
) -> Score:
    is_sbn = pairs[0][0].framework == SBN
    count = (
        partial(sbn.count, plain=preset == "plain")
        if is_sbn
        else partial(counter.count, release=release or "")
    )
    rows = list(ordered_map(partial(_naming_the_item, count), pairs, workers))
    totals = _totals(rows, rows[0])
    broken = totals.pop(counter.ILL_FORMED)
    if not is_sbn:
        return Score("counter", release or "", len(pairs), totals, counter.KINDS, ill_formed=broken)
    means = _means([row["triples"] for row in rows])
    return Score("smatch", f"sbn-{preset}", len(pairs), totals, ("triples",), True, means, broken)


def _naming_the_item[T](count: Callable[[Graph, Graph], T], pair: tuple[Graph, Graph]) -> T:
    try:
        return count(*pair)
    except Error as error:
        raise Error(f"item {pair[0].id}: {error}" if pair[0].id else str(error)) from None


def _totals(rows: list[dict[str, Counts]], kinds: Iterable[str]) -> dict[str, Counts]:
    return {kind: Counts.total(row[kind] for row in rows) for kind in kinds}


def _means(parts: list[Counts]) -> dict[str, float]:
    return {share: fsum(getattr(part, share) for part in parts) / len(parts) for share in _SHARES}


def _figures(counts: Counts) -> dict[str, float]:
    return {name: getattr(counts, name) for name in (*_SHARES, "matched", "system", "gold")}
