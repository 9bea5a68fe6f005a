"""Pair each gold graph with the system's graph for the same sentence."""

from collections import Counter
from collections.abc import Callable, Sequence

from fairseq_eds.errors import Error
from fairseq_eds.graph import EDS, Graph
from fairseq_eds.text.markup import strip_markup


def pair(
    golds: Sequence[Graph], systems: Sequence[Graph], notify: Callable[[str], None]
) -> list[tuple[Graph, Graph]]:
    """Pair by id where both sides have ids, and else by position. A missing graph is empty."""
    if not golds:
        raise Error("there is no gold graph")
    if len(frameworks := {graph.framework.upper() for graph in (*golds, *systems)}) > 1:
        raise Error(f"{' and '.join(sorted(frameworks))} cannot be compared")
    if _have_ids(golds) and _have_ids(systems) and not _merely_numbered(golds, systems):
        systems = _by_id(golds, systems, notify)
    elif len(golds) != len(systems):
        raise Error(
            f"{len(golds)} gold and {len(systems)} system graphs cannot be paired without ids"
        )
    pairs = [(_as_parsed(g, system), system) for g, system in zip(golds, systems, strict=True)]
    if differing := sum(gold.framework == EDS and not _same_text(gold, s) for gold, s in pairs):
        notify(f"{differing} pairs have different sentences, so their spans may not compare")
    return pairs


def _have_ids(graphs: Sequence[Graph]) -> bool:
    return bool(graphs) and all(graph.id is not None for graph in graphs)


def _merely_numbered(golds: Sequence[Graph], systems: Sequence[Graph]) -> bool:
    """MRP demands ids, so graphs without any are written as 1, 2, 3, which name no gold item."""
    numbers = [str(number) for number in range(1, len(golds) + 1)]
    gold_ids, system_ids = ([graph.id for graph in side] for side in (golds, systems))
    if len(golds) != len(systems) or numbers not in (gold_ids, system_ids):
        return False
    if all(graph.text is not None for graph in (*golds, *systems)):
        return all(_same_text(_as_parsed(g, s), s) for g, s in zip(golds, systems, strict=True))
    return set(gold_ids).isdisjoint(system_ids)


def _by_id(
    golds: Sequence[Graph], systems: Sequence[Graph], notify: Callable[[str], None]
) -> list[Graph]:
    if [graph.id for graph in golds] == [graph.id for graph in systems]:
        return list(systems)
    for side, graphs in (("gold", golds), ("system", systems)):
        [(graph_id, times)] = Counter(graph.id for graph in graphs).most_common(1)
        if times > 1:
            raise Error(f"{times} {side} graphs have the id {graph_id}")
    found = {graph.id: graph for graph in systems}
    shared = sum(gold.id in found for gold in golds)
    if not shared:
        raise Error(f"no id is on both sides: gold has {golds[0].id}, the system {systems[0].id}")
    if missing := len(golds) - shared:
        notify(f"{missing} gold graphs have no system graph, and count as wholly missed")
    if extra := len(systems) - shared:
        notify(f"{extra} system graphs have no gold graph, and are not scored")
    return [
        found.get(gold.id) or Graph(text=gold.text, id=gold.id, framework=gold.framework)
        for gold in golds
    ]


def _as_parsed(gold: Graph, system: Graph) -> Graph:
    """Strip a treebank's markup if the system was given the sentence without it."""
    if gold.framework != EDS or _same_text(gold, system):
        return gold
    plain = strip_markup(gold)
    return plain if _same_text(plain, system) else gold


def _same_text(gold: Graph, system: Graph) -> bool:
    return gold.text is None or system.text is None or gold.text.split() == system.text.split()
