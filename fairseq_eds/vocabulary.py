"""What the anchored network chooses from, and the bounds that training data sets on its search."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from fairseq_eds.lexicon.labels import label_rank
from fairseq_eds.notations.anchored import Step

# Each node adds 1 to a hypothesis's load, and each token that it passes takes this much off.
NODES_PER_TOKEN = 3


@dataclass
class Vocabulary:
    """*labels* are in the notation's order, after the empty label that begins every graph.

    *repeats* says how often each label stood on one span, and *max_load* how densely nodes came.
    In a DRS each label is of one of the *kinds*, and each of its roles has a *wanted* kind, or 0.
    """

    labels: list[str]
    roles: list[str]
    bundles: list[str]
    repeats: list[int]
    max_load: int
    kinds: list[int] = field(default_factory=list)
    wanted: list[list[int]] = field(default_factory=list)


def learn_vocabulary(targets: Iterable[Sequence[Step]]) -> Vocabulary:
    repeats: Counter[str] = Counter()
    roles: set[str] = set()
    bundles = {""}
    max_load = NODES_PER_TOKEN
    for steps in targets:
        for (label, _, _), count in Counter((s.label, s.start, s.end) for s in steps).items():
            repeats[label] = max(repeats[label], count)
        load = end = 0
        for step in steps:
            roles.update(step.edges)
            bundles.add(step.bundle)
            load, end = max(load - NODES_PER_TOKEN * (step.end - end), 0) + 1, step.end
            max_load = max(max_load, load)
    labels = ["", *sorted(repeats, key=label_rank)]
    counts = [repeats[label] for label in labels]
    return Vocabulary(labels, sorted(roles), sorted(bundles), counts, max_load)
