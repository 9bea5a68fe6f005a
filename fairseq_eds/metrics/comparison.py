"""Several systems against one gold, in the six columns of Chong (2022)."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import partial

import numpy as np

from fairseq_eds import __version__
from fairseq_eds.errors import Error
from fairseq_eds.graph import EDS, Graph
from fairseq_eds.metrics import edm
from fairseq_eds.metrics.mistakes import mistakes
from fairseq_eds.metrics.scores import smatch_counts
from fairseq_eds.metrics.significance import bootstrap_intervals, paired_p_values
from fairseq_eds.parallel import ordered_map

Pair = tuple[Graph, Graph]

_KINDS = ("names", "arguments", "start names", "start arguments", "triples")
COLUMNS = {
    "EDM": [0, 1],
    "EDM_P": [0],
    "EDM_A": [1],
    "Start EDM": [2, 3],
    "Start EDM_A": [3],
    "Smatch": [4],
}
_LONGEST = (5, 10, 15, 20, 30, 40, 50)
_WORST = 5


@dataclass
class SystemReport:
    """Scores run from 0 to 1. *p_values* are against the first system, which has none itself.

    *worst* has the positions of the graphs with the most tuples missing or extra, and that number.
    """

    name: str
    scores: dict[str, float]
    intervals: dict[str, list[float]]
    p_values: dict[str, float]
    edm_by_length: dict[str, float]
    empty_graphs: int
    errors: dict[str, int]
    worst: list[tuple[int, int]]


@dataclass
class Comparison:
    """*length_unit* is words, or gold nodes if some pair lacks its sentence."""

    systems: list[SystemReport]
    graphs: int
    length_unit: str
    graphs_by_length: dict[str, int]
    signature: str


def compare(
    systems: Mapping[str, Sequence[Pair]],
    preset: str = "default",
    samples: int = 1000,
    seed: int = 1,
    errors: int = 10,
    workers: int = 1,
) -> Comparison:
    """Each system has one pair for each gold graph, in the same order."""
    if any(gold.framework != EDS for pairs in systems.values() for gold, _ in pairs[:1]):
        raise Error("compare takes EDS; use score for a DRS")
    settings = edm.PRESETS[preset]
    measure = partial(_scores, micro=settings.micro)
    unit, groups = _length_groups(list(systems.values()))
    reports, first = [], None
    for name, pairs in systems.items():
        try:
            rows, found = zip(*ordered_map(partial(_count, settings), pairs, workers), strict=True)
        except Error as error:
            raise Error(f"{name}: {error}") from None
        counts, all_mistakes = np.array(rows, float), Counter[str]()
        for each in found:
            all_mistakes.update(each)
        p_values = (
            np.empty(0) if first is None else paired_p_values(first, counts, measure, samples, seed)
        )
        first = counts if first is None else first
        report = SystemReport(
            name,
            _by_column(measure(counts.sum(0))),
            _by_column(bootstrap_intervals(counts, measure, samples, seed)),
            _by_column(p_values),
            {group: float(measure(counts[members].sum(0))[0]) for group, members in groups.items()},
            sum(bool(gold.nodes) and not system.nodes for gold, system in pairs),
            dict(all_mistakes.most_common(errors)),
            _worst(counts),
        )
        reports.append(report)
    sizes = {group: len(members) for group, members in groups.items()}
    signature = f"preset:{preset}|samples:{samples}|seed:{seed}|version:{__version__}"
    return Comparison(reports, sum(sizes.values()), unit, sizes, signature)


def _count(preset: edm.Preset, pair: Pair) -> tuple[list[tuple], Counter[str]]:
    counts = edm.count(*pair, preset) | {"triples": smatch_counts(preset.lemmas, pair)}
    found = mistakes(*pair, preset) if pair[1].nodes else Counter()
    return [astuple(counts[kind]) for kind in _KINDS], found


def _scores(totals: np.ndarray, micro: bool) -> np.ndarray:
    """[..., kinds, 3] to [..., columns]. This is ``Counts.f1`` for many samples at once."""

    def f1(counts: np.ndarray) -> np.ndarray:
        whole = counts[..., 1] + counts[..., 2]
        return np.divide(2 * counts[..., 0], whole, out=np.ones_like(whole), where=whole > 0)

    parts = (totals[..., kinds, :] for kinds in COLUMNS.values())
    return np.stack([f1(p.sum(-2, keepdims=True) if micro else p).mean(-1) for p in parts], -1)


def _worst(counts: np.ndarray) -> list[tuple[int, int]]:
    matched, system, gold = counts[:, COLUMNS["EDM"]].sum(1).T
    wrong = system + gold - 2 * matched
    return [(int(p), int(wrong[p])) for p in np.argsort(-wrong, kind="stable")[:_WORST] if wrong[p]]


def _by_column(values: np.ndarray) -> dict:
    return dict(zip(COLUMNS, values.tolist(), strict=False))


def _length_groups(systems: list[Sequence[Pair]]) -> tuple[str, dict[str, list[int]]]:
    items = [[graph for pair in pairs for graph in pair] for pairs in zip(*systems, strict=True)]
    texts = [next((graph.text for graph in item if graph.text), "") for item in items]
    worded = all(text or not item[0].nodes for text, item in zip(texts, items, strict=True))
    lengths = [len(t.split()) for t in texts] if worded else [len(item[0].nodes) for item in items]
    names = [f"{low + 1}-{high}" for low, high in zip((0, *_LONGEST), _LONGEST, strict=False)]
    groups: dict[str, list[int]] = {name: [] for name in [*names, f"{_LONGEST[-1] + 1}+"]}
    members = list(groups.values())
    for position, length in enumerate(lengths):
        members[bisect_left(_LONGEST, length)].append(position)
    return "words" if worded else "nodes", {name: found for name, found in groups.items() if found}
