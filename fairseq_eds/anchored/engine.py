"""From a batch of sentences to graphs. Every interface runs the anchored model through this."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from fairseq_eds.anchored.confidence import edge_confidences, node_confidences
from fairseq_eds.anchored.features import Featurizer, Sentence
from fairseq_eds.graph import Edge, Graph
from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.hypotheses import Hypothesis
from fairseq_eds.networks.machine import autocast
from fairseq_eds.networks.search import search
from fairseq_eds.networks.tensors import Source
from fairseq_eds.notations.anchored import Step, repair_steps, to_graph
from fairseq_eds.vocabulary import Vocabulary


class Analysis(NamedTuple):
    graph: Graph
    steps: list[Step]
    step_scores: list[float]


class AnchoredEngine:
    runs_in_lanes = True

    def __init__(
        self, network: AnchoredNetwork, featurizer: Featurizer, precision: str = "fp32"
    ) -> None:
        self.network, self._featurizer = network, featurizer
        self.autocast = partial(autocast, network.encoder.pieces.device, precision)
        self.sentence = featurizer.sentence

    def analyse(
        self, sentences: Sequence[Sentence], beam: int, n_best: int = 1
    ) -> list[list[Analysis]]:
        """Return one to *n_best* analyses of each sentence, best first."""
        worded = [sentence for sentence in sentences if sentence.tokens]
        found: list[list[Hypothesis]] = []
        if worded:
            with self.autocast():
                found = search(self.network, self.source(worded), max(beam, n_best), n_best)
        pending = iter(found)
        return [self.results(next(pending) if s.tokens else [], s, n_best) for s in sentences]

    def source(self, sentences: Sequence[Sentence]) -> Source:
        device = self.network.encoder.pieces.device
        return Source(*(tensor.to(device) for tensor in self._featurizer.source(sentences)))

    def results(self, hypotheses: list[Hypothesis], sentence: Sentence, n: int) -> list[Analysis]:
        error = "the model gave no finite score" if sentence.tokens else sentence.error
        framework = self._featurizer.resources.framework
        empty = Graph(text=sentence.text, error=error, framework=framework)
        return self._analyses(hypotheses, sentence, n) or [Analysis(empty, [], [])]

    def _analyses(self, hypotheses: list[Hypothesis], sentence: Sentence, n: int) -> list[Analysis]:
        return [_unfold(h, sentence, self._featurizer) for h in hypotheses[:n]]


def steps_of(hypothesis: Hypothesis, vocabulary: Vocabulary) -> list[Step]:
    return [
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


def _unfold(hypothesis: Hypothesis, sentence: Sentence, featurizer: Featurizer) -> Analysis:
    steps = steps_of(hypothesis, featurizer.resources.vocabulary)
    repaired = repair_steps(steps, len(sentence.tokens))
    graph = to_graph(repaired, sentence.text, sentence.tokens, featurizer.resources.lexicon)
    graph.score = hypothesis.score
    of_nodes = node_confidences(hypothesis)
    for node, confidence in zip(graph.nodes, of_nodes, strict=True):
        node.confidence = confidence
    graph.edges = [
        Edge(edge.source, edge.role, edge.target, confidence)
        for edge, confidence in zip(
            graph.edges, edge_confidences(hypothesis, of_nodes), strict=True
        )
    ]
    return Analysis(graph, steps, hypothesis.node_scores)
