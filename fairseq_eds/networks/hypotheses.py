"""Link the nodes that the search has found, and hand them over as plain lists."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_eds.batching import batches
from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.tensors import Nodes, Words

# Nodes to link at once. A CPU is quickest while their tensors stay in its cache.
_BATCH_SIZES = {True: 600, False: 30_000}


@dataclass
class Hypothesis:
    """One entry for each node. Scores are log-probabilities; 0 as a target or top is none.

    For a DRS, *links* has the scores of all pointers [roles, Q, Q] and the vectors [Q, D].
    """

    score: float
    ends: list[int]
    labels: list[int]
    starts: list[int]
    node_scores: list[float]
    bundles: list[int]
    targets: list[list[int]]
    edge_scores: list[list[float]]
    top: int
    links: tuple[Tensor, Tensor] | None = None


class Paths(NamedTuple):
    """N sequences of nodes. Each begins with node 0, which *counts* leave out."""

    sentences: Tensor  # [N], like the next two
    scores: Tensor
    counts: Tensor
    nodes: Nodes  # [N, Q], like the next
    node_scores: Tensor
    states: Tensor  # [all that the decoder gave, D]
    state_rows: Tensor  # [N, Q]


def link(network: AnchoredNetwork, words: Words, paths: Paths) -> list[list[Hypothesis]]:
    """Return each sentence's hypotheses, best first."""
    sizes = (paths.counts + 1).tolist()
    linked: dict[int, Hypothesis] = {}
    for batch in batches(sizes, _BATCH_SIZES[paths.counts.is_cpu]):
        rows = torch.tensor(batch, device=paths.counts.device)
        linked.update(zip(batch, _link(network, words, paths, rows, sizes[batch[0]]), strict=True))
    found: list[list[Hypothesis]] = [[] for _ in range(len(words.stops))]
    for row, sentence in enumerate(paths.sentences.tolist()):
        found[sentence].append(linked[row])
    return [sorted(hypotheses, key=lambda h: -h.score) for hypotheses in found]


def _link(
    network: AnchoredNetwork, words: Words, paths: Paths, rows: Tensor, size: int
) -> list[Hypothesis]:
    nodes, counts = Nodes(*(field[rows, :size] for field in paths.nodes)), paths.counts[rows]
    states = paths.states[paths.state_rows[rows, :size]]
    links = network.linker(words.rows(paths.sentences[rows]), nodes, states, counts)
    pointers = links.edges.log_softmax(3)
    edge_scores, targets = pointers.max(3)
    # The treebank has hardly a graph without a top, and a user has no use for one.
    tops = links.top.index_fill(1, counts.new_zeros(1), -torch.inf).argmax(1)
    bundles = links.bundle.argmax(2)
    by_node = [*nodes, paths.node_scores[rows, :size], bundles, targets.mT, edge_scores.mT]
    numbers = torch.arange(size, device=rows.device)
    is_node = (numbers > 0) & (numbers <= counts[:, None])
    totals = paths.scores[rows] + edge_scores.sum(1).where(is_node, 0).sum(1)
    found = []
    lists = (tensor.tolist() for tensor in [counts, totals, tops, *by_node])
    for row, (count, score, top, *columns) in enumerate(zip(*lists, strict=True)):
        fields = [column[1 : count + 1] for column in columns]
        found.append(hypothesis := Hypothesis(score, *fields, top))  # type: ignore[call-arg]
        if network.values:
            own = slice(count + 1)
            hypothesis.links = pointers[row, :, own, own], links.vectors[row, own]
    return found
