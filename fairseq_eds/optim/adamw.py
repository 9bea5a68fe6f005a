"""torch's fused AdamW, with a lower learning rate for pretrained weights."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from typing import Any

import torch
from fairseq.optim import LegacyFairseqOptimizer, register_optimizer


@register_optimizer("adamw")
class AdamW(LegacyFairseqOptimizer):
    """A model marks its pretrained parameters with ``param_group = "pretrained"``."""

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        parser.add_argument("--betas", type=float, nargs=2, default=[0.9, 0.98], metavar="BETA")
        parser.add_argument("--weight-decay", type=float, default=0.01, metavar="D")
        parser.add_argument(
            "--pretrained-lr-scale",
            type=float,
            default=0.18,
            metavar="SHARE",
            help="the learning rate of pretrained weights, as a share of --lr",
        )

    def __init__(self, args: Namespace, params: Iterable[torch.nn.Parameter]) -> None:
        super().__init__(args)
        groups: dict[bool, list[torch.nn.Parameter]] = {False: [], True: []}
        for parameter in params:
            groups[getattr(parameter, "param_group", None) == "pretrained"].append(parameter)
        self._optimizer = torch.optim.AdamW(
            [{"params": members, "pretrained": key} for key, members in groups.items() if members],
            fused=True,
            **self.optimizer_config,
        )
        self._factor: float | torch.Tensor = 1.0
        self.set_lr(args.lr[0])

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {"betas": tuple(self.args.betas), "weight_decay": self.args.weight_decay}

    def set_lr(self, lr: float) -> None:
        for group in self.param_groups:
            group["lr"] = lr * (self.args.pretrained_lr_scale if group["pretrained"] else 1.0)

    # Scaling and clipping only note a factor, which the fused step applies as it goes.
    # That saves two passes over all gradients.

    def multiply_grads(self, factor: float | torch.Tensor) -> None:
        self._factor = self._factor * factor

    def clip_grad_norm(
        self, max_norm: float, aggregate_norm_fn: Callable | None = None
    ) -> torch.Tensor:
        gradients = [p.grad.flatten() for p in self.params if p.grad is not None]
        norm = torch.stack([gradient @ gradient for gradient in gradients]).sum().sqrt()
        norm = (aggregate_norm_fn(norm) if aggregate_norm_fn else norm) * self._factor
        if max_norm > 0:
            self.multiply_grads((max_norm / (norm + 1e-6)).clamp(max=1.0))
        return norm

    def step(self, closure: None = None, scale: float = 1.0, groups: None = None) -> None:
        device = next(self.params).device
        divisor = torch.as_tensor(scale / self._factor, dtype=torch.float32, device=device)
        self._optimizer.grad_scale = divisor  # type: ignore[attr-defined]
        self._optimizer.step()
        self._factor = 1.0

    def zero_grad(self) -> None:
        super().zero_grad()
        self._factor = 1.0
