"""From the anchored network's hypotheses to well-formed DRSs.

The network lets a pointer reach only a box or a referent, whichever the clause needs. The rules
that concern the whole DRS are met here: by the likeliest other pointers, by another hypothesis,
or by repair, whichever loses least.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from fairseq_eds.anchored.confidence import node_confidences
from fairseq_eds.anchored.drs_features import DrsFeaturizer
from fairseq_eds.anchored.engine import Analysis, AnchoredEngine, steps_of
from fairseq_eds.anchored.features import Featurizer, Sentence
from fairseq_eds.drs.checking import faults
from fairseq_eds.drs.choices import Place
from fairseq_eds.drs.clauses import to_graph
from fairseq_eds.drs.labels import takes_value
from fairseq_eds.drs.repair import repair
from fairseq_eds.drs.structure import MAX_BOXES
from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.hypotheses import Hypothesis
from fairseq_eds.networks.values import stack_choices
from fairseq_eds.notations.anchored import Step
from fairseq_eds.notations.anchored_drs import clauses_of, with_value

# What each step of repair costs, in log-probability.
_REPAIR_COST = 6.0
_ALTERNATIVES = 24
# Steps to look at, over all the sets of other pointers that are tried for one hypothesis.
_EFFORT = 3000


class DrsEngine(AnchoredEngine):
    _featurizer: DrsFeaturizer

    def _analyses(self, hypotheses: list[Hypothesis], sentence: Sentence, n: int) -> list[Analysis]:
        best: list[Analysis] = []
        for hypothesis in hypotheses:
            # Meeting the rules only lowers a score.
            last = best[n - 1].graph if len(best) >= n else None
            if last and last.nodes and hypothesis.score <= (last.score or 0.0):
                break
            best.append(self._well_formed(hypothesis, sentence))
            best.sort(key=lambda analysis: (not analysis.graph.nodes, -(analysis.graph.score or 0)))
        return best[:n]

    def _well_formed(self, hypothesis: Hypothesis, sentence: Sentence) -> Analysis:
        resources, tokens = self._featurizer.resources, sentence.tokens
        release = resources.release or ""
        steps, value_scores = self._with_values(hypothesis, sentence)
        scores = zip(
            node_confidences(hypothesis), hypothesis.edge_scores, value_scores, strict=True
        )
        sure = [node * math.exp(sum(edges) + value) for node, edges, value in scores]
        clauses, mended = repair(clauses_of(steps, tokens, sure), release)
        loss = _REPAIR_COST * mended.total()
        if mended and hypothesis.links and len(steps) <= MAX_BOXES:
            others = _other_pointers(steps, hypothesis.links[0], resources.vocabulary.roles)
            for _, (cost, changed) in zip(range(_EFFORT // len(steps)), others, strict=False):
                if cost >= loss:
                    break
                if not faults(found := clauses_of(changed, tokens, sure), release):
                    clauses, steps, loss = found, changed, cost
                    break
        graph = to_graph(clauses, sentence.text)
        graph.score = hypothesis.score - loss
        return Analysis(graph, steps, hypothesis.node_scores)

    @torch.inference_mode()
    def _with_values(
        self, hypothesis: Hypothesis, sentence: Sentence
    ) -> tuple[list[Step], list[float]]:
        steps = steps_of(hypothesis, self._featurizer.resources.vocabulary)
        scores = [0.0] * len(steps)
        found = {
            place: self._featurizer.choices(
                step.label, Place.of(sentence.tokens, step.start, step.end)
            )
            for place, step in enumerate(steps)
            if takes_value(step.label)
        }
        if found and hypothesis.links and self.network.values:
            vectors = hypothesis.links[1][1:][list(found)]
            choices = stack_choices([list(values.values()) for values in found.values()])
            with self.autocast():
                logits = self.network.values(vectors, choices.to(vectors.device))
            best = logits.log_softmax(1).max(1)
            for place, score, choice in zip(found, *(x.tolist() for x in best), strict=True):
                steps[place] = with_value(steps[place], list(found[place])[choice])
                scores[place] = score
        return steps, scores


def _other_pointers(
    steps: list[Step], scores: Tensor, roles: Sequence[str]
) -> Iterator[tuple[float, list[Step]]]:
    """Yield the steps with some pointers changed, by rising loss. *scores* are [roles, Q, Q]."""
    best, targets = scores[:, 1:].max(2, keepdim=True)
    losses = (best - scores[:, 1:]).scatter(2, targets, torch.inf)
    costs, places = losses.flatten().topk(min(_ALTERNATIVES, losses.numel()), largest=False)
    changes = np.stack(np.unravel_index(places.cpu().numpy(), losses.shape), 1).tolist()
    prices = costs.tolist()
    # Each set of changes leads to two: with the next change added, or in place of its last.
    queue = [(prices[0], [0])]
    while queue:
        cost, chosen = heapq.heappop(queue)
        changed = list(steps)
        for role, node, target in (changes[index] for index in chosen):
            edges = changed[node].edges | {roles[role]: target}
            changed[node] = replace(changed[node], edges=edges)
        yield cost, changed
        if (following := chosen[-1] + 1) < len(prices):
            for more in ([*chosen, following], [*chosen[:-1], following]):
                heapq.heappush(queue, (sum(prices[index] for index in more), more))


def engine_for(network: AnchoredNetwork, featurizer: Featurizer, precision: str) -> AnchoredEngine:
    kind = DrsEngine if isinstance(featurizer, DrsFeaturizer) else AnchoredEngine
    return kind(network, featurizer, precision)
