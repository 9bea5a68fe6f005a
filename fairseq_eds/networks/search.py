"""Batched, constrained beam search for the anchored network.

The beam is cut three times a step: after the end, the label and the start. Each cut also drops
what has fallen far behind the best. Nodes come in the notation's order, no more often on one
span and no more densely than in training. Since the end must therefore move on, the search
always stops. The hypotheses that are left are then linked, and ranked by nodes and edges together.
"""

import torch
from torch import Tensor

from fairseq_eds.lexicon.labels import CONSTANT
from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.beam import BEHIND, END, LABEL, NODE, ORIGIN, ROW, START, Beam, History
from fairseq_eds.networks.cache import stack_padded
from fairseq_eds.networks.hypotheses import Hypothesis, link
from fairseq_eds.networks.layers import hide
from fairseq_eds.networks.pool import Pool
from fairseq_eds.networks.tensors import Nodes, Prefixes, Source, Words
from fairseq_eds.vocabulary import NODES_PER_TOKEN

# A trained network is too sure of its choices, so their logits are scaled down.
SOFTENING = 0.7
# How far behind the best a hypothesis may be, in log-probability. What it has not made up a few
# nodes after it fell behind it seldom does, and it would repeat the best one's work to the end.
_MARGIN, _NARROWING = 2.0, 0.2
# What a name pays for taking in an address. It is finite, since there may be no other start.
_ADDRESS_COST = 30.0
# A GPU waits for the host only this seldom, to learn which sentences are done.
_STEPS_PER_CHECK = 8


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
    sparse = source.counts.is_cpu if sparse is None else sparse
    running = Search(network, network.encode(source), beam_size, n_best, sparse)
    while not running.has_stopped():
        running.step()
    return running.hypotheses(running.stopped())


