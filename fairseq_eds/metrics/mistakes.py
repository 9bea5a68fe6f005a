"""Name what a system got wrong in one graph, in EDM's terms."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from fairseq_eds.graph import Graph
from fairseq_eds.metrics import edm


def mistakes(gold: Graph, system: Graph, preset: edm.Preset) -> Counter[str]:
    """An edge of a node that is wrong in its span follows from that, and is not counted again.

    >>> from fairseq_eds import Node
    >>> gold = Graph([Node("_in_p", (0, 2)), Node("udef_q", (3, 9))])
    >>> system = Graph([Node("_in_p_temp", (0, 2)), Node("udef_q", (3, 6))])
    >>> list(mistakes(gold, system, edm.PRESETS["default"]))
    ['_in_p_temp for _in_p', 'wrong span of udef_q']
    """
    expected, found = edm.both_tuples(gold, system, preset)
    missing, extra = expected["names"] - found["names"], found["names"] - expected["names"]
    named = Counter(f"{b[1]} for {a[1]}" for a, b in _pair_off(missing, extra, slice(0, 1)))
    named.update(f"wrong span of {a[1]}" for a, _ in _pair_off(missing, extra, slice(1, 2)))
    named.update(f"missing {label}" for _, label in missing.elements())
    named.update(f"extra {label}" for _, label in extra.elements())

    shared = {place for place, _ in expected["names"]} & {place for place, _ in found["names"]}
    missing, extra = (
        Counter(e for e in (a["arguments"] - b["arguments"]).elements() if {e[0], e[2]} <= shared)
        for a, b in ((expected, found), (found, expected))
    )
    named.update(f"edge {b[1]} for {a[1]}" for a, b in _pair_off(missing, extra, slice(0, 3, 2)))
    named.update(f"wrong target of {a[1]}" for a, _ in _pair_off(missing, extra, slice(0, 2)))
    named.update(f"missing edge {role}" for _, role, _ in missing.elements())
    named.update(f"extra edge {role}" for _, role, _ in extra.elements())
    return named


def _pair_off(missing: Counter, extra: Counter, part: slice) -> Iterator[tuple[tuple, tuple]]:
    """Take pairs that agree in *part* out of both sides."""
    waiting = defaultdict(list)
    for item in extra.elements():
        waiting[item[part]].append(item)
    for item in list(missing.elements()):
        if waiting[item[part]]:
            other = waiting[item[part]].pop()
            missing[item] -= 1
            extra[other] -= 1
            yield item, other
