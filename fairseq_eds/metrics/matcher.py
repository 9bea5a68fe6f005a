"""The one-to-one mapping of two graphs' nodes under which the most triples agree."""

from fairseq_eds.errors import Error
from fairseq_eds.metrics.branching import branched_match
from fairseq_eds.metrics.triples import Match, Triples

# SciPy takes longer to import than a test set of DRSs takes to match.
lazy from fairseq_eds.metrics.programming import programmed_match

MAX_NODES = 5000


def exact_match(left: Triples, right: Triples) -> Match:
    if (nodes := max(left.nodes, right.nodes)) > MAX_NODES:
        raise Error(f"matching takes at most {MAX_NODES:,} nodes, and a graph has {nodes:,}")
    if match := branched_match(left, right):
        return match
    match = programmed_match(left, right)
    if match.matched < match.bound:
        raise Error(f"matching ran out of time: between {match.matched} and {match.bound} agree")
    return match