class Search:
    def __init__(
        self, network: AnchoredNetwork, words: Words, beam_size: int, n_best: int, sparse: bool
    ) -> None:
        device, count = words.stops.device, len(words.stops)
        self._network, self._size, self._number = network, beam_size, 0
        self._max_repeats = torch.tensor(network.vocabulary.repeats, device=device)
        is_name = [label.endswith(CONSTANT) for label in network.vocabulary.labels]
        self._is_name = torch.tensor(is_name, device=device)
        self._ranks = torch.arange(beam_size, device=device)
        self._least_margins = torch.where(self._ranks < n_best, torch.inf, 0.0)
        self._margin, self._softening = torch.tensor([_MARGIN, SOFTENING], device=device)
        self._history = History(Beam.first(count, beam_size, device), beam_size)
        self._use(words)
        cache = network.decoder.begin(words)
        self._pool = Pool(cache, self._firsts[:, 0], count * beam_size, sparse)
        self._is_staggered = False

    def _use(self, words: Words) -> None:
        count, ranks = len(words.stops), self._ranks
        places = torch.arange(count * self._size, device=ranks.device)
        self._words, self._sentences = words, places // self._size
        self._firsts, self._stops = places[:: self._size, None], words.stops.take(self._sentences)
        self._rank_of = ranks.repeat(count)
        self._is_behind = self._rank_of.clamp(max=1)
        self._as_it_is = hide(ranks.float(), ranks == 0).repeat(len(places), 1)

    def stopped(self) -> Tensor:
        """Say of each sentence whether all its hypotheses have stopped."""
        return ~self._history.beams[-1].goes_on.view(-1, self._size).any(1)

    def has_stopped(self) -> bool:
        if self._pool.sparse:
            return not len(self._pool.places)
        if self._number % _STEPS_PER_CHECK:
            return False
        return not self._pool.narrow(~self.stopped().take(self._sentences))

    def step(self) -> None:
        beam, pool = self._history.beams[-1], self._pool
        words, prefixes, is_full = self._read(beam)
        beam = self._advance(beam, words, prefixes, is_full)
        self._history.add(prefixes.state, pool.rows, beam)
        pool.follow(beam.goes_on, beam.fields[:, ROW])
        self._number += 1

    def hypotheses(self, wanted: Tensor) -> list[list[Hypothesis]]:
        """Return each sentence's, which are none unless it is *wanted*."""
        return link(self._network, self._words, self._history.paths(wanted))

    def replace_stopped(self, new: Words) -> None:
        """Drop the sentences that have stopped, and put *new* ones after the others."""
        stays, old = ~self.stopped(), self._words
        counts = torch.cat([old.stops[stays], new.stops]).flatten() - 1
        tokens = int(counts.max()) + 2
        tables = [
            stack_padded([ours[stays], theirs], ours.new_empty(len(counts), tokens, ours.shape[2]))
            for ours, theirs in zip(old.tables, new.tables, strict=True)
        ]
        kept = stays.take(self._sentences)
        self._history.replace(
            kept.nonzero()[:, 0], Beam.first(len(new.stops), self._size, kept.device)
        )
        self._use(Words.of(tables, counts))
        cache, places = self._pool.cache, (kept.cumsum(0) - 1).take(self._pool.places)
        cache.join(self._network.decoder.begin(new), tokens, self._history.steps)
        places = torch.cat([places, self._firsts[-len(new.stops) :, 0]])
        self._pool, self._is_staggered = Pool(cache, places, len(self._sentences), True), True

    def _read(self, beam: Beam) -> tuple[Words, Prefixes, Tensor]:
        """Give the decoder each hypothesis's latest node."""
        words, (end, label, start, lowest, _, load, *_) = self._select(beam, self._pool.places)
        nodes, numbers, visible = Nodes(end, label, start), torch.full_like(end, self._number), None
        if self._is_staggered:
            steps = torch.arange(self._history.steps + 1, device=end.device)
            visible = steps >= self._history.begins[words.sentences].view(-1, 1, 1)
        prefixes = self._network.decoder(words, nodes, numbers, visible, self._pool.cache)
        is_full = load >= self._network.vocabulary.max_load
        return words, prefixes._replace(lowest_label=lowest), is_full

    def _select(self, beam: Beam, places: Tensor) -> tuple[Words, tuple[Tensor, ...]]:
        fields = beam.fields.index_select(0, places).unsqueeze(2).unbind(1)
        return self._words.rows(self._sentences.take(places)), fields

    def _advance(self, beam: Beam, words: Words, prefixes: Prefixes, is_full: Tensor) -> Beam:
        """Give each hypothesis one more node, or stop it."""
        decoder = self._network.decoder
        may_end = words.positions >= (prefixes.end + is_full).unsqueeze(2)
        scores = self._scores(hide(decoder.end(words, prefixes), may_end))
        beam = self._cut(beam, self._pool.places, scores, END)
        beam.goes_on.logical_and_(beam.fields[:, END] < self._stops)
        for field, head in ((LABEL, decoder.label), (START, decoder.start)):
            if (places := self._pool.working(beam.goes_on)).numel():
                words, fields = self._select(beam, places)
                (end, _, start, lowest, *_), rows = fields, fields[ROW].view(-1)
                state = prefixes.state.index_select(0, rows)
                # Slots from before a sentence came in hold node 0, which needs no mask here.
                own = Prefixes(state, end, start, lowest, prefixes.nodes, prefixes.keys, None, rows)
                scores = self._scores(head(words, own, *fields[END:field]))
                if field == START:
                    scores.sub_(
                        self._takes_in_address(words, *fields[END:START]), alpha=_ADDRESS_COST
                    )
                beam = self._cut(beam, places, scores, field)
        self._settle(beam)
        return beam

    def _scores(self, logits: Tensor) -> Tensor:
        return logits.mul_(self._softening).log_softmax(2)

    def _settle(self, beam: Beam) -> None:
        """Make each hypothesis's next node its latest."""
        old, new = beam.fields[:, NODE], beam.fields[:, END:].mul_(beam.goes_on.unsqueeze(1))
        old_end, _, _, lowest, repeats, load, behind, _, _, end, label, _ = beam.fields.unbind(1)
        repeats.mul_((new == old).all(1)).add_(1)
        lowest.copy_(repeats >= self._max_repeats.take(label)).add_(label)
        load.sub_(end - old_end, alpha=NODES_PER_TOKEN).clamp_(min=0).add_(1)
        behind.add_(beam.goes_on).mul_(self._is_behind)
        old.copy_(new)

    def _takes_in_address(self, words: Words, end: Tensor, label: Tensor) -> Tensor:
        """Return 1 for each start [N, 1, T] from which a name would hold more than an address."""
        [first] = words.at(end * self._is_name.take(label), words.name_starts)
        return (words.positions < first).float()

    def _cut(self, beam: Beam, places: Tensor, scores: Tensor, field: int) -> Beam:
        """Keep the best continuations, with their choices in *field*.

        *scores* [N, 1, choices] are the log-probabilities of the hypotheses at *places*.
        """
        width = min(self._size, scores.shape[2])
        best, found = scores.squeeze(1).topk(width)
        as_it_is = self._as_it_is if width == self._size else self._as_it_is[:, :width]
        gains = as_it_is.index_copy(0, places, best)
        gains = gains if self._pool.sparse else gains.where(beam.goes_on.unsqueeze(1), as_it_is)
        choices = found.new_zeros(gains.shape).index_copy_(0, places, found)
        totals = gains.add_(beam.score.unsqueeze(1)).nan_to_num_(-torch.inf, neginf=-torch.inf)
        score, index = totals.view(-1, self._size * width).topk(self._size)
        index = index.add_(self._firsts, alpha=width).view(-1)
        parents = index // width
        fields = beam.fields.index_select(0, parents)
        fields[:, field] = choices.take(index)
        if field == END:
            fields[:, ORIGIN] = self._rank_of.take(parents)
            fields[:, ROW] = self._pool.rows.take(parents)
        margins = self._margin.sub(fields[:, BEHIND].view_as(score), alpha=_NARROWING)
        is_near = score > score[:, :1] - margins.clamp_(min=self._least_margins)
        goes_on = beam.goes_on.take(parents).logical_and_(is_near.view(-1))
        return Beam(hide(score, is_near).view(-1), goes_on, fields)
