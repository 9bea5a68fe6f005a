"""Breadth first, with special tokens for variables, after SPRING (Bevilacqua et al. 2021).

A group is a node, all its edges that are not yet written, and ``<stop>``. A node is named as in
``dfs``. Each part of a disconnected graph begins with a group of its own.

>>> from fairseq_eds import Edge
>>> nodes = [Node("pron", (0, 1)), Node("_try_v_1", (2, 5)), Node("_go_v_1", (9, 11))]
>>> edges = [Edge(1, "ARG1", 0), Edge(1, "ARG2", 2), Edge(2, "ARG1", 0)]
>>> encode(Graph(nodes, edges, 1, "I try to go."))
'<v0> 1 v_1 :ARG1 <v1> 0 pron :ARG2 <v2> 3 v_1 <stop> <v1> :ARG1-of <v2> <stop>'
"""

from collections import deque

from fairseq_eds.graph import Graph, Node
from fairseq_eds.notations import Mended
from fairseq_eds.notations.skeleton import GENERIC_ROLE, Syntax
from fairseq_eds.notations.symbols import NO_TOP, Name, Role, Variables, read_items, spell_briefly

STOP = "<stop>"


def _write(skeleton: Graph) -> str:
    links: list[list[tuple[Role, int]]] = [
        [(Role(edge.role), edge.target) for edge in edges] for edges in skeleton.outgoing()
    ]
    for edge in skeleton.edges:
        if edge.source != edge.target:
            links[edge.target].append((Role(edge.role, True), edge.source))
    variables, done = Variables(), set()
    queue: deque[int] = deque()

    def name(position: int) -> str:
        if position in variables:
            return variables[position]
        queue.append(position)
        node = skeleton.nodes[position]
        return spell_briefly(Name(variables[position], node.span, node.label))

    symbols = [NO_TOP] * (skeleton.top is None and bool(links))
    for root in [skeleton.top or 0, *range(len(links))] if links else ():
        head = None if root in variables else name(root)
        while queue:
            node = queue.popleft()
            edges = [f"{role} {name(other)}" for role, other in links[node] if other not in done]
            if head or edges:
                symbols += [head or name(node), *edges, STOP]
            done.add(node)
            head = None
    return " ".join(symbols)


def _read(line: str, mended: Mended) -> Graph:
    rest = line.lstrip().removeprefix(NO_TOP)
    nodes: list[Node] = []
    skeleton = Graph(nodes)
    known: dict[str | None, int] = {}

    def find(name: Name) -> int:
        if name.variable and name.variable in known and not name.label:
            mended["malformed name"] += len(name.symbols) > 1
        else:
            known[name.variable] = len(nodes)
            nodes.append(name.node(spell_briefly, mended))
        return known[name.variable]

    head: int | None = None
    role: Role | None = None
    for item in read_items(rest, [STOP], mended):
        if isinstance(item, Name) and role and head is not None:
            skeleton.edges.append(role.edge(head, find(item)))
        elif isinstance(item, Name) and item.label and head is not None:
            mended["generic role"] += 1
            skeleton.edges.append(Role(GENERIC_ROLE).edge(head, find(item)))
        elif isinstance(item, Name) and (item.label or (item.variable and item.variable in known)):
            mended["missing stop"] += head is not None
            head = find(item)
        else:
            mended["dropped token"] += (role is not None) + (head is None or isinstance(item, Name))
            head = None if item == STOP else head
        role = item if isinstance(item, Role) and head is not None else None
    mended["trailing role"] += role is not None
    mended["missing stop"] += head is not None
    skeleton.top = 0 if nodes and rest == line.lstrip() else None
    return skeleton


_SYNTAX = Syntax(_write, _read)
encode, decode, repair = _SYNTAX.encode, _SYNTAX.decode, _SYNTAX.repair
