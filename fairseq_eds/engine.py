"""From a batch of sentences to graphs. Every interface parses through this."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fairseq_eds.features import Featurizer, Sentence
from fairseq_eds.graph import Graph
from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.search import Hypothesis, search
from fairseq_eds.networks.tensors import Source
from fairseq_eds.notations.anchored import Step, repair, to_graph


class Analysis(NamedTuple):
    graph: Graph
    steps: list[Step]
    step_scores: list[float]


def analyse(
    network: AnchoredNetwork,
    featurizer: Featurizer,
    sentences: Sequence[Sentence],
    beam: int,
    n_best: int = 1,
) -> list[list[Analysis]]:
    """Return one to *n_best* analyses of each sentence, best first."""
    worded = [sentence for sentence in sentences if sentence.tokens]
    found: list[list[Hypothesis]] = []
    if worded:
        device = network.encoder.pieces.device
        source = Source(*(tensor.to(device) for tensor in featurizer.source(worded)))
        found = search(network, source, max(beam, n_best), n_best)
    pending = iter(found)
    results = []
    for sentence in sentences:
        analyses = (
            [_unfold(h, sentence, featurizer) for h in next(pending)] if sentence.tokens else []
        )
        error = "the model gave no finite score" if sentence.tokens else sentence.error
        results.append(analyses or [Analysis(Graph(text=sentence.text, error=error), [], [])])
    return results


def _unfold(hypothesis: Hypothesis, sentence: Sentence, featurizer: Featurizer) -> Analysis:
    vocabulary = featurizer.resources.vocabulary
    steps = [
        Step(
            hypothesis.ends[node],
            vocabulary.labels[label],
            hypothesis.starts[node],
            vocabulary.bundles[hypothesis.bundles[node]],
            {r: t for r, t in zip(vocabulary.roles, hypothesis.targets[node], strict=False) if t},
            node + 1 == hypothesis.top,
        )
        for node, label in enumerate(hypothesis.labels)
    ]
    repaired = repair(steps, len(sentence.tokens))
    graph = to_graph(repaired, sentence.text, sentence.tokens, featurizer.resources.lexicon)
    graph.score = hypothesis.score
    scores = hypothesis.node_scores
    for node, score in zip(graph.nodes, scores, strict=True):
        node.confidence = math.exp(score)
    for position, edge in enumerate(graph.edges):
        score = hypothesis.edge_scores[edge.source][vocabulary.roles.index(edge.role)]
        confidence = math.exp(score + scores[edge.source] + scores[edge.target])
        graph.edges[position] = replace(edge, confidence=confidence)
    return Analysis(graph, steps, scores)
