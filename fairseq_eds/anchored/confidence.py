"""How likely each node and edge of a hypothesis is to be right.

A node's own probability takes the earlier nodes for granted, so it misses an error that follows
from one of them. Most such errors are in a span that is built round a doubtful node.
"""

import math
from bisect import bisect_left
from itertools import accumulate

from fairseq_eds.networks.hypotheses import Hypothesis

# The power to which the probabilities of the earlier nodes in a span count.
_INHERITED = 0.3


def node_confidences(hypothesis: Hypothesis) -> list[float]:
    scores, found = hypothesis.node_scores, []
    sums = [0.0, *accumulate(scores)]
    for node, start in enumerate(hypothesis.starts):
        inside = sums[node] - sums[bisect_left(hypothesis.ends, start)]
        found.append(min(math.exp(scores[node] + _INHERITED * inside), 1.0))
    return found


def edge_confidences(hypothesis: Hypothesis, of_nodes: list[float]) -> list[float]:
    """Return them in the order of their sources and roles. An edge needs both its ends."""
    return [
        math.exp(hypothesis.edge_scores[source][role]) * of_nodes[source] * of_nodes[target - 1]
        for source, targets in enumerate(hypothesis.targets)
        for role, target in enumerate(targets)
        if target
    ]
