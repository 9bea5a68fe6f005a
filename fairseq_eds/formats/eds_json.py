"""EDS-JSON, as PyDelphin writes it: a list of objects. Bare objects are read too."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from fairseq_eds.errors import FormatError
from fairseq_eds.formats import json_fields as fields
from fairseq_eds.formats.json_fields import Object, optional, required
from fairseq_eds.formats.names import assemble, node_names, roles_by_node
from fairseq_eds.formats.records import STRING, Record, bracketed
from fairseq_eds.graph import Edge, Graph, Node

HEADER, JOINER, FOOTER = "[", ",", "]\n"

_BETWEEN_GRAPHS = "[], \t\r\n"


def split(lines: Iterable[str]) -> Iterator[Record]:
    open_lists = line = 0
    for record in bracketed(lines, "{}", STRING):
        source = record.source.lstrip(_BETWEEN_GRAPHS)
        before = record.source.removesuffix(source)
        open_lists += before.count("[") - before.count("]")
        line = record.line + before.count("\n")
        if source:
            yield Record(line, source)
    if open_lists > 0:
        yield Record(line, "")


def decode(source: str) -> Graph:
    if not source:
        raise FormatError("the list of graphs has no closing ']'; the file may be cut short")
    return fields.decode(source, _decode_graph)


def encode(graph: Graph) -> str:
    names = node_names(graph)
    columns = zip(names, graph.nodes, roles_by_node(graph), graph.outgoing(), strict=True)
    return fields.dump_object(
        {
            **fields.encode_notes(graph),
            "top": None if graph.top is None else names[graph.top],
            "nodes": {name: _encode_node(*parts) for name, *parts in columns},  # type: ignore[arg-type]
        }
    )


def _decode_graph(data: Object) -> Graph:
    nodes = required(data, "nodes", dict)
    decoded = [_decode_node(name, node) for name, node in nodes.items()]
    edges = [(n, role, to) for n in nodes for role, to in _strings(nodes[n], "edges").items()]
    graph = assemble(decoded, edges, optional(data, "top", str))
    for position, (name, role, _) in enumerate(edges):
        if confidences := optional(nodes[name], "edge_confidence", dict):
            confidence = optional(confidences, role, float, int)
            graph.edges[position] = replace(graph.edges[position], confidence=confidence)
    return graph


def _decode_node(name: str, data: Object) -> Node:
    anchor = optional(data, "lnk", dict)
    return Node(
        required(data, "label", str),
        fields.decode_span(anchor) if anchor else None,
        optional(data, "carg", str),
        optional(data, "type", str),
        _strings(data, "properties"),
        name,
        optional(data, "confidence", float, int),
    )


def _strings(data: Object, key: str) -> dict[str, str]:
    table = optional(data, key, dict) or {}
    return {name: str(required(table, name, str, int)) for name in table}


def _encode_node(node: Node, targets: dict[str, str], edges: list[Edge]) -> Object:
    confidences = fields.present({edge.role: fields.rounded(edge.confidence) for edge in edges})
    return fields.present(
        {
            "label": node.label,
            "edges": targets,
            "lnk": node.span and fields.encode_span(node.span),
            "type": node.type,
            "properties": node.properties or None,
            "carg": node.constant,
            "confidence": fields.rounded(node.confidence),
            "edge_confidence": confidences or None,
        }
    )
