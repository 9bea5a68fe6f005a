"""Turn one gold graph into one training example."""

from dataclasses import dataclass, field, replace

from fairseq_eds.data.layout import GOLD_FORMATS
from fairseq_eds.errors import FormatError, TooLongError
from fairseq_eds.graph import DRS, EDS, Graph, Node
from fairseq_eds.notations import ANCHORED, find_notation, source_line
from fairseq_eds.notations.anchoring import token_spans
from fairseq_eds.text.markup import strip_markup
from fairseq_eds.text.tokens import spelling, tokenize
from fairseq_eds.validity import problems


@dataclass
class Example:
    """*gold* is the graph as a file has it, and *source* the symbols that a flat model reads.

    *words* pairs each node that has a lemma or constant with its text. *problem* says why the
    graph cannot be learnt from, if it cannot.
    """

    id: str | None
    text: str
    gold: str
    source: str = ""
    target: str = ""
    words: list[tuple[str, str | None, str]] = field(default_factory=list)
    problem: str | None = None


def make_example(notation: str, framework: str, release: str | None, graph: Graph) -> Example:
    if graph.framework != framework:
        raise FormatError(f"this is {graph.framework.upper()}, among {framework.upper()}")
    graph = strip_markup(graph) if framework == EDS else graph
    # A source is one line. A space in place of each break keeps the offsets.
    text = (graph.text or "").replace("\n", " ").replace("\r", " ")
    graph = replace(graph, text=text)
    example = Example(
        graph.id, text, graph.encode(GOLD_FORMATS[framework]) + "\n" * (framework == DRS)
    )
    try:
        tokens = tokenize(text)
    except TooLongError as error:
        return replace(example, problem=str(error))
    if not tokens:
        return replace(example, problem="the graph has no text")
    spans = token_spans(graph, tokens)
    if graph.nodes and not any(spans) and (framework == EDS or notation == ANCHORED):
        return replace(example, problem="no node has a span within the text")
    module = find_notation(notation, framework)
    example.source = "" if notation == ANCHORED else source_line(module, text)
    if framework != EDS:
        if found := problems(graph, release):
            return replace(example, problem=f"ill-formed ({found[0].partition(':')[0]})")
    elif found := problems(replace(graph, nodes=[Node(node.label) for node in graph.nodes])):
        example.problem = found[0]
    example.target = " ".join(module.encode(graph).split())
    example.words = [
        (node.label, node.constant, spelling(tokens[span[0] - 1 : span[1]]))
        for node, span in zip(graph.nodes, spans, strict=True)
        if span and framework == EDS and (node.label.startswith("_") or node.constant is not None)
    ]
    return example
