"""The sum of the anchored network's cross-entropies."""

import math
from argparse import ArgumentParser
from typing import Any

import torch
from fairseq import metrics
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.tasks import FairseqTask

from fairseq_eds.networks.tensors import Source, Target

_PARTS = ("end", "label", "start", "edges", "top", "bundle", "value")


@register_criterion("anchored")
class AnchoredCriterion(FairseqCriterion):
    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--property-weight",
            type=float,
            default=0.3,
            metavar="W",
            help="the weight of a node's type and properties in the loss",
        )

    def __init__(self, task: FairseqTask, property_weight: float) -> None:
        super().__init__(task)
        self.property_weight = property_weight

    def forward(
        self, model: torch.nn.Module, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[torch.Tensor, int, dict[str, Any]]:
        target = Target(**sample["graph"])
        with self.task.autocast(target.end.device):
            parts = model(Source(**sample["source"]), target)
        weights = dict.fromkeys(_PARTS, 1.0) | {"bundle": self.property_weight}
        loss = torch.stack([part * weights[name] for name, part in parts.items()]).sum()
        steps = int(target.counts.sum()) + sample["nsentences"]
        log = {name: value.detach() for name, value in {"loss": loss, **parts}.items()}
        sizes = {key: sample[key] for key in ("ntokens", "nsentences")}
        return loss, steps, log | sizes | {"sample_size": steps}

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        """Log each loss in bits for each step, as fairseq's own criterions do."""
        steps = sum(log.get("sample_size", 0) for log in logging_outputs)
        for name in ("loss", *_PARTS):
            if not any(name in log for log in logging_outputs):
                continue
            total = sum(log.get(name, 0) for log in logging_outputs)
            metrics.log_scalar(name, total / (steps or 1) / math.log(2), steps, round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
