"""Convert between our graph and PyDelphin's."""

from delphin import eds
from delphin.lnk import Lnk

from fairseq_eds.formats.names import assemble, node_names, roles_by_node, span_or_none
from fairseq_eds.graph import Graph, Node


def from_eds(source: eds.EDS) -> Graph:
    nodes = [
        Node(n.predicate, span_or_none(n.cfrom, n.cto), n.carg, n.type, dict(n.properties), n.id)
        for n in source.nodes
    ]
    edges = [(n.id, role, target) for n in source.nodes for role, target in sorted(n.edges.items())]
    graph = assemble(nodes, edges, source.top, source.identifier)
    graph.text = source.surface
    return graph


def to_eds(graph: Graph) -> eds.EDS:
    names = node_names(graph)
    nodes = [
        eds.Node(
            name,
            node.label,
            type=node.type,
            edges=roles,
            properties=dict(node.properties),
            carg=node.constant,
            lnk=Lnk.charspan(*node.span) if node.span else None,
        )
        for name, node, roles in zip(names, graph.nodes, roles_by_node(graph), strict=True)
    ]
    top = None if graph.top is None else names[graph.top]
    return eds.EDS(top, nodes, surface=graph.text, identifier=graph.id)
