"""Turn one gold graph into one training example."""

from dataclasses import dataclass, replace

from fairseq_eds.errors import TooLongError
from fairseq_eds.graph import Graph, Node
from fairseq_eds.notations import find_notation
from fairseq_eds.notations.anchoring import token_spans
from fairseq_eds.text.markup import strip_markup
from fairseq_eds.text.tokens import spelling, tokenize


@dataclass
class Example:
    """*gold* is a line of MRP. *words* pairs each node that has a lemma or constant with its text.

    *problem* says why the graph cannot be learnt from, if it cannot.
    """

    id: str | None
    text: str
    gold: str
    target: str
    words: list[tuple[str, str | None, str]]
    problem: str | None = None


def make_example(notation: str, graph: Graph) -> Example:
    graph = strip_markup(graph)
    # A source is one line. A space in place of each break keeps the offsets.
    text = (graph.text or "").replace("\n", " ").replace("\r", " ")
    graph = replace(graph, text=text)
    example = Example(graph.id, text, graph.encode("mrp"), "", [])
    try:
        tokens = tokenize(text)
    except TooLongError as error:
        return replace(example, problem=str(error))
    if not tokens:
        return replace(example, problem="the graph has no text")
    spans = token_spans(graph, tokens)
    if graph.nodes and not any(spans):
        return replace(example, problem="no node has a span within the text")
    if problems := replace(graph, nodes=[Node(n.label) for n in graph.nodes]).problems():
        example.problem = problems[0]
    example.target = " ".join(find_notation(notation).encode(graph).split())
    example.words = [
        (node.label, node.constant, spelling(tokens[span[0] - 1 : span[1]]))
        for node, span in zip(graph.nodes, spans, strict=True)
        if span and (node.label.startswith("_") or node.constant is not None)
    ]
    return example
