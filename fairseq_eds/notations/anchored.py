"""The anchored notation: one step for each node, in the order in which their spans end.

A step gives the node's last token, label and first token, then its type and properties, its
edges by the number of their target, and ``^`` if it is the top. All numbers count from 1.

>>> from fairseq_eds.formats import eds
>>> graph = eds.decode('''{e2:
...  e2:_bark_v_1<5:9>{e TENSE pres}[ARG1 x3]
...  _1:udef_q<0:4>[BV x3]
...  x3:_dog_n_1<0:4>{x NUM pl}[]
... }''')
>>> graph.text = "Dogs bark."
>>> line = encode(graph)
>>> line
'>1 _*_n_1 <1 {x|NUM=pl} >1 udef_q <1 :BV #1 >2 _*_v_1 <2 {e|TENSE=pres} :ARG1 #1 ^'
>>> decode(line, "Dogs bark.", Lexicon()).nodes[0].label
'_dog_n_1'
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from fairseq_eds.graph import Edge, Graph, Node
from fairseq_eds.lexicon.labels import label_of
from fairseq_eds.lexicon.lookup import Lexicon
from fairseq_eds.notations import Mended
from fairseq_eds.notations.anchoring import anchor
from fairseq_eds.text.escapes import Escapes
from fairseq_eds.text.tokens import Token, spelling, tokenize

_LABELS = Escapes(r"\s|^[><{:#^]")
_FEATURES = Escapes(r"[\s|=}]")
_NUMBER = re.compile(r"[><#][0-9]{1,6}")


@dataclass(slots=True)
class Step:
    """A node. *bundle* is its type and properties; *edges* maps roles to the numbers of steps."""

    end: int
    label: str
    start: int
    bundle: str = ""
    edges: dict[str, int] = field(default_factory=dict)
    is_top: bool = False


def encode(graph: Graph) -> str:
    return write_steps(to_steps(graph, tokenize(graph.text or "")))


def decode(line: str, text: str, lexicon: Lexicon) -> Graph:
    """Return a valid graph for any *line*."""
    tokens = tokenize(text)
    return to_graph(repair_steps(read_steps(line), len(tokens)), text, tokens, lexicon)


def repair(line: str, text: str) -> tuple[str, Mended]:
    repaired = write_steps(repair_steps(read_steps(line), len(tokenize(text))))
    return repaired, +Mended({"malformed line": repaired.split() != line.split()})


def repair_steps(steps: Sequence[Step], token_count: int) -> list[Step]:
    """Drop nodes without a label, edges to no node and further tops; pull spans into the text."""
    kept = [number for number, step in enumerate(steps, 1) if step.label and token_count]
    numbers = {old: new for new, old in enumerate(kept, 1)}
    top = next((number for number in kept if steps[number - 1].is_top), None)
    repaired = []
    for number in kept:
        step = steps[number - 1]
        end = min(max(step.end, 1), token_count)
        edges = {role: numbers[target] for role, target in step.edges.items() if target in numbers}
        start = min(max(step.start, 1), end)
        repaired.append(Step(end, step.label, start, step.bundle, edges, number == top))
    return repaired


def to_steps(graph: Graph, tokens: Sequence[Token]) -> list[Step]:
    spans = anchor(graph, tokens)
    numbers = {node: number for number, node in enumerate(spans, 1)}
    outgoing = graph.outgoing()
    return [
        Step(
            end,
            label_of(graph.nodes[node]),
            start,
            _write_bundle(graph.nodes[node]),
            {edge.role: numbers[edge.target] for edge in sorted(outgoing[node])},
            node == graph.top,
        )
        for node, (start, end) in spans.items()
    ]


def to_graph(steps: Sequence[Step], text: str, tokens: Sequence[Token], lexicon: Lexicon) -> Graph:
    """Return the graph of valid *steps*, with its nodes and edges in their order."""
    graph = Graph(text=text)
    for position, step in enumerate(steps):
        words = spelling(tokens[step.start - 1 : step.end]) if "*" in step.label else ""
        predicate, constant = lexicon.restore(step.label, words)
        span = tokens[step.start - 1].start, tokens[step.end - 1].end
        node_type, properties = _read_bundle(step.bundle)
        graph.nodes.append(Node(predicate, span, constant, node_type, properties.copy()))
        graph.edges += [Edge(position, role, target - 1) for role, target in step.edges.items()]
        if step.is_top:
            graph.top = position
    return graph


def write_steps(steps: Sequence[Step]) -> str:
    symbols = []
    for step in steps:
        symbols += [f">{step.end}", _LABELS.apply(step.label), f"<{step.start}", step.bundle]
        for role, target in step.edges.items():
            symbols += [f":{_FEATURES.apply(role)}", f"#{target}"]
        symbols.append("^" * step.is_top)
    return " ".join(filter(None, symbols))


def read_steps(line: str) -> list[Step]:
    """Read what can be read. A symbol that is out of place is skipped."""
    steps: list[Step] = []
    role = ""
    for symbol in line.split():
        kind, number = symbol[0], _number(symbol)
        if kind == ">" and number is not None:
            steps.append(Step(number, "", number))
        elif not steps:
            continue
        elif kind == "<" and number is not None:
            steps[-1].start = number
        elif kind == "#" and number is not None and role:
            steps[-1].edges.setdefault(role, number)
        elif kind == "{":
            steps[-1].bundle = symbol
        elif symbol == "^":
            steps[-1].is_top = True
        elif kind not in "><#:^":
            steps[-1].label = steps[-1].label or _LABELS.undo(symbol)
        role = _FEATURES.undo(symbol[1:]) if kind == ":" else ""
    return steps


@lru_cache(4096)
def _number(symbol: str) -> int | None:
    return int(symbol[1:]) if _NUMBER.fullmatch(symbol) else None


def _write_bundle(node: Node) -> str:
    if not node.type and not node.properties:
        return ""
    escape = _FEATURES.apply
    pairs = [f"{escape(key)}={escape(value)}" for key, value in node.properties.items()]
    return "{" + "|".join([escape(node.type or ""), *sorted(pairs, key=_property_rank)]) + "}"


_PROPERTY_ORDER = ("PERS", "NUM", "GEND", "IND", "PT", "SF", "TENSE", "MOOD", "PROG", "PERF")


def _property_rank(pair: str) -> tuple[int, str]:
    key = pair.partition("=")[0]
    return _PROPERTY_ORDER.index(key) if key in _PROPERTY_ORDER else len(_PROPERTY_ORDER), key


@lru_cache(4096)
def _read_bundle(bundle: str) -> tuple[str | None, dict[str, str]]:
    node_type, *features = bundle[1:-1].split("|")
    pairs = (feature.partition("=") for feature in features)
    undo = _FEATURES.undo
    return undo(node_type) or None, {undo(key): undo(v) for key, _, v in pairs if key and v}
