"""From whatever a model wrote to a valid graph, in any notation."""

from dataclasses import replace

from fairseq_eds.graph import Graph
from fairseq_eds.lexicon.lookup import Lexicon
from fairseq_eds.notations import Mended, Notation
from fairseq_eds.validity import problems, repaired

FAILED = "the output could not be repaired"


def restore(
    notation: Notation, line: str, text: str, lexicon: Lexicon, release: str | None = None
) -> tuple[Graph, Mended]:
    """What cannot be mended is a graph without nodes, whose ``error`` says so."""
    line, mended = notation.repair(line, text)
    graph, more = repaired(replace(notation.decode(line, text, lexicon), text=text), release)
    if not graph.nodes or problems(graph, release):
        graph = Graph(text=text, error=FAILED, framework=graph.framework)
    return graph, mended + more
