"""Measure how an EDS model bears untidy text and other batches, and how true its confidence is."""

import argparse
import random
from collections.abc import Iterator
from copy import deepcopy
from statistics import fmean

import fairseq_eds
from fairseq_eds import Graph
from fairseq_eds.data.variants import with_address
from fairseq_eds.metrics.scores import score
from fairseq_eds.notations import anchored
from fairseq_eds.text.tokens import tokenize

_LEVELS = (0.95, 0.8, 0.5, 0.0)
_SUREST_SHARE = 0.8
# One sentence in so many is parsed alone as well.
_ALONE_EVERY = 10


def edm(golds: list[Graph], found: list[Graph]) -> str:
    return f"{100 * score(list(zip(golds, found, strict=True))).total()['f1']:.2f}"


def without_stop(gold: Graph) -> Graph:
    """No span can reach past the shortened text."""
    short = deepcopy(gold)
    short.text = (gold.text or "").removesuffix(".")
    for node in short.nodes:
        if node.span:
            node.span = node.span[0], min(node.span[1], len(short.text))
    return short


def addressed(golds: list[Graph]) -> Iterator[Graph]:
    """Yield those that have a name of one word, with an address in its place."""
    chance = random.Random(0)
    for gold in golds:
        text, moved = gold.text or "", deepcopy(gold)
        moved.text = with_address(text, anchored.encode(gold), chance)
        pairs = zip(tokenize(text), tokenize(moved.text), strict=True)
        if name := next((old for old, new in pairs if old.form != new.form), None):
            for node in filter(lambda node: node.span, moved.nodes):
                growth = len(moved.text) - len(text)
                node.span = tuple(x + growth * (x >= name.end) for x in node.span)
            yield moved


def tuples(graph: Graph) -> Iterator[tuple[tuple, float]]:
    """Yield EDM's names and arguments, with their confidences."""
    for node in graph.nodes:
        yield (node.span, node.label.lower()), node.confidence or 0
    for edge in graph.edges:
        spans = graph.nodes[edge.source].span, graph.nodes[edge.target].span
        yield (edge.role, *spans), edge.confidence or 0


def judged(gold: Graph, found: Graph) -> Iterator[tuple[float, bool]]:
    expected = [key for key, _ in tuples(gold)]
    for key, confidence in tuples(found):
        if is_right := key in expected:
            expected.remove(key)
        yield confidence, is_right


def print_confidence(golds: list[Graph], found: list[Graph]) -> None:
    rows = [row for pair in zip(golds, found, strict=True) for row in judged(*pair)]
    rows.sort(key=lambda row: -row[0])
    surest = fmean(is_right for _, is_right in rows[: int(_SUREST_SHARE * len(rows))])
    print(f"the most confident {_SUREST_SHARE:.0%}: {surest:.1%} right")
    for high, low in zip((2, *_LEVELS), _LEVELS, strict=False):
        if level := [is_right for confidence, is_right in rows if low <= confidence < high]:
            print(f"from {low}: {len(level) / len(rows):.1%} of tuples, {fmean(level):.1%} right")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("gold", help="graphs that hold their text")
    arguments.add_argument("--model", default=fairseq_eds.DEFAULT_MODEL)
    options = arguments.parse_args()
    parse, golds = fairseq_eds.load(options.model).parse, [*fairseq_eds.read_graphs(options.gold)]
    texts, shortened = [gold.text or "" for gold in golds], list(map(without_stop, golds))
    found = parse(texts)
    print(f"as it is: {edm(golds, found)}")
    print(f"in lower case: {edm(golds, parse([text.lower() for text in texts]))}")
    stopless = parse([gold.text or "" for gold in shortened])
    print(f"without final stops: {edm(shortened, stopless)}; unmoved spans: {edm(golds, stopless)}")
    moved = list(addressed(golds))
    print(f"{len(moved)} with an address: {edm(moved, parse([gold.text or '' for gold in moved]))}")
    print_confidence(golds, found)
    same = [parse(graph.text or "") == graph for graph in found[::_ALONE_EVERY]]
    print(f"the same alone as in a batch: {sum(same)} of {len(same)}")
