"""Batched, constrained beam search for the anchored network.

The beam is cut three times a step: after the end, the label and the start. Nodes come in the
notation's order, no more often on one span and no more densely than in training. Since the end
must therefore move on, the search always stops. The hypotheses that end near the best are then
linked, and ranked by their nodes and edges together.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.decoder import NODES, STATES, positions_of
from fairseq_eds.networks.layers import Cache, hide, pick
from fairseq_eds.networks.tensors import Nodes, Prefixes, Source, Words
from fairseq_eds.vocabulary import NODES_PER_TOKEN

_STEP_SCORES = "step scores"
# Dropping finished sentences copies the cache, so it waits until there are a few.
_FINISHED_SHARE = 0.2
# In log-probability. Edges hardly ever make up for more.
_MARGIN = 7.0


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


class _Beam(NamedTuple):
    """Each is [B, Q], best first. A hypothesis that has stopped keeps its place and its score."""

    score: Tensor
    stopped: Tensor
    end: Tensor
    label: Tensor
    start: Tensor
    step_score: Tensor
    repeats: Tensor
    load: Tensor


@torch.inference_mode()
def search(
    network: AnchoredNetwork, source: Source, beam_size: int, n_best: int = 1
) -> list[list[Hypothesis]]:
    """Return each sentence's hypotheses, best first: *n_best*, and any others near the best."""
    words, cache = network.encode(source), Cache()
    device = words.counts.device
    max_repeats = torch.tensor(network.vocabulary.repeats, device=device)
    sentences = torch.arange(len(words.counts), device=device)
    zeros = sentences.new_zeros(len(sentences), beam_size)
    ranks = torch.arange(beam_size, device=device)
    unused = (ranks > 0).expand_as(zeros)
    score = hide(zeros.float(), ~unused)
    beam = _Beam(score, unused, zeros, zeros, zeros, zeros.float(), zeros, zeros)
    visible = unused.new_zeros(*zeros.shape, 0)
    itself = torch.eye(beam_size, dtype=torch.bool, device=device)
    results: list[list[Hypothesis]] = [[] for _ in sentences]
    while len(sentences):
        number = visible.shape[2] // beam_size
        joins = ~beam.stopped[..., None] | (number == 0)
        visible = torch.cat([visible, itself & joins], 2)
        nodes = Nodes(beam.end, beam.label, beam.start)
        states = network.decoder(words, nodes, torch.full_like(beam.end, number), visible, cache)
        cache.append(_STEP_SCORES, beam.step_score[..., None])
        lowest_label = beam.label + (beam.repeats >= max_repeats[beam.label])
        prefixes = Prefixes(states, beam.end, beam.start, lowest_label, visible)
        beam, visible = _advance(network, words, cache, beam, prefixes)
        # Scores only fall, so nothing can overtake a leader that has stopped.
        wanted = (ranks < n_best) | (beam.score > beam.score[:, :1] - _MARGIN)
        done = (beam.stopped | ~wanted).all(1)
        if done.float().mean() >= _FINISHED_SHARE:
            rows, others = done.nonzero()[:, 0], (~done).nonzero()[:, 0]
            found = _finish(network, words, cache, rows, hide(beam.score, wanted), visible)
            for sentence, hypotheses in zip(sentences[rows].tolist(), found, strict=True):
                results[sentence] = hypotheses
            sentences, words, visible = sentences[others], words.rows(others), visible[others]
            beam = _Beam(*(tensor[others] for tensor in beam))
            cache.keep(others)
    return results


def _advance(
    network: AnchoredNetwork, words: Words, cache: Cache, beam: _Beam, prefixes: Prefixes
) -> tuple[_Beam, Tensor]:
    """Give each hypothesis one more node, or stop it."""
    decoder = network.decoder
    full = beam.load >= network.vocabulary.max_load
    may_end = ~full[..., None] | (positions_of(words) > beam.end[..., None])
    score, origin, end = _cut(beam.score, beam.stopped, hide(decoder.end(words, prefixes), may_end))
    stopped = beam.stopped.gather(1, origin) | (end > words.counts[:, None])

    logits = decoder.label(words, prefixes.select(origin), end)
    score, parent, label = _cut(score, stopped, logits)
    origin, end, stopped = (x.gather(1, parent) for x in (origin, end, stopped))

    logits = decoder.start(words, prefixes.select(origin), end, label, cache)
    score, parent, start = _cut(score, stopped, logits)
    origin, end, label, stopped = (x.gather(1, parent) for x in (origin, end, label, stopped))

    old = _Beam(*(tensor.gather(1, origin) for tensor in beam))
    repeats = old.repeats * ((end == old.end) & (label == old.label) & (start == old.start)) + 1
    load = (old.load - NODES_PER_TOKEN * (end - old.end)).clamp(min=0) + 1
    stopped = stopped | score.isinf()
    beam = _Beam(score, stopped, end, label, start, score - old.score, repeats, load)
    return beam, pick(prefixes.visible, origin)


def _cut(score: Tensor, stopped: Tensor, logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the scores, parents and choices of the best continuations."""
    choices = logits.shape[2]
    as_it_is = hide(logits.new_zeros(choices), torch.arange(choices, device=score.device) == 0)
    gains = torch.where(stopped[..., None], as_it_is, logits.log_softmax(2))
    totals = (score[..., None] + gains).nan_to_num(-torch.inf, neginf=-torch.inf)
    best, index = totals.flatten(1).topk(score.shape[1])
    return best, index // choices, index % choices


def _finish(
    network: AnchoredNetwork,
    words: Words,
    cache: Cache,
    rows: Tensor,
    scores: Tensor,
    visible: Tensor,
) -> list[list[Hypothesis]]:
    """Link the nodes of those hypotheses of *rows* that have a finite score."""
    place, rank = scores[rows].isfinite().nonzero().unbind(1)
    found: list[list[Hypothesis]] = [[] for _ in rows]
    if not len(place):
        return found
    row = rows[place]
    own = visible[row, rank]
    counts = own.sum(1) - 1
    path = own.byte().argsort(dim=1, descending=True, stable=True)[:, : int(counts.max()) + 1]
    nodes = Nodes(*cache[NODES][row[:, None], path].unbind(2)[:3])
    links = network.linker(words.rows(row), nodes, cache[STATES][row[:, None], path], counts)
    pointers = links.edges.log_softmax(3)
    edge_scores, targets = pointers.max(3)
    # The treebank has hardly a graph without a top, and a user has no use for one.
    tops = links.top.index_fill(1, counts.new_zeros(1), -torch.inf).argmax(1)
    step_scores = cache[_STEP_SCORES][row[:, None], path, 0]
    by_node = [*nodes, step_scores, links.bundle.argmax(2), targets.mT, edge_scores.mT]
    numbers = torch.arange(path.shape[1], device=path.device)
    is_node = (numbers > 0) & (numbers <= counts[:, None])
    totals = scores[row, rank] + edge_scores.sum(1).where(is_node, 0).sum(1)
    by_graph = [torch.arange(len(place)), place, counts, totals, tops]
    for own_row, index, count, score, top, *columns in zip(
        *(tensor.tolist() for tensor in by_graph + by_node), strict=True
    ):
        fields = [column[1 : count + 1] for column in columns]
        found[index].append(hypothesis := Hypothesis(score, *fields, top))  # type: ignore[call-arg]
        if network.values:
            size = count + 1
            hypothesis.links = pointers[own_row, :, :size, :size], links.vectors[own_row, :size]
    return [sorted(hypotheses, key=lambda h: -h.score) for hypotheses in found]
