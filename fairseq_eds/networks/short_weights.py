"""A linear layer with fp16 weights and fp32 arithmetic, by FBGEMM.

It is for the few rows of a decoder step, where the time goes into reading the weights and into
each operation's overhead. It reads half of what fp32 does, in one operation to int8's thirteen.
"""

import torch
from torch import Tensor, nn


class ShortWeightLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self._packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
        self._multiply = torch.ops.quantized.linear_dynamic_fp16.default

    def forward(self, x: Tensor) -> Tensor:
        return self._multiply(x, self._packed)
