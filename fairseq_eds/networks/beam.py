"""A beam of hypotheses, and the record of its steps from which their nodes are read back."""

from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_eds.networks.hypotheses import Paths
from fairseq_eds.networks.tensors import Nodes

# The latest node, the first label that may follow on its span, how often it has come, the load,
# the steps spent behind the best, the rank and the row a step earlier, and the next node.
NODE = slice(3)
LOWEST, REPEATS, LOAD, BEHIND, ORIGIN, ROW, END, LABEL, START, FIELDS = range(3, 13)


class Beam(NamedTuple):
    """Q hypotheses for each sentence, best first. One that has stopped keeps its place and score.

    Their whole numbers stand together, so that one operation reorders them all.
    """

    score: Tensor  # [B * Q], like the next
    goes_on: Tensor
    fields: Tensor  # [B * Q, FIELDS]

    @classmethod
    def first(cls, sentences: int, size: int, device: torch.device) -> Beam:
        is_best = torch.arange(sentences * size, device=device) % size == 0
        fields = torch.zeros(len(is_best), FIELDS, dtype=torch.int64, device=device)
        return cls(torch.where(is_best, 0.0, -torch.inf), is_best, fields)


class History:
    """The beam before each step, and the decoder's state for each of its places.

    *begins* [B] has the step at which each sentence came in.
    """

    def __init__(self, first: Beam, size: int) -> None:
        self.beams, self._size = [first], size
        self.begins = first.fields.new_zeros(len(first.score) // size)
        self._states: list[Tensor] = []
        self._rows: list[Tensor] = []

    @property
    def steps(self) -> int:
        return len(self._states)

    def add(self, states: Tensor, rows: Tensor, beam: Beam) -> None:
        """The last beam's places had these *rows* of *states*, and led to *beam*."""
        self._states.append(states)
        self._rows.append(rows)
        self.beams.append(beam)

    def replace(self, places: Tensor, first: Beam) -> None:
        """Keep the sentences that have these *places*, and let others begin after them."""
        begins = self.begins[places[:: self._size] // self._size]
        begins = torch.cat([begins, begins.new_full([len(first.score) // self._size], self.steps)])
        oldest = int(begins.min())

        def replaced(steps: list[Tensor], new: Tensor) -> list[Tensor]:
            old = torch.stack(steps[oldest:]).index_select(1, places)
            return list(torch.cat([old, new.expand(len(old), *new.shape)], 1).unbind())

        parts = map(replaced, map(list, zip(*self.beams, strict=True)), first, strict=True)
        self.beams = [Beam(*beam) for beam in zip(*parts, strict=True)]
        self._rows = replaced(self._rows, torch.zeros_like(first.fields[:, 0]))
        self._states, self.begins = self._states[oldest:], begins - oldest

    def paths(self, wanted: Tensor) -> Paths:
        """Follow each hypothesis of the *wanted* [B] sentences back to its beginning."""
        score = self.beams[-1].score
        sentences, rank = (score.view(len(wanted), -1).isfinite() & wanted[:, None]).nonzero().T
        first, beams = (
            sentences * self._size,
            Beam(*map(torch.stack, zip(*self.beams, strict=True))),
        )
        place = last = first + rank
        origins = beams.fields[1:, :, ORIGIN].flip(0)
        places = torch.stack([place := first + ranks.take(place) for ranks in origins], 1).flip(1)
        steps = self.begins[sentences, None] + torch.arange(self.steps, device=rank.device)
        is_past, steps = steps >= self.steps, steps.clamp(max=self.steps - 1)
        path = steps, places.gather(1, steps)
        taken = Beam(*(part[path] for part in beams))
        offsets = torch.tensor([0, *map(len, self._states[:-1])], device=rank.device).cumsum(0)
        return Paths(
            sentences,
            score[last],
            (taken.goes_on & ~is_past).sum(1) - 1,
            Nodes(*taken.fields[..., NODE].unbind(2)),
            taken.score.diff(dim=1, prepend=taken.score[:, :1]),
            torch.cat(self._states)[:, 0],
            offsets[steps] + torch.stack(self._rows)[path],
        )
