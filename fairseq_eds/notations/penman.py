"""Chong's (2022) simplified PENMAN: a node's span and label are its name.

Only what is connected to the top is written.

>>> from fairseq_eds import Edge, Node
>>> nodes = [Node("udef_q", (0, 4)), Node("_dog_n_1", (0, 4)), Node("_bark_v_1", (5, 9))]
>>> encode(Graph(nodes, [Edge(0, "BV", 1), Edge(2, "ARG1", 1)], 2, "Dogs bark."))
'( < 1 1 > v_1 :ARG1 ( < 0 0 > n_1 :BV-of ( < 0 0 > udef_q ) ) )'
>>> line, mended = repair("( < 1 1 > v _1 :ARG1 < 0 0 > n_1 ) :ARG2", "Dogs bark.")
>>> line, sorted(mended)
('( < 1 1 > v_1 :ARG1 ( < 0 0 > n_1 ) )', ['dropped token', 'missing bracket', 'rejoined label'])
"""

from fairseq_eds.graph import Graph
from fairseq_eds.notations import Mended
from fairseq_eds.notations.brackets import BRACKETS, TreeReader, write_tree
from fairseq_eds.notations.skeleton import Syntax
from fairseq_eds.notations.symbols import Name, read_items
from fairseq_eds.spanning import spanning_trees


def _write(skeleton: Graph) -> str:
    def name(position: int) -> str:
        node = skeleton.nodes[position]
        return _spell(Name(None, node.span, node.label))

    return " ".join(write_tree(tree, name, name) for tree in spanning_trees(skeleton)[:1])


def _read(line: str, mended: Mended) -> Graph:
    return TreeReader(read_items(line, BRACKETS, mended), _spell, _key, mended).read(several=False)


def _spell(name: Name) -> str:
    first, last = name.span or ("", "")
    return f"< {first} {last} > {name.label}"


def _key(name: Name) -> tuple | None:
    return (name.span, name.label) if name.label else None


_SYNTAX = Syntax(_write, _read)
encode, decode, repair = _SYNTAX.encode, _SYNTAX.decode, _SYNTAX.repair
