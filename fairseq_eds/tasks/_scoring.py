"""Score a task's outputs while they are generated."""

from collections.abc import Sequence

from fairseq_eds.graph import DRS, EDS, SBN, Graph
from fairseq_eds.metrics import counter, edm, sbn
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.notations import Mended
from fairseq_eds.tasks._generation import Output

_NAMES = {EDS: "EDM", DRS: "Counter", SBN: "Smatch"}
# SBN's score is a mean. As counts out of this many, it too can be summed over workers.
_PER_DOCUMENT = 10**6


class Scorer:
    """Count as the generator goes: fairseq would show a scorer neither ids nor texts."""

    def __init__(self, golds: Sequence[Graph], release: str | None, note: str = "") -> None:
        self._golds, self._release, self._note = golds, release, note
        self.counts = Counts()
        self._repairs: list[Mended] = []
        self._failures = 0

    def add_outputs(self, indices: list[int], outputs: list[list[Output]]) -> None:
        """Score the best output for each gold graph, and give them all its id."""
        for index, alternatives in zip(indices, outputs, strict=True):
            for output in alternatives:
                output.graph.id = self._golds[index].id
            best = alternatives[0]
            self.counts += self._count(self._golds[index], best.graph)
            self._failures += best.graph.error is not None
            if best.mended is not None:
                self._repairs.append(Mended() if best.graph.error else best.mended)

    def add_string(self, reference: str, prediction: str) -> None:
        """fairseq calls this with what ``add_outputs`` has counted already."""

    def result_string(self) -> str:
        result = f"{_NAMES[self._golds[0].framework]} = {100 * self.counts.f1:.2f}"
        if self._repairs:
            kinds = ", ".join(f"{k} {n}" for k, n in sum(self._repairs, Mended()).most_common())
            result += f"; of {len(self._repairs)} outputs, {self._failures} failed and "
            result += f"{sum(map(bool, self._repairs))} were repaired" + f" ({kinds})" * bool(kinds)
        return result + self._note

    def _count(self, gold: Graph, system: Graph) -> Counts:
        if gold.framework == EDS:
            counts = edm.count(gold, system)
            return counts["names"] + counts["arguments"]
        if gold.framework == SBN:
            share = sbn.count(gold, system)["triples"].f1
            return Counts(round(share * _PER_DOCUMENT), _PER_DOCUMENT, _PER_DOCUMENT)
        counts = counter.count(gold, system, self._release or "")
        return sum((counts[kind] for kind in counter.KINDS), Counts())
