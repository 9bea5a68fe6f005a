"""A learning rate that rises, holds, and falls to zero as training ends."""

from argparse import ArgumentParser, Namespace

from fairseq.optim import FairseqOptimizer
from fairseq.optim.lr_scheduler import LegacyFairseqLRScheduler, register_lr_scheduler

from fairseq_eds.errors import Error


@register_lr_scheduler("trapezoid")
class Trapezoid(LegacyFairseqLRScheduler):
    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        parser.add_argument("--warmup-updates", type=int, default=150, metavar="N")
        parser.add_argument(
            "--decay-share",
            type=float,
            default=0.7,
            metavar="SHARE",
            help="the last part of training, over which the learning rate falls to zero",
        )

    def __init__(self, args: Namespace, optimizer: FairseqOptimizer) -> None:
        super().__init__(args, optimizer)
        if not args.max_epoch and not args.max_update:
            raise Error("the learning rate falls until the end: give --max-epoch or --max-update")
        # The trainer sets this as each epoch begins.
        self.updates_per_epoch = 0

    def step_update(self, num_updates: int) -> float:
        ends = [self.args.max_update, self.args.max_epoch * self.updates_per_epoch]
        total = min(filter(None, ends), default=None)
        rising = (num_updates + 1) / max(self.args.warmup_updates, 1)
        falling = (total - num_updates) / max(self.args.decay_share * total, 1) if total else 1
        self.optimizer.set_lr(self.args.lr[0] * max(min(rising, 1, falling), 0))
        return self.optimizer.get_lr()
