"""The two exact matchers, against each other."""

import random

import pytest

from fairseq_eds.metrics.branching import branched_match
from fairseq_eds.metrics.programming import programmed_match
from fairseq_eds.metrics.triples import Triples


def random_triples(chance):
    count = chance.randint(3, 7)

    def node():
        return chance.randrange(count)

    attributes = {(node(), chance.choice("abc")) for _ in range(chance.randint(0, 8))}
    relations = {(node(), chance.choice("rs"), node()) for _ in range(chance.randint(0, 10))}
    ternaries = set()
    for _ in range(chance.randint(0, 6)):
        (box, *ends), swaps = chance.sample(range(count), 3), chance.random() < 0.5
        ternaries.add((swaps, (box, *(sorted(ends) if swaps else ends)), swaps))
    return Triples(count, attributes, relations, sorted(ternaries))


def agreeing(left, right, mapping):
    assert len(set(mapping.values())) == len(mapping)
    return sum(
        (label, tuple(map(mapping.get, ends))) in theirs
        for ours, theirs in zip(left.facts(), right.facts(swapped=True), strict=True)
        for label, ends in ours
    )


@pytest.mark.parametrize("seed", range(3))
def test_both_find_as_many_and_their_mappings_bear_them_out(seed):
    chance = random.Random(seed)
    for _ in range(60):
        left, right = random_triples(chance), random_triples(chance)
        branched, programmed = branched_match(left, right), programmed_match(left, right)
        assert branched.matched == programmed.matched == programmed.bound
        for match in (branched, programmed):
            assert agreeing(left, right, match.mapping) == match.matched


def test_branching_gives_up_on_a_hard_pair():
    ring = Triples(15, set(), {(node, "r", (node + 1) % 15) for node in range(15)})
    triangles = Triples(15, set(), {(n, "r", n // 3 * 3 + (n + 1) % 3) for n in range(15)})
    assert branched_match(ring, triangles) is None
    assert programmed_match(ring, triangles).matched == 10
