"""From whatever a model wrote to a valid graph, in any notation."""

from dataclasses import replace

from fairseq_eds.graph import Edge, Graph
from fairseq_eds.lexicon.lookup import Lexicon
from fairseq_eds.notations import Mended, Notation

FAILED = "the output could not be repaired"


def restore(notation: Notation, line: str, text: str, lexicon: Lexicon) -> tuple[Graph, Mended]:
    """What cannot be mended is a graph without nodes, whose ``error`` says so."""
    line, mended = notation.repair(line, text)
    graph = notation.decode(line, text, lexicon)
    # Brackets can give a node the same role twice, and no EDS has that.
    edges: dict[tuple[int, str], Edge] = {}
    for edge in graph.edges:
        edges.setdefault((edge.source, edge.role), edge)
    mended = mended + Mended({"repeated role": len(graph.edges) - len(edges)})
    graph = replace(graph, edges=list(edges.values()), text=text)
    if not graph.nodes or graph.problems():
        return Graph(text=text, error=FAILED), mended
    return graph, mended
