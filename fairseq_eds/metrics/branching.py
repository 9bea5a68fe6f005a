"""Match small graphs by branch and bound.

An option is a pair of triples that could agree, and a set of options is the bits of an integer.
Taking one rules out those that would give one of its nodes another partner.
"""

from collections import defaultdict
from collections.abc import Hashable
from itertools import chain

from fairseq_eds.metrics.triples import Match, Triples

# Past any of these, the integer program is quicker.
_MAX_TRIPLES, _MAX_OPTIONS, _MAX_BRANCHES = 100, 250, 20_000


def branched_match(left: Triples, right: Triples) -> Match | None:
    """Return the best match, or None if that takes too long to find this way."""
    if left.total() > _MAX_TRIPLES:
        return None
    by_label: dict[Hashable, list[tuple[int, ...]]] = defaultdict(list)
    for label, ends in chain(*right.facts(swapped=True)):
        by_label[label, len(ends)].append(ends)
    triples = [(ends, by_label[label, len(ends)]) for label, ends in chain(*left.facts())]
    if sum(len(partners) for _, partners in triples) > _MAX_OPTIONS:
        return None
    options: list[list[tuple[int, int]]] = []
    groups = []
    # Sorted, so that the choice among equal matches does not depend on the order of a set.
    for ends, partners in sorted(triples, key=lambda x: (len(x[1]), x[0], sorted(x[1]))):
        groups.append((1 << len(partners)) - 1 << len(options))
        options += [list(zip(ends, partner, strict=True)) for partner in sorted(partners)]
    if (chosen := _most_compatible(groups, _rivals(options))) is None:
        return None
    mapping = dict(pair for option in chosen for pair in options[option])
    return Match(len(chosen), len(chosen), mapping)


def _rivals(options: list[list[tuple[int, int]]]) -> list[int]:
    by_left: dict[int, int] = defaultdict(int)
    by_right: dict[int, int] = defaultdict(int)
    by_pair: dict[tuple[int, int], int] = defaultdict(int)
    for option, pairs in enumerate(options):
        bit = 1 << option
        for pair in pairs:
            by_left[pair[0]] |= bit
            by_right[pair[1]] |= bit
            by_pair[pair] |= bit
    against = {pair: (by_left[pair[0]] | by_right[pair[1]]) ^ own for pair, own in by_pair.items()}
    rivals = []
    for pairs in options:
        found = 0
        for pair in pairs:
            found |= against[pair]
        rivals.append(found)
    return rivals


def _most_compatible(groups: list[int], rivals: list[int]) -> tuple[int, ...] | None:
    """Choose at most one option from each group, and no rival of a chosen one."""
    best: tuple[int, ...] = ()
    stack = [(best, [group for group in groups if group])]
    for _ in range(_MAX_BRANCHES):
        if not stack:
            return best
        chosen, groups = stack.pop()
        while groups and len(chosen) + len(groups) > len(best):
            group, *others = groups
            bit = group & -group
            option = bit.bit_length() - 1
            allowed = ~rivals[option]
            rest = [kept for other in others if (kept := other & allowed)]
            if rest != others:  # Otherwise nothing can be gained by leaving it out.
                stack.append((chosen, [group ^ bit, *others] if group != bit else others))
            chosen, groups = (*chosen, option), rest
        if not groups and len(chosen) > len(best):
            best = chosen
    return None
