"""The optimiser and the schedule that fairseq registers."""

from fairseq_eds.optim import adamw, trapezoid

__all__ = ["adamw", "trapezoid"]
