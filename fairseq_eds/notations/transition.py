"""Arc-eager actions that build the nodes from left to right, after Buys and Blunsom (2017).

The state is a stack, and the latest node, which is not yet on it.

``<shift>`` NAME  pushes the latest node, and makes a new one from its tokens and label
``:ROLE``         adds an edge from the latest node to the top of the stack; ``-of`` turns it round
``<cross>`` N     lets the next edge reach the Nth node of the stack instead; 0 is the latest node
``<reduce>``      pops the stack
``<top>``         makes the latest node the graph's top

The oracle adds each edge as soon as both its nodes exist, and pops a node as soon as it can.
Since edges pop nothing, a node can have any number of them.

>>> from fairseq_eds import Edge, Node
>>> nodes = [Node("pron", (0, 1)), Node("_try_v_1", (2, 5)), Node("_go_v_1", (9, 11))]
>>> edges = [Edge(1, "ARG1", 0), Edge(1, "ARG2", 2), Edge(2, "ARG1", 0)]
>>> encode(Graph(nodes, edges, 1, "I try to go."))
'<shift> 0 pron <shift> 1 v_1 <top> :ARG1 <shift> 3 v_1 :ARG2-of <reduce> :ARG1 <reduce>'
"""

from collections import defaultdict

from fairseq_eds.graph import Graph
from fairseq_eds.notations import Mended
from fairseq_eds.notations.skeleton import Syntax
from fairseq_eds.notations.symbols import Item, Name, Role, read_items, spell_briefly

SHIFT, REDUCE, CROSS, TOP = ACTIONS = ("<shift>", "<reduce>", "<cross>", "<top>")


def _write(skeleton: Graph) -> str:
    roles: list[defaultdict[int, list[Role]]] = [defaultdict(list) for _ in skeleton.nodes]
    last_needed = list(range(len(roles)))
    for edge in skeleton.edges:
        earlier, later = sorted((edge.source, edge.target))
        roles[later][earlier].append(Role(edge.role, edge.source < edge.target))
        last_needed[earlier] = max(last_needed[earlier], later)
    actions: list[object] = []
    stack: list[int] = []
    for latest, (node, waiting) in enumerate(zip(skeleton.nodes, roles, strict=True)):
        actions += [SHIFT, spell_briefly(Name(None, node.span, node.label))]
        actions += [TOP] * (latest == skeleton.top)
        while stack:
            actions += waiting.pop(stack[-1], ())
            if last_needed[stack[-1]] > latest:
                break
            actions.append(REDUCE)
            stack.pop()
        stack.append(latest)
        for other in sorted(waiting, reverse=True):
            depth = len(stack) - 1 - stack.index(other)
            actions += [f"{CROSS} {depth} {role}" for role in waiting[other]]
    return " ".join(map(str, actions))


def _read(line: str, mended: Mended) -> Graph:
    skeleton = Graph()
    stack: list[int] = []  # With the latest node at its end.
    depth = 1
    items = read_items(line, ACTIONS, mended)
    neighbours: list[Item | None] = [None, *items, None]
    for before, item, after in zip(neighbours, items, neighbours[2:], strict=False):
        if isinstance(item, Name) and before == CROSS and _is_depth(item):
            mended["impossible action"] += not isinstance(after, Role)
            depth = int(item.symbols[0])
            continue
        if isinstance(item, Name) and (item.label or before == SHIFT):
            # Without a node here, every later edge would reach to the wrong depth.
            mended["missing shift"] += before != SHIFT
            stack.append(len(skeleton.nodes))
            skeleton.nodes.append(item.node(spell_briefly, mended))
        elif isinstance(item, Role) and depth < len(stack):
            skeleton.edges.append(item.edge(stack[-1], stack[-1 - depth]))
        elif item == REDUCE and len(stack) > 1:
            del stack[-2]
        elif item == TOP and stack and skeleton.top is None:
            skeleton.top = stack[-1]
        elif not (item == SHIFT and isinstance(after, Name)) and not (
            item == CROSS and _is_depth(after)
        ):
            mended["impossible action"] += 1
        depth = 1
    return skeleton


def _is_depth(item: Item | None) -> bool:
    return isinstance(item, Name) and item.span is not None and len(item.symbols) == 1


_SYNTAX = Syntax(_write, _read)
encode, decode, repair = _SYNTAX.encode, _SYNTAX.decode, _SYNTAX.repair
