"""PENMAN, with the relations that PyDelphin gives an EDS.

PENMAN is a tree, so the root holds with ``:FRAGMENT`` whatever no edge leads to.

>>> print(encode(Graph([Node("_rain_v_1", (0, 4)), Node("_now_a_1")], top=0)))
(_1 / _rain_v_1
    :lnk "<0:4>"
    :FRAGMENT (_2 / _now_a_1))
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import penman

from fairseq_eds.errors import FormatError
from fairseq_eds.formats.names import assemble, node_names, span_or_none
from fairseq_eds.formats.records import STRING, Record, bracketed
from fairseq_eds.graph import Graph, Node
from fairseq_eds.spanning import Tree, spanning_trees
from fairseq_eds.text.escapes import LINE_BREAKS, Escapes, quote, unquote_string

HEADER, JOINER, FOOTER = "", "\n", ""

Branches = list[tuple[str, Any]]

_FRAGMENT, _INVERSE = ":FRAGMENT", "-of"
_SYMBOL = re.compile(r'(?!#)[^\s\x00-\x1f"()/:~]+')
_ROLES = Escapes(r'[\s\x00-\x1f"()/:~]|-(?=of$)|^F(?=RAGMENT$)|^i(?=nstance$)')
_METADATA = Escapes(rf"[{LINE_BREAKS}]|:(?=:)|^\s|\s$")
_SPAN = re.compile(r"<(-?[0-9]{1,15}):(-?[0-9]{1,15})>")


def split(lines: Iterable[str]) -> Iterator[Record]:
    for record in bracketed(lines, "()", rf"{STRING}|(?<!\S)#.*"):
        if any(line.lstrip()[:1] not in "#" for line in record.source.split("\n")):
            yield record


def decode(source: str) -> Graph:
    try:
        tree = penman.parse(source)
    except penman.DecodeError as error:
        raise FormatError(f"bad PENMAN: {error.message}", max((error.lineno or 1) - 1, 0)) from None
    notes = {key: _METADATA.undo(value) for key, value in tree.metadata.items()}
    try:
        graph = _decode_tree(tree, has_top=notes.get("top") != "none")
    except FormatError as error:
        raise FormatError(str(error), graph_id=notes.get("id")) from None
    graph.id, graph.text, graph.error = (
        notes.get("id") or None,
        notes.get("snt"),
        notes.get("error"),
    )
    if re.fullmatch("[0-9]{1,15}", notes.get("offset", "")):
        graph.offset = int(notes["offset"])
    return graph


def encode(graph: Graph) -> str:
    return penman.format(_to_tree(graph))


def to_graph(graph: Graph) -> penman.Graph:
    tree = _to_tree(graph)
    return penman.interpret(tree) if graph.nodes else penman.Graph(metadata=tree.metadata)


def _decode_tree(tree: penman.Tree, has_top: bool) -> Graph:
    named = [(name, branches) for name, branches in tree.nodes() if name]
    names = {name for name, _ in named}
    nodes, edges = [], []
    for name, branches in named:
        nodes.append(node := Node("", name=name))
        for relation, value in branches:
            target = value[0] if isinstance(value, tuple) else value
            if target is None:
                raise FormatError(f"the relation {relation} of {name} has no value")
            if relation == _FRAGMENT:
                continue
            role = _ROLES.undo(relation[1:].removesuffix(_INVERSE))
            if relation == "/" or (role.islower() and target not in names):
                _set_attribute(node, role, unquote_string(target) if target[0] == '"' else target)
            else:
                inverted = relation.endswith(_INVERSE)
                edges.append((target, role, name) if inverted else (name, role, target))
        if not node.label:
            raise FormatError(f"the node {name} has no predicate")
    return assemble(nodes, edges, nodes[0].name if nodes and has_top else None)


def _set_attribute(node: Node, key: str, value: str) -> None:
    match key:
        case "":
            node.label = value
        case "lnk":
            if not (span := _SPAN.fullmatch(value)):
                raise FormatError(f"the span of {node.name} is not <start:end>")
            node.span = span_or_none(int(span[1]), int(span[2]))
        case "carg":
            node.constant = value
        case "type":
            node.type = value
        case _:
            node.properties[key.upper()] = value


def _to_tree(graph: Graph) -> penman.Tree:
    notes = {"id": graph.id, "snt": graph.text, "offset": graph.offset, "error": graph.error}
    notes["top"] = "none" if graph.nodes and graph.top is None else None
    metadata = {key: _METADATA.apply(str(v)) for key, v in notes.items() if v is not None}
    if not graph.nodes:
        return penman.Tree((None, []), metadata)
    names = node_names(graph)
    taken = set(names)

    def convert(tree: Tree) -> tuple[str, Branches]:
        branches = _attributes(graph.nodes[tree.node], taken)
        for role, inverted, other in tree.branches:
            value = convert(other) if isinstance(other, Tree) else names[other]
            branches.append((f":{_ROLES.apply(role)}{_INVERSE * inverted}", value))
        return names[tree.node], branches

    root, *fragments = map(convert, spanning_trees(graph))
    root[1].extend((_FRAGMENT, fragment) for fragment in fragments)
    return penman.Tree(root, metadata)


def _attributes(node: Node, names: set[str]) -> Branches:
    def atom(text: str) -> str:
        return text if _SYMBOL.fullmatch(text) and text not in names else quote(text)

    branches: Branches = [("/", atom(node.label))]
    if node.span:
        branches.append((":lnk", f'"<{node.span[0]}:{node.span[1]}>"'))
    if node.constant is not None:
        branches.append((":carg", quote(node.constant)))
    if node.type:
        branches.append((":type", atom(node.type)))
    return branches + [(f":{_ROLES.apply(k).lower()}", atom(v)) for k, v in node.properties.items()]
