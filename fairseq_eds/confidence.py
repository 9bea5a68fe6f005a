"""How likely each node and edge of a hypothesis is to be right.

Its own probability takes the earlier nodes for granted, so it misses an error that follows from
one of them. The other hypotheses show such doubt, since they lack that node or edge too.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from fairseq_eds.networks.hypotheses import Hypothesis

Shares = dict[Hashable, float]

# A beam holds few of the alternatives, so each has to count for more than its probability.
_TEMPERATURE = 2.0


def beam_shares(hypotheses: Sequence[Hypothesis]) -> Shares:
    """Return the weighted share of *hypotheses*, best first, that has each node and edge."""
    weights = [math.exp((h.score - hypotheses[0].score) / _TEMPERATURE) for h in hypotheses]
    total = sum(weights)
    shares: Shares = defaultdict(float)
    for hypothesis, weight in zip(hypotheses, weights, strict=True):
        for key in {*_node_keys(hypothesis), *(key for key, _ in _edges(hypothesis))}:
            shares[key] += weight / total
    return shares


def confidences(hypothesis: Hypothesis, shares: Shares) -> tuple[list[float], list[float]]:
    """Return those of the nodes, and of the edges in the order of their sources and roles."""

    def confidence(key: Hashable, score: float) -> float:
        return min(shares[key] * math.exp(score), 1.0)

    nodes = map(confidence, _node_keys(hypothesis), hypothesis.node_scores)
    return list(nodes), [confidence(*edge) for edge in _edges(hypothesis)]


def _node_keys(hypothesis: Hypothesis) -> Iterator[Hashable]:
    return zip(hypothesis.starts, hypothesis.ends, hypothesis.labels, strict=True)


def _edges(hypothesis: Hypothesis) -> Iterator[tuple[Hashable, float]]:
    """Yield each edge as EDM sees it, with the log-probability of it and both its ends."""
    spans = list(zip(hypothesis.starts, hypothesis.ends, strict=True))
    scores = hypothesis.node_scores
    for source, targets in enumerate(hypothesis.targets):
        for role, target in enumerate(targets):
            if target:
                score = hypothesis.edge_scores[source][role] + scores[source] + scores[target - 1]
                yield (spans[source], role, spans[target - 1]), score
