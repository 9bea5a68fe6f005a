"""MRP: one JSON object a line, as in the CoNLL 2019 and 2020 shared tasks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from fairseq_eds.errors import FormatError
from fairseq_eds.formats import json_fields as fields
from fairseq_eds.formats.json_fields import Object, optional, required
from fairseq_eds.formats.names import assemble
from fairseq_eds.formats.records import Record
from fairseq_eds.graph import Graph, Node

HEADER, JOINER, FOOTER = "", "", ""
# mtool skips a graph without a date. The real one would make each run's output differ.
_TIME = "1970-01-01"


def split(lines: Iterable[str]) -> Iterator[Record]:
    return (Record(number, line) for number, line in enumerate(lines, 1) if line.strip())


def decode(source: str) -> Graph:
    return fields.decode(source, _decode_graph)


def encode(graph: Graph) -> str:
    edges = [
        {"source": edge.source, "target": edge.target, "label": edge.role}
        | fields.present({"confidence": fields.rounded(edge.confidence)})
        for edge in graph.edges
    ]
    return fields.dump_object(
        {
            **fields.encode_notes(graph),
            "flavor": 1,
            "framework": "eds",
            "version": 1.1,
            "time": _TIME,
            "tops": [] if graph.top is None else [graph.top],
            "nodes": [_encode_node(position, node) for position, node in enumerate(graph.nodes)],
            "edges": edges,
        }
    )


def _decode_graph(data: Object) -> Graph:
    if not data.keys() & {"id", "nodes"}:
        raise FormatError("this object has neither 'id' nor 'nodes'")
    if (framework := optional(data, "framework", str) or "eds") != "eds":
        raise FormatError(f"the framework is {framework}, not eds")
    tops = optional(data, "tops", list) or []
    if len(tops) > 1:
        raise FormatError(f"an EDS has one top at most, and 'tops' names {len(tops)}")
    edges = {
        (_name(edge, "source"), required(edge, "label", str), _name(edge, "target")): edge
        for edge in optional(data, "edges", list) or []
    }
    nodes = [_decode_node(node) for node in optional(data, "nodes", list) or []]
    graph = assemble(nodes, edges, str(tops[0]) if tops else None)
    for position, edge in enumerate(edges.values()):
        if (confidence := optional(edge, "confidence", float, int)) is not None:
            graph.edges[position] = replace(graph.edges[position], confidence=confidence)
    return graph


def _name(data: object, key: str) -> str:
    return str(required(data, key, int, str))


def _decode_node(data: Object) -> Node:
    node = Node(required(data, "label", str), name=_name(data, "id"))
    spans = [span for a in optional(data, "anchors", list) or [] if (span := fields.decode_span(a))]
    if spans:
        node.span = min(start for start, _ in spans), max(end for _, end in spans)
    keys, values = (optional(data, key, list) or [] for key in ("properties", "values"))
    if len(keys) != len(values):
        raise FormatError(f"node {node.name} has {len(keys)} properties and {len(values)} values")
    for key, value in zip(map(str, keys), map(str, values), strict=True):
        if key.lower() == "carg":
            node.constant = value
        else:
            node.properties[key] = value
    node.type = optional(data, "type", str)
    node.confidence = optional(data, "confidence", float, int)
    return node


def _encode_node(position: int, node: Node) -> Object:
    properties = fields.present({"carg": node.constant}) | node.properties
    return fields.present(
        {
            "id": position,
            "label": node.label,
            "type": node.type,
            "properties": list(properties) or None,
            "values": list(properties.values()) or None,
            "anchors": node.span and [fields.encode_span(node.span)],
            "confidence": fields.rounded(node.confidence),
        }
    )
