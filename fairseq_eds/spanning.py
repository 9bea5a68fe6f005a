"""Lay a graph out as trees, as PENMAN and its relatives write it."""

from typing import NamedTuple

from fairseq_eds.graph import Edge, Graph

# Readers and writers of trees recurse, so a deeper node begins a tree of its own.
MAX_DEPTH = 100


class Tree(NamedTuple):
    node: int
    branches: list[Branch]


class Branch(NamedTuple):
    """*other* is a position if that node stands elsewhere. An *inverted* edge comes from it."""

    role: str
    inverted: bool
    other: Tree | int


def spanning_trees(graph: Graph) -> list[Tree]:
    """Return trees that hold each node and edge once. The first begins at the top."""
    outgoing = graph.outgoing()
    incoming: list[list[Edge]] = [[] for _ in graph.nodes]
    for edge in graph.edges:
        incoming[edge.target].append(edge)
    placed: set[int] = set()
    pending: list[tuple[Tree, int]] = []

    def place(node: int, depth: int, reached_by: Edge | None = None) -> Tree:
        """Nest all that arguments lead to. Only what is left then needs inverted edges."""
        placed.add(node)
        pending.append((tree := Tree(node, []), depth))
        for edge in outgoing[node]:
            if edge is not reached_by:
                nests = edge.target not in placed and depth < MAX_DEPTH
                other = place(edge.target, depth + 1) if nests else edge.target
                tree.branches.append(Branch(edge.role, False, other))
        return tree

    trees = []
    for root in [graph.top or 0, *range(len(graph.nodes))] if graph.nodes else ():
        if root not in placed:
            trees.append(place(root, 0))
        while pending:
            tree, depth = pending.pop()
            for edge in incoming[tree.node]:
                if edge.source not in placed and depth < MAX_DEPTH:
                    other = place(edge.source, depth + 1, edge)
                    tree.branches.append(Branch(edge.role, True, other))
    return trees
