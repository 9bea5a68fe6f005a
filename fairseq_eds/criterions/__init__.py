"""The criterions that fairseq registers."""

from fairseq_eds.criterions import anchored

__all__ = ["anchored"]
