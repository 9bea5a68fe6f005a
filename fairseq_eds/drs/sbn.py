"""Simplified Box Notation (Bos 2023) as a graph, and the rules of its official scorer.

Any line has a graph that gives it back, since a scorer must be able to read ill-formed ones.
Boxes and synsets stand in the line's order. An argument that names no node is a constant.

>>> graph = to_graph('male.n.02 Name "Kim Lee" NEGATION <1 snore.v.01 Agent -1')
>>> [node.label for node in graph.nodes]
['box', 'male.n.02', 'box', 'snore.v.01', '"Kim Lee"']
>>> problems(to_graph("snore.v.01 Agent -1"))
['index out of range: Agent -1']
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import count

from fairseq_eds.drs.clauses import REF, Clause
from fairseq_eds.drs.signature import ALL_ROLES, BOX, COMPARISONS, CONSTANT, REFERENT
from fairseq_eds.graph import SBN, Edge, Graph, Node

SYNSET, MEMBER = "s", "member"
SYNSET_PATTERN = re.compile(r".+\.[nvarx]\.[0-9]+")
RELATIONS = frozenset(
    """ALTERNATION ATTRIBUTION COMMENTARY CONDITION CONJUNCTION CONSEQUENCE CONTINUATION CONTRAST
    ELABORATION EXPLANATION NECESSITY NEGATION POSSIBILITY PRECONDITION RESULT SOURCE""".split()  # noqa: SIM905
)
_OPERATORS = frozenset(f"{COMPARISONS} ANA BOT EPR ESU MOR TCT TOP TSU".split())
_ROLES = ALL_ROLES | {"Affectee", "FeatureOf", "InstanceOf", "Proposition", "QuantityOf"}

_INDEX = re.compile(r"[-+<>][0-9]{1,9}")
_TOKEN = re.compile(r'"[^"]{1,500}"(?!\S)|\S+')


def to_graph(line: str) -> Graph:
    nodes = [Node("box", type=BOX)]
    graph = Graph(nodes, framework=SBN)
    ranks: dict[str, list[int]] = {BOX: [0], SYNSET: []}
    pending = []
    tokens = _TOKEN.findall(" ".join(line.split()))[::-1]
    while tokens:
        if _is_synset(token := tokens.pop()):
            graph.edges.append(Edge(ranks[BOX][-1], MEMBER, len(nodes)))
            ranks[SYNSET].append(len(nodes))
            nodes.append(Node(token, type=SYNSET))
            continue
        takes = tokens and _is_known(token) and not _is_head(tokens[-1])
        argument = tokens.pop() if takes else ""
        if token in RELATIONS and _INDEX.fullmatch(argument):
            if offset := _offset(argument):
                earlier = max(len(ranks[BOX]) + offset, 0)
                pending.append((len(nodes), token, argument, BOX, earlier))
            ranks[BOX].append(len(nodes))
            nodes.append(Node("box", type=BOX, properties={token: argument}))
        else:
            kind = BOX if argument[:1] in "<>" else SYNSET
            is_index = _INDEX.fullmatch(argument) and (kind == SYNSET or token in _ROLES)
            rank = len(ranks[kind]) - 1 + _offset(argument) if is_index else -1
            pending.append((len(nodes) - 1, token, argument, kind, rank))
    for node, role, argument, kind, rank in pending:
        if not 0 <= rank < len(ranks[kind]):
            graph.edges.append(Edge(node, role, len(nodes)))
            nodes.append(Node(argument, type=CONSTANT))
        elif role in RELATIONS:
            graph.edges.append(Edge(ranks[kind][rank], role, node))
        else:
            graph.edges.append(Edge(node, role, ranks[kind][rank]))
    return graph if len(nodes) > 1 else Graph(framework=SBN)


def to_line(graph: Graph) -> str:
    counts, ranks, latest = {BOX: 0, SYNSET: 0, CONSTANT: 0}, [], []
    for node in graph.nodes:
        ranks.append(counts[node.type or SYNSET])
        counts[node.type or SYNSET] += 1
        latest.append({kind: count - 1 for kind, count in counts.items()})
    tokens: list[str] = []
    for place, (node, edges) in enumerate(zip(graph.nodes, graph.outgoing(), strict=True)):
        tokens += [node.label] if node.type == SYNSET else map(" ".join, node.properties.items())
        for edge in filter(lambda edge: is_written(graph, edge), edges):
            target = graph.nodes[edge.target]
            offset = f"{ranks[edge.target] - latest[place][target.type or SYNSET]:+}"
            if target.type == CONSTANT and edge.role in node.properties:
                continue
            to_box = offset.replace("-", "<").replace("+", ">")
            tokens += [
                edge.role,
                {SYNSET: offset, BOX: to_box}.get(target.type or "", target.label),
            ]
    return " ".join(filter(None, tokens))


def to_clauses(graph: Graph) -> list[Clause]:
    """Spell the graph out as clauses, with a referent for each synset."""
    numbers = {kind: count(1) for kind in (BOX, SYNSET)}
    names = [
        '"' + node.label.strip('"') + '"'
        if node.type == CONSTANT
        else f"{BOX if node.type == BOX else REFERENT}{next(numbers[node.type or SYNSET])}"
        for node in graph.nodes
    ]
    homes = {
        edge.target: edge.source
        for edge in graph.edges
        if not is_written(graph, edge) and edge.role == MEMBER
    }
    clauses = []
    for place, (node, edges) in enumerate(zip(graph.nodes, graph.outgoing(), strict=True)):
        box, own = names[homes.get(place, place)], [names[place]] * (node.type == SYNSET)
        if own:
            lemma, *sense = node.label.rsplit(".", 2)
            clauses += [
                Clause(REF, (box, *own)),
                Clause(lemma, (box, f'"{".".join(sense)}"', *own)),
            ]
        clauses += [Clause(e.role, (box, *own, names[e.target])) for e in edges if e.role != MEMBER]
    return clauses


def is_written(graph: Graph, edge: Edge) -> bool:
    """A line implies which box a synset is in, and a box itself holds the relation to it."""
    from_box = graph.nodes[edge.source].type == BOX
    to_constant = graph.nodes[edge.target].type == CONSTANT
    return to_constant or not from_box or not (edge.role == MEMBER or edge.role in RELATIONS)


def problems(graph: Graph) -> list[str]:
    found = [problem for _, problem in bad_edges(graph)]
    if not found and (nodes := cycle(graph)):
        found.append(f"cycle: {' '.join(graph.nodes[node].label for node in nodes)}")
    return found


def bad_edges(graph: Graph) -> Iterator[tuple[Edge, str]]:
    for edge in filter(lambda edge: is_written(graph, edge), graph.edges):
        source, target = graph.nodes[edge.source], graph.nodes[edge.target]
        argument = target.label if target.type == CONSTANT else "node"
        if not _is_known(edge.role):
            yield edge, f"unknown role: {edge.role}"
        elif not argument or (edge.role in RELATIONS and not _INDEX.match(argument)):
            yield edge, f"missing argument: {edge.role}"
        elif _INDEX.match(argument):
            yield edge, f"index out of range: {edge.role} {argument}"
        elif argument[0] == '"' and not re.fullmatch('"[^"]+"', argument):
            yield edge, f"unclosed name: {edge.role} {argument}"
        elif source.type == BOX and edge.source == 0:
            yield edge, f"role without a synset: {edge.role}"


def cycle(graph: Graph) -> list[int]:
    """Return the nodes of a cycle, with the first again at the end, if there is one."""
    sources = defaultdict(list)
    for edge in graph.edges:
        sources[edge.target].append(edge.source)
    try:
        TopologicalSorter(sources).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _offset(index: str) -> int:
    return int(index.replace("<", "-").replace(">", "+"))


def _is_synset(token: str) -> bool:
    return token[0] != '"' and SYNSET_PATTERN.fullmatch(token) is not None


def _is_head(token: str) -> bool:
    return token in RELATIONS or _is_synset(token)


def _is_known(role: str) -> bool:
    return role in _ROLES or role in _OPERATORS or role in RELATIONS
