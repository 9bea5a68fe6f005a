"""Depth first, with special tokens for variables, after SPRING (Bevilacqua et al. 2021).

A node is its variable, its token or its first and last, and its label. Later the variable alone
stands for it. Each part of a disconnected graph is a tree of its own.

>>> from fairseq_eds import Edge, Node
>>> nodes = [Node("pron", (0, 1)), Node("_try_v_1", (2, 5)), Node("_go_v_1", (9, 11))]
>>> edges = [Edge(1, "ARG1", 0), Edge(1, "ARG2", 2), Edge(2, "ARG1", 0)]
>>> encode(Graph(nodes, edges, 1, "I try to go."))
'( <v0> 1 v_1 :ARG1 ( <v1> 0 pron ) :ARG2 ( <v2> 3 v_1 :ARG1 <v1> ) )'
"""

from fairseq_eds.graph import Graph
from fairseq_eds.notations import Mended
from fairseq_eds.notations.brackets import BRACKETS, TreeReader, write_tree
from fairseq_eds.notations.skeleton import Syntax
from fairseq_eds.notations.symbols import NO_TOP, Name, Variables, read_items, spell_briefly
from fairseq_eds.spanning import spanning_trees


def _write(skeleton: Graph) -> str:
    variables = Variables()

    def introduce(position: int) -> str:
        node = skeleton.nodes[position]
        return spell_briefly(Name(variables[position], node.span, node.label))

    trees = [write_tree(t, introduce, variables.__getitem__) for t in spanning_trees(skeleton)]
    return " ".join([NO_TOP] * (skeleton.top is None and bool(trees)) + trees)


def _read(line: str, mended: Mended) -> Graph:
    rest = line.lstrip().removeprefix(NO_TOP)
    items = read_items(rest, BRACKETS, mended)
    skeleton = TreeReader(items, spell_briefly, lambda n: n.variable, mended).read(several=True)
    skeleton.top = skeleton.top if rest == line.lstrip() else None
    return skeleton


_SYNTAX = Syntax(_write, _read)
encode, decode, repair = _SYNTAX.encode, _SYNTAX.decode, _SYNTAX.repair
