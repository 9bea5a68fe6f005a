"""What the flat notations write: labels without lemmas on Moses tokens, the edges and the top.

A skeleton is a ``Graph`` whose spans are a first and a last token, counted from 0, and whose
labels and roles are single symbols.

>>> graph = Graph([Node("_rain_v_1", (3, 8))], top=0, text="It rains.")
>>> [(node.label, node.span) for node in to_skeleton(graph).nodes]
[('v_1', (1, 1))]
>>> from_skeleton(to_skeleton(graph), "It rains.", Lexicon()) == graph
True
"""

import re
from collections.abc import Callable

from fairseq_eds.graph import Edge, Graph, Node
from fairseq_eds.lexicon.labels import LEMMA, without_lemma
from fairseq_eds.lexicon.lookup import Lexicon
from fairseq_eds.notations import Mended
from fairseq_eds.notations.anchoring import anchor, borrow_spans
from fairseq_eds.text.escapes import Escapes
from fairseq_eds.text.moses import moses_tokens
from fairseq_eds.text.tokens import spelling

# What completes an edge. ARG is DELPH-IN's role for an argument of no known kind.
GENERIC_LABEL, GENERIC_ROLE = "generic", "ARG"

_SURFACE = re.compile(r"[a-z](?:_[^_]*)?|/.+_u_unknown")
_LABELS = Escapes(rf"[\s()<>:]|^[_0-9-]|_$|^{GENERIC_LABEL}$")
_ROLES = Escapes(r"[\s()<>:]|-(?=of$)")


def to_skeleton(graph: Graph) -> Graph:
    spans = anchor(graph, moses_tokens(graph.text or ""))
    places = {node: place for place, node in enumerate(spans)}
    nodes = [Node(_symbol(graph.nodes[n].label), (a - 1, b - 1)) for n, (a, b) in spans.items()]
    edges = [Edge(places[e.source], _ROLES.apply(e.role), places[e.target]) for e in graph.edges]
    return Graph(nodes, sorted(edges), None if graph.top is None else places[graph.top])


def from_skeleton(skeleton: Graph, text: str, lexicon: Lexicon) -> Graph:
    """Restore character spans, and what the words say of lemmas and constants."""
    tokens = moses_tokens(text)
    nodes = []
    for node in skeleton.nodes:
        first, last = node.span or (0, len(tokens) - 1)
        words = spelling(tokens[first : last + 1])
        predicate, constant = lexicon.restore_bare(_label(node.label), words)
        nodes.append(Node(predicate, (tokens[first].start, tokens[last].end), constant))
    edges = [Edge(e.source, _ROLES.undo(e.role), e.target) for e in skeleton.edges]
    return Graph(nodes, edges, skeleton.top, text)


class Syntax:
    """Derive a notation's three functions from a writer of skeletons and a forgiving reader.

    The reader takes any line, and counts in its second argument what it had to mend.
    """

    def __init__(self, write: Callable[[Graph], str], read: Callable[[str, Mended], Graph]) -> None:
        self._write, self._read = write, read

    def encode(self, graph: Graph) -> str:
        return self._write(to_skeleton(graph))

    def repair(self, line: str, text: str) -> tuple[str, Mended]:
        skeleton = self._skeleton(line, text, mended := Mended())
        return self._write(skeleton) if +mended else line, +mended

    def decode(self, line: str, text: str, lexicon: Lexicon) -> Graph:
        return from_skeleton(self._skeleton(line, text, Mended()), text, lexicon)

    def _skeleton(self, line: str, text: str, mended: Mended) -> Graph:
        skeleton, last = self._read(line, mended), len(moses_tokens(text)) - 1
        if last < 0 or all(node.label == GENERIC_LABEL for node in skeleton.nodes):
            mended["dropped token"] += len(skeleton.nodes)
            return Graph()
        spans = borrow_spans(skeleton, [node.span for node in skeleton.nodes], (0, last))
        for node, span in zip(skeleton.nodes, spans, strict=True):
            within = min(*span, last), min(max(span), last)
            mended["span"] += within != node.span and node.label != GENERIC_LABEL
            node.span = within
        return skeleton


def _symbol(predicate: str) -> str:
    label = without_lemma(predicate)
    if label != predicate and _SURFACE.fullmatch(bare := label[len(LEMMA) :].removeprefix("_")):
        return _LABELS.apply(bare)
    # The mark keeps an abstract predicate such as "a" apart from a word's label.
    return _LABELS.apply(predicate) + "!" * bool(_SURFACE.fullmatch(predicate.rstrip("!")))


def _label(symbol: str) -> str:
    label = _LABELS.undo(symbol)
    if label.endswith("!") and _SURFACE.fullmatch(label.rstrip("!")):
        return label[:-1]
    return LEMMA + "_" * (label[0] != "/") + label if _SURFACE.fullmatch(label) else label
