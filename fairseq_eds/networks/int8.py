"""A linear layer that multiplies bytes, with oneDNN: twice as fast as fp32, or six times with VNNI.

Each input vector is scaled by its own range, so its result does not depend on the others, and
nothing has to be calibrated.
"""

import torch
from torch import Tensor, nn

# Without VNNI, two products are summed in 16 bits, which 2 * 255 * 63 still fits.
_LARGEST_WEIGHT = 63
# A float of this size has its rounded value in its lowest bits.
_ROUNDER = 2.0**23


def int8_weights(weight: Tensor) -> dict[str, Tensor]:
    """Return the arguments of ``Int8Linear`` for a matrix [outputs, inputs]."""
    # A few inputs have huge weights. They hand part of their size to the input vector.
    columns = weight.norm(dim=0).sqrt().clamp(min=1e-6)
    weight = weight / columns
    steps = weight.abs().amax(1).clamp(min=1e-20) / _LARGEST_WEIGHT
    codes = (weight / steps[:, None]).round()
    sums = codes.sum(1) * steps
    return {"codes": codes.to(torch.int8), "steps": steps, "columns": columns, "sums": sums}


class Int8Linear(nn.Module):
    def __init__(
        self, bias: Tensor, codes: Tensor, steps: Tensor, columns: Tensor, sums: Tensor
    ) -> None:
        super().__init__()
        self._bias, self._columns, self._sums = bias.detach(), columns, sums
        packed = torch.ops.onednn.qlinear_prepack(codes.contiguous(), None)
        weights = packed, steps, torch.zeros(len(steps), dtype=torch.int64)
        # No scale or offset for the input or the output, no bias, and nothing fused.
        self._arguments: tuple = 1.0, 0, *weights, None, 1.0, 0, torch.float32, "none", [], ""

    def forward(self, x: Tensor) -> Tensor:
        rows = (x * self._columns).reshape(-1, x.shape[-1])
        low = rows.amin(1, True)
        step = rows.sub_(low).amax(1, True).clamp_(min=1e-20).div_(255)
        codes = rows.div_(step).add_(_ROUNDER).view(torch.int32).to(torch.uint8)
        result = torch.ops.onednn.qlinear_pointwise.default(codes, *self._arguments)
        torch.addcmul(self._bias, result, step, out=result).addcmul_(low, self._sums)
        return result.view(*x.shape[:-1], -1)
