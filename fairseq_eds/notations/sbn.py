"""Simplified Box Notation of release 5.1.0. It has no variables, and so is its own target."""

from dataclasses import replace

from fairseq_eds.drs.sbn import SYNSET, to_graph, to_line
from fairseq_eds.graph import SBN, Graph
from fairseq_eds.notations import Mended
from fairseq_eds.validity import repaired

FRAMEWORK = SBN


def encode(graph: Graph) -> str:
    return to_line(graph)


def repair(line: str, text: str) -> tuple[str, Mended]:
    graph, mended = repaired(to_graph(line))
    return to_line(graph) if any(node.type == SYNSET for node in graph.nodes) else "", mended


def decode(line: str, text: str, lexicon: object = None) -> Graph:
    return replace(to_graph(line), text=text)
