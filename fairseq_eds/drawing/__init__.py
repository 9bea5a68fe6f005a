"""Pictures of graphs, as SVG that needs no style sheet, script or font file."""

from collections.abc import Iterable

from fairseq_eds.drawing import drs, eds
from fairseq_eds.drawing.canvas import LINE, Canvas
from fairseq_eds.drawing.marks import legend
from fairseq_eds.errors import Error
from fairseq_eds.graph import EDS, Graph

MAX_SIZE = 20_000


def draw(pairs: Iterable[tuple[Graph, Graph | None]]) -> str:
    """Return one picture of each graph in turn, marked against its gold graph if it has one."""
    page, names, marked = Canvas(), [], False
    for graph, gold in pairs:
        if any(len(x.nodes) + len(x.edges) > MAX_SIZE for x in (graph, gold or graph)):
            raise Error(f"a graph may have at most {MAX_SIZE:,} nodes and edges to be drawn")
        if gold is not None and gold.framework != graph.framework:
            raise Error(
                f"{graph.framework.upper()} cannot be marked against {gold.framework.upper()}"
            )
        notes = [graph.id and f"#{graph.id}", graph.error or "no nodes" * (not graph.nodes)]
        picture = Canvas()
        if note := ": ".join(filter(None, notes)):
            picture.text(0, 0, note)
        picture.stack((eds if graph.framework == EDS else drs).picture(graph, gold), 0)
        page.stack(picture, 2 * LINE)
        names.append(graph.text or graph.framework.upper())
        marked |= gold is not None
    if marked:
        page.stack(legend(), LINE)
    return page.document(names[0] if len(names) == 1 else f"{len(names)} graphs")
