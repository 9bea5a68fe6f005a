"""Native EDS, as the LKB and PyDelphin write it.

>>> graph = decode('#7 {e2: e2:_rain_v_1<3:8>{e TENSE pres}[]}')
>>> print(encode(graph))
#7
{e2:
 e2:_rain_v_1<3:8>{e TENSE pres}[]
}
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from fairseq_eds.errors import FormatError
from fairseq_eds.formats.names import assemble, node_names, span_or_none
from fairseq_eds.formats.records import Record, bracketed
from fairseq_eds.graph import Edge, Graph, Node
from fairseq_eds.text.escapes import Escapes, quote, unquote_string

HEADER, JOINER, FOOTER = "", "\n", ""

_SYMBOLS = Escapes(r"[\s\x00-\x1f:,<(\[\]{}]|^[|#]")
_IDS = Escapes(r"[\s\x00-\x1f{}(]")
# The format has no comments, so a line that the parser refused says why after its id.
_FAILURE = re.compile(r"(?:(?P<id>.+?):)??error:(?P<cause>.*)", re.DOTALL)

_SYMBOL = r"[^\s:,<(\[\]{}]++"
# PyDelphin leaves quotes and backslashes in a constant unescaped, hence the second form.
_CONSTANT = r'"(?:[^"\\\n]|\\.)*+"(?=\))|".{0,200}?"(?=\))'
_OPENING = re.compile(
    rf"\s*+(?:#(?P<id>[^\s{{]++)\s*+)?\{{\s*+"
    rf"(?:(?P<top>(?!\|){_SYMBOL})?\s*+:(?=\s*+(?:[(|}}]|{_SYMBOL}\s*+:)))?"
    r"(?:\s*+\((?:cyclic)? ?(?:fragmented)?\))?"
)
_NODE = re.compile(
    rf"\s*+\|?\s*+(?P<name>{_SYMBOL})\s*+:\s*+(?P<label>{_SYMBOL})\s*+"
    r"(?:<(?P<start>-?[0-9]{1,15}):(?P<end>-?[0-9]{1,15})>\s*+)?"
    rf"(?:\((?P<constant>{_CONSTANT})\)\s*+)?"
    rf"(?:\{{\s*+(?P<type>{_SYMBOL})(?P<properties>[^{{}}\[\]]*+)\}}\s*+)?"
    r"\[(?P<edges>[^{}\[\]]*+)\]"
)


def split(lines: Iterable[str]) -> Iterator[Record]:
    return bracketed(lines, "{}", rf"\((?:{_CONSTANT})\)")


def decode(source: str) -> Graph:
    opening = _OPENING.match(source)
    if not opening:
        raise _unexpected(source, 0, "'{'", None)
    graph_id = opening["id"] and _IDS.undo(opening["id"])
    nodes = []
    edges: list[tuple[str, str, str]] = []
    position = opening.end()
    while match := _NODE.match(source, position):
        try:
            nodes.append(_decode_node(match))
            edges += [(match["name"], role, target) for role, target in _pairs(match["edges"])]
        except ValueError:
            break
        position = match.end()
    if source[position:].strip() != "}":
        raise _unexpected(source, position, "a node or '}'", graph_id)
    if not nodes and (failure := _FAILURE.fullmatch(graph_id or "")):
        return Graph(id=failure["id"], error=failure["cause"].replace("_", " "))
    return assemble(nodes, edges, opening["top"], graph_id)


def encode(graph: Graph, one_line: bool = False) -> str:
    names = node_names(graph)
    lines = ["{" + ("" if graph.top is None else names[graph.top] + ":")]
    lines += [
        f" {name}:{_encode_node(node, edges, names)}"
        for name, node, edges in zip(names, graph.nodes, graph.outgoing(), strict=True)
    ]
    body = ("" if one_line else "\n").join([*lines, "}"])
    heading = ":".join(
        filter(None, [graph.id, graph.error and f"error:{graph.error.replace(' ', '_')}"])
    )
    return f"#{_IDS.apply(heading)}" + (" " if one_line else "\n") + body if heading else body


def _decode_node(match: re.Match[str]) -> Node:
    return Node(
        _SYMBOLS.undo(match["label"]),
        span_or_none(int(match["start"]), int(match["end"])) if match["start"] else None,
        match["constant"] and unquote_string(match["constant"]),
        match["type"] and _SYMBOLS.undo(match["type"]),
        dict(_pairs(match["properties"] or "")),
        match["name"],
    )


def _pairs(source: str) -> list[tuple[str, str]]:
    pairs = map(str.split, source.split(",")) if source.strip() else ()
    return [(_SYMBOLS.undo(key), _SYMBOLS.undo(value)) for key, value in pairs]


def _encode_node(node: Node, edges: list[Edge], names: list[str]) -> str:
    escape = _SYMBOLS.apply
    text = escape(node.label)
    if node.span:
        text += f"<{node.span[0]}:{node.span[1]}>"
    if node.constant is not None:
        text += f"({quote(node.constant)})"
    if node.type or node.properties:
        text += _encode_variable(node.type, tuple(node.properties.items()))
    return text + f"[{', '.join(f'{escape(edge.role)} {names[edge.target]}' for edge in edges)}]"


@lru_cache(4096)
def _encode_variable(node_type: str | None, properties: tuple[tuple[str, str], ...]) -> str:
    escape = _SYMBOLS.apply
    values = ",".join(f" {escape(key)} {escape(value)}" for key, value in properties)
    return f"{{{escape(node_type or 'u')}{values}}}"


def _unexpected(source: str, position: int, expected: str, graph_id: str | None) -> FormatError:
    rest = source[position:].lstrip()
    line = source.count("\n", 0, len(source) - len(rest))
    found = repr(rest[:40].partition("\n")[0]) if rest else "the end of the file"
    return FormatError(f"expected {expected}, found {found}", line, graph_id)
