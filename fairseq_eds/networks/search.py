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
from fairseq_eds.networks.hypotheses import Hypothesis, Paths, link
from fairseq_eds.networks.layers import hide
from fairseq_eds.networks.pool import Pool
from fairseq_eds.networks.tensors import Nodes, Prefixes, Source, Words
from fairseq_eds.vocabulary import NODES_PER_TOKEN

# How far behind the best a hypothesis may be, in log-probability. What it has not made up a few
# nodes after it fell behind it seldom does, and it would repeat the best one's work to the end.
_MARGIN, _NARROWING = 1.5, 0.2
# A GPU waits for the host only this seldom, to learn whether all hypotheses have stopped.
_STEPS_PER_CHECK = 8


class _Beam(NamedTuple):
    """Q hypotheses for each sentence, best first. One that has stopped keeps its place and score.

    Their whole numbers stand together, so that one operation reorders them all.
    """

    score: Tensor  # [B * Q], like the next
    goes_on: Tensor
    fields: Tensor  # [B * Q, _FIELDS]


# The latest node, how often it has come, the load, the steps spent behind the best, the place a
# step earlier, and the next node.
_NODE, _REPEATS, _LOAD, _BEHIND, _ORIGIN, _END, _LABEL, _START, _FIELDS = slice(3), *range(3, 11)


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
        device, count = words.stops.device, len(words.stops)
        self.decoder, self.words, self.size = network.decoder, words, beam_size
        self.max_load = network.vocabulary.max_load
        self.max_repeats = torch.tensor(network.vocabulary.repeats, device=device)
        self.pool = Pool(count, beam_size, device, sparse)
        ranks = torch.arange(beam_size, device=device)
        self.places = torch.arange(count * beam_size, device=device)
        self.sentences, self.firsts = self.places // beam_size, self.pool.places[:, None]
        self.stops = words.stops.flatten()[self.sentences]
        self.is_behind = (ranks > 0).repeat(count)
        self.least_margins = torch.where(ranks < n_best, torch.inf, 0.0)
        self.as_it_is = hide(ranks.float(), ranks == 0).expand(len(self.places), -1)

    def run(self) -> Paths:
        score = self.as_it_is[0].repeat(len(self.firsts))
        beams = [_Beam(score, score == 0, self.places.new_zeros(len(score), _FIELDS))]
        states: list[Tensor] = []
        rows = []
        while len(self.pool.places):
            beam, number = beams[-1], len(states)
            if not self.pool.sparse and number % _STEPS_PER_CHECK == 0 and not beam.goes_on.any():
                break
            words, prefixes, has_room = self._read(beam, number)
            states.append(prefixes.state)
            rows.append(self.pool.rows)
            beams.append(beam := self._advance(beam, words, prefixes, has_room))
            self.pool.follow(beam.goes_on, beam.fields[:, _ORIGIN])
        return _trace(beams, states, rows, self.sentences)

    def _read(self, beam: _Beam, number: int) -> tuple[Words, Prefixes, Tensor]:
        """Give the decoder each hypothesis's latest node."""
        words, (end, label, start, repeats, load, *_) = self._select(beam, self.pool.places)
        numbers = torch.full_like(end, number)
        prefixes = self.decoder(words, Nodes(end, label, start), numbers, None, self.pool.cache)
        lowest = label + (repeats >= self.max_repeats.take(label))
        return words, prefixes._replace(lowest_label=lowest), load < self.max_load

    def _select(self, beam: _Beam, places: Tensor) -> tuple[Words, tuple[Tensor, ...]]:
        fields = beam.fields.index_select(0, places).unsqueeze(2).unbind(1)
        return self.words.rows(self.sentences.take(places)), fields

    def _advance(self, beam: _Beam, words: Words, prefixes: Prefixes, has_room: Tensor) -> _Beam:
        """Give each hypothesis one more node, or stop it."""
        may_end = words.positions >= (prefixes.end + ~has_room).unsqueeze(2)
        logits = hide(self.decoder.end(words, prefixes), may_end)
        beam = self._cut(beam, self.pool.places, logits, _END)
        beam.goes_on.logical_and_(beam.fields[:, _END] < self.stops)
        for field, head in ((_LABEL, self.decoder.label), (_START, self.decoder.start)):
            if len(places := self.pool.working(beam.goes_on)):
                words, fields = self._select(beam, places)
                own = prefixes.rows(self.pool.rows.take(fields[_ORIGIN].flatten()))
                beam = self._cut(beam, places, head(words, own, *fields[_END:field]), field)

        old, new = beam.fields[:, _NODE], beam.fields[:, _END:].mul_(beam.goes_on.unsqueeze(1))
        old_end, _, _, repeats, load, behind, _, end, _, _ = beam.fields.unbind(1)
        repeats.mul_((new == old).all(1)).add_(1)
        load.sub_(end - old_end, alpha=NODES_PER_TOKEN).clamp_(min=0).add_(1)
        behind.add_(beam.goes_on).mul_(self.is_behind)
        old.copy_(new)
        return beam

    def _cut(self, beam: _Beam, places: Tensor, logits: Tensor, field: int) -> _Beam:
        """Keep the best continuations, with their choices in *field*.

        *logits* [N, 1, choices] are those of the hypotheses at *places*.
        """
        width = min(self.size, logits.shape[2])
        best, found = logits.squeeze(1).log_softmax(1).topk(width)
        as_it_is = self.as_it_is[:, :width]
        gains = as_it_is.index_copy(0, places, best).where(beam.goes_on.unsqueeze(1), as_it_is)
        choices = found.new_zeros(gains.shape).index_copy_(0, places, found)
        totals = gains.add_(beam.score.unsqueeze(1)).nan_to_num_(-torch.inf, neginf=-torch.inf)
        score, index = totals.reshape(-1, self.size * width).topk(self.size)
        index = index.add_(self.firsts, alpha=width).view(-1)
        parents = index // width
        fields = beam.fields.index_select(0, parents)
        margins = _MARGIN - _NARROWING * fields[:, _BEHIND].view_as(score)
        score = hide(score, score >= score[:, :1] - margins.maximum(self.least_margins)).view(-1)
        fields[:, field] = choices.take(index)
        if field == _END:
            fields[:, _ORIGIN] = parents
        return _Beam(score, beam.goes_on.take(parents) & ~score.isneginf(), fields)


def _trace(
    beams: list[_Beam], states: list[Tensor], rows: list[Tensor], sentences: Tensor
) -> Paths:
    """Follow each hypothesis that is left back to its beginning."""
    last = place = beams[-1].score.isfinite().nonzero()[:, 0]
    places = [place := beam.fields[place, _ORIGIN] for beam in reversed(beams[1:])]
    path = torch.arange(len(places), device=last.device), torch.stack(places[::-1], 1)
    taken = _Beam(*(torch.stack(part)[path] for part in zip(*beams, strict=True)))
    firsts = torch.tensor([0, *map(len, states[:-1])], device=last.device).cumsum(0)
    return Paths(
        sentences[last],
        beams[-1].score[last],
        taken.goes_on.sum(1) - 1,
        Nodes(*taken.fields[..., _NODE].unbind(2)),
        taken.score.diff(dim=1, prepend=taken.score[:, :1]),
        torch.cat(states)[:, 0],
        firsts + torch.stack(rows)[path],
    )
