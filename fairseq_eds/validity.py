"""Whether a graph keeps the rules of its framework, and how to make it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from fairseq_eds.drs import sbn
from fairseq_eds.drs.checking import faults, likeliest_release
from fairseq_eds.drs.clauses import to_clauses, to_graph
from fairseq_eds.drs.repair import repair
from fairseq_eds.graph import DRS, EDS, SBN, Edge, Graph


def release_of(graphs: Iterable[Graph]) -> str | None:
    """Return the release whose clauses these seem to be, if they are clauses."""
    drss = [to_clauses(graph) for graph in graphs if graph.framework == DRS]
    return likeliest_release(drss) if drss else None


def problems(graph: Graph, release: str | None = None) -> list[str]:
    positions = range(len(graph.nodes))
    found = [
        f"an edge {edge.role} does not join two nodes"
        for edge in graph.edges
        if edge.source not in positions or edge.target not in positions
    ]
    if graph.framework == EDS:
        roles = Counter((edge.source, edge.role) for edge in graph.edges)
        found += [f"node {node} has {role} twice" for (node, role), n in roles.items() if n > 1]
    elif found:
        return found
    elif graph.framework == SBN:
        return sbn.problems(graph)
    else:
        # The official checker has no rule for alignments.
        clauses = to_clauses(graph)
        return list(map(str, faults(clauses, release or likeliest_release([clauses]))))
    limit = float("inf") if graph.text is None else len(graph.text)
    found += [
        f"the span {node.span[0]}:{node.span[1]} of {node.label} is not within the text"
        for node in graph.nodes
        if node.span and not 0 <= node.span[0] <= node.span[1] <= limit
    ]
    if graph.top is not None and graph.top not in positions:
        found.append("the top is not a node")
    return found


def repaired(graph: Graph, release: str | None = None) -> tuple[Graph, Counter[str]]:
    """Return the mended graph and what was done. Of an EDS, only repeated roles are mended."""
    if graph.framework == SBN:
        mended, done = _repaired_sbn(graph)
    elif graph.framework == DRS:
        clauses = to_clauses(graph)
        clauses, done = repair(clauses, release or likeliest_release([clauses]))
        mended = to_graph(clauses)
    else:
        edges: dict[tuple[int, str], Edge] = {}
        for edge in graph.edges:
            edges.setdefault((edge.source, edge.role), edge)
        mended = Graph(graph.nodes, list(edges.values()))
        done = Counter({"repeated role": len(graph.edges) - len(edges)})
    return replace(graph, nodes=mended.nodes, edges=mended.edges), +done


def _repaired_sbn(graph: Graph) -> tuple[Graph, Counter[str]]:
    """Drop each role that is at fault, and of a cycle the role that reaches furthest."""
    done: Counter[str] = Counter()
    while True:
        bad = {edge: problem.partition(":")[0] for edge, problem in sbn.bad_edges(graph)}
        if not bad and (steps := set(pairwise(sbn.cycle(graph)))):
            edges = [edge for edge in graph.edges if (edge.source, edge.target) in steps]
            worst = max(edges, key=lambda e: (sbn.is_written(graph, e), abs(e.source - e.target)))
            bad = {worst: "cycle"}
        if not bad:
            return graph, done
        done.update(bad.values())
        nodes = list(graph.nodes)
        for edge in (edge for edge in bad if edge.role in sbn.RELATIONS):
            for end in (edge.source, edge.target):
                if (
                    edge.role in nodes[end].properties
                    and nodes[end].properties[edge.role][0] in ">+"
                ):
                    nodes[end] = replace(nodes[end], properties={edge.role: "<1"})
        kept = Graph(nodes, [edge for edge in graph.edges if edge not in bad])
        graph = sbn.to_graph(sbn.to_line(kept))
