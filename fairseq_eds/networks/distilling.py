"""Teach a decoder and a linker the probabilities of others, which read the same encoder."""

import torch
from torch import Tensor

from fairseq_eds.networks.anchored import AnchoredNetwork, Decisions
from fairseq_eds.networks.tensors import Source, Target

_TEMPERATURE = 2.0
_GOLD_SHARE = 0.3


def distilled_losses(
    student: AnchoredNetwork, teacher: AnchoredNetwork, source: Source, target: Target
) -> dict[str, Tensor]:
    """Return the summed loss of each kind of decision. Only the teacher's encoder runs."""
    # On a CPU the teacher is in int8, which takes no other input than fp32.
    with torch.no_grad(), torch.autocast("cpu", enabled=False):
        subwords = teacher.encoder(source.pieces)
        taught = teacher.decisions(subwords, source, target)
    made = student.decisions(subwords.to(student.encoder.pieces.dtype), source, target)
    return {
        kind: _GOLD_SHARE * ours.cross_entropy()
        + (1 - _GOLD_SHARE) * divergence(ours, taught[kind].logits)
        for kind, ours in made.items()
    }


def divergence(ours: Decisions, taught: Tensor) -> Tensor:
    """Return the summed KL divergence from the *taught* logits, as in Hinton et al. (2015)."""
    theirs, own = (
        (logits[ours.counted].float() / _TEMPERATURE).log_softmax(1)
        for logits in (taught, ours.logits)
    )
    is_allowed = theirs.isfinite()
    gaps = theirs.where(is_allowed, 0) - own.where(is_allowed, 0)
    return _TEMPERATURE**2 * (theirs.exp() * gaps).sum()
