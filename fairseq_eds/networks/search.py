"""Batched, constrained beam search for the anchored network.

The beam is cut three times a step: after the end, the label and the start. Each cut also drops
what has fallen far behind the best. Nodes come in the notation's order, no more often on one
span and no more densely than in training. Since the end must therefore move on, the search
always stops. The hypotheses that are left are then linked, and ranked by nodes and edges together.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.decoder import positions_of
from fairseq_eds.networks.hypotheses import Hypothesis, Paths, link
from fairseq_eds.networks.layers import hide
from fairseq_eds.networks.pool import Pool
from fairseq_eds.networks.tensors import Nodes, Prefixes, Source, Words
from fairseq_eds.vocabulary import NODES_PER_TOKEN

# In log-probability. Most sentences have many hypotheses further behind, which seldom catch up.
_MARGIN = 1.2
# A GPU waits for the host only this seldom, to learn whether all hypotheses have stopped.
_STEPS_PER_CHECK = 8


class _Beam(NamedTuple):
    """Each is [B, Q], best first. A hypothesis that has stopped keeps its place and its score.

    *origin* is its rank a step earlier.
    """

    score: Tensor
    stopped: Tensor
    origin: Tensor
    end: Tensor
    label: Tensor
    start: Tensor
    repeats: Tensor
    load: Tensor


@torch.inference_mode()
def search(
    network: AnchoredNetwork,
    source: Source,
    beam_size: int,
    n_best: int = 1,
    sparse: bool | None = None,
) -> list[list[Hypothesis]]:
    """Return each sentence's hypotheses, best first: *n_best*, and any others near the best.

    *sparse* is as for ``Pool``, and changes only the time.
    """
    words = network.encode(source)
    sparse = source.counts.is_cpu if sparse is None else sparse
    return link(network, words, _Search(network, words, beam_size, n_best, sparse).run())


class _Search:
    def __init__(
        self, network: AnchoredNetwork, words: Words, beam_size: int, n_best: int, sparse: bool
    ) -> None:
        device = words.counts.device
        self.decoder, self.words, self.size = network.decoder, words, beam_size
        self.max_load = network.vocabulary.max_load
        self.max_repeats = torch.tensor(network.vocabulary.repeats, device=device)
        self.pool = Pool(len(words.counts), beam_size, device, sparse)
        self.ranks = torch.arange(beam_size, device=device).expand(len(words.counts), -1)
        self.margins = torch.where(self.ranks[0] < n_best, torch.inf, _MARGIN)
        self.as_it_is = hide(self.ranks[0].float(), self.ranks[0] == 0)

    def run(self) -> Paths:
        zeros, unused = torch.zeros_like(self.ranks), self.ranks > 0
        beams = [_Beam(hide(zeros.float(), ~unused), unused, *[zeros] * 6)]
        states: list[Tensor] = []
        rows = []
        while len(self.pool.places):
            beam, number = beams[-1], len(states)
            if not self.pool.sparse and number % _STEPS_PER_CHECK == 0 and beam.stopped.all():
                break
            words, prefixes = self._read(beam, number)
            states.append(prefixes.state[:, 0])
            rows.append(self.pool.rows(self.ranks).view_as(zeros))
            beams.append(self._advance(beam, words, prefixes))
            self.pool.follow(~beams[-1].stopped, beams[-1].origin)
        return _trace(beams, states, rows)

    def _read(self, beam: _Beam, number: int) -> tuple[Words, Prefixes]:
        """Give the decoder each hypothesis's latest node."""
        places = self.pool.places
        end, label, start, repeats = (
            x.flatten()[places, None] for x in (beam.end, beam.label, beam.start, beam.repeats)
        )
        words, numbers = self.words.rows(places // self.size), torch.full_like(end, number)
        prefixes = self.decoder(words, Nodes(end, label, start), numbers, None, self.pool.cache)
        return words, prefixes._replace(lowest_label=label + (repeats >= self.max_repeats[label]))

    def _advance(self, beam: _Beam, words: Words, prefixes: Prefixes) -> _Beam:
        """Give each hypothesis one more node, or stop it."""
        decoder, pool = self.decoder, self.pool
        has_room = (beam.load < self.max_load).flatten()[pool.places, None, None]
        may_end = has_room | (positions_of(words) > prefixes.end[..., None])
        logits = hide(decoder.end(words, prefixes), may_end)
        score, origin, end = self._cut(beam.score, beam.stopped, pool.places, logits)
        stopped = (
            beam.stopped.gather(1, origin) | (end > self.words.counts[:, None]) | score.isinf()
        )

        def inputs(*choices: Tensor) -> tuple[Words, Prefixes, *tuple[Tensor, ...]]:
            chosen = (choice.flatten()[places, None] for choice in choices)
            own = prefixes.rows(pool.rows(origin)[places])
            return self.words.rows(places // self.size), own, *chosen

        label = start = end
        if len(places := pool.working(~stopped)):
            score, parent, label = self._cut(score, stopped, places, decoder.label(*inputs(end)))
            origin, end, stopped = (x.gather(1, parent) for x in (origin, end, stopped))
            stopped = stopped | score.isinf()
        if len(places := pool.working(~stopped)):
            logits = decoder.start(*inputs(end, label))
            score, parent, start = self._cut(score, stopped, places, logits)
            origin, end, label, stopped = (
                x.gather(1, parent) for x in (origin, end, label, stopped)
            )
            stopped = stopped | score.isinf()

        end, label, start = (x * ~stopped for x in (end, label, start))
        old_end, old_label, old_start, repeats, load = (x.gather(1, origin) for x in beam[3:])
        repeats = repeats * ((end == old_end) & (label == old_label) & (start == old_start)) + 1
        load = (load - NODES_PER_TOKEN * (end - old_end)).clamp(min=0) + 1
        return _Beam(score, stopped, origin, end, label, start, repeats, load)

    def _cut(
        self, score: Tensor, stopped: Tensor, places: Tensor, logits: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the scores, parents and choices of the best continuations.

        *logits* [N, 1, choices] are those of the hypotheses at *places*.
        """
        width = min(self.size, logits.shape[2])
        best, found = logits[:, 0].log_softmax(1).topk(width)
        gains = best.new_zeros(score.numel(), width).index_put_((places,), best)
        gains = torch.where(stopped.view(-1, 1), self.as_it_is[:width], gains)
        choices = found.new_zeros(gains.shape).index_put_((places,), found)
        totals = (score.view(-1, 1) + gains).nan_to_num(-torch.inf, neginf=-torch.inf)
        score, index = totals.view(len(score), -1).topk(self.size)
        score = hide(score, score >= score[:, :1] - self.margins)
        return score, index // width, choices.view(len(score), -1).gather(1, index)


def _trace(beams: list[_Beam], states: list[Tensor], rows: list[Tensor]) -> Paths:
    """Follow each hypothesis that is left back to its beginning."""
    sentence, rank = beams[-1].score.isfinite().nonzero().unbind(1)
    scores, ranks = beams[-1].score[sentence, rank], []
    for beam in reversed(beams[1:]):
        ranks.append(rank := beam.origin[sentence, rank])
    steps = torch.arange(len(ranks), device=rank.device)
    path = steps, sentence[:, None], torch.stack(ranks[::-1], 1)
    taken = _Beam(*(torch.stack(field)[path] for field in zip(*beams, strict=True)))
    firsts = torch.tensor([0, *map(len, states[:-1])], device=rank.device).cumsum(0)
    return Paths(
        sentence,
        scores,
        (~taken.stopped).sum(1) - 1,
        Nodes(taken.end, taken.label, taken.start),
        taken.score.diff(dim=1, prepend=taken.score[:, :1]),
        torch.cat(states),
        firsts + torch.stack(rows)[path],
    )
