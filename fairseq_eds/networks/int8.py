"""A linear layer that multiplies bytes, with oneDNN: twice as fast as fp32, or six times with VNNI.

Each input vector is scaled by its own range, so its result does not depend on the others. BART has
a few columns of huge inputs or weights, which would leave the rest few bits. They stay in fp32.
"""

from math import ceil

import torch
from torch import Tensor, nn

# Without VNNI, two products are summed in 16 bits, which 2 * 255 * 63 still fits.
_LARGEST_WEIGHT = 63
# A float of this size has its rounded value in its lowest bits.
_ROUNDER = torch.tensor(2.0**23, device="cpu")
# oneDNN makes and keeps a routine for each shape.
_ROW_MULTIPLE, _MOST_REHEARSED_ROWS = 8, 256
# A column is huge if its inputs, or its largest weight, are this many times the median.
_HUGE_INPUT, _HUGE_WEIGHT, _MOST_HUGE = 2.5, 8.0, 3
# Columns hand this power of their weights' size over to their inputs.
_SMOOTHING = 0.4


def int8_weights(weight: Tensor, input_sizes: Tensor | None = None) -> dict[str, Tensor]:
    """Return the arguments of ``Int8Linear`` for a matrix [outputs, inputs].

    *input_sizes* are typical sizes of the inputs, if they are known.
    """
    excess = _over_median(weight.abs().amax(0)) / _HUGE_WEIGHT
    if input_sizes is not None and excess.max() <= 1:
        excess = _over_median(input_sizes) / _HUGE_INPUT
    sizes, huge = excess.topk(min(_MOST_HUGE, len(excess)))
    huge = huge[sizes > 1]
    columns = weight.norm(dim=0).clamp(min=1e-12) ** _SMOOTHING
    rest = (weight / columns).index_fill(1, huge, 0)
    steps = rest.abs().amax(1).clamp(min=1e-20) / _LARGEST_WEIGHT
    codes = (rest / steps[:, None]).round()
    return {
        "codes": codes.to(torch.int8),
        "steps": steps,
        "columns": columns.index_fill(0, huge, 0),
        "huge": huge,
        "exact": torch.cat([(codes.sum(1) * steps)[None], weight.T[huge]]),
    }


def _over_median(values: Tensor) -> Tensor:
    return values / values.median().clamp(min=1e-20)


class Int8Linear(nn.Module):
    """*exact* has a row for each input vector's lowest value, and one for each *huge* column."""

    def __init__(
        self,
        bias: Tensor,
        codes: Tensor,
        steps: Tensor,
        columns: Tensor,
        huge: Tensor,
        exact: Tensor,
    ) -> None:
        super().__init__()
        self._bias, self._columns = bias.detach(), columns
        self._sums, self._huge = exact[0], list(zip(huge.tolist(), exact[1:], strict=True))
        packed = torch.ops.onednn.qlinear_prepack(codes.contiguous(), None)
        weights = packed, steps / 255, torch.zeros(len(steps), dtype=torch.int64)
        # No scale or offset for the input or the output, no bias, and nothing fused.
        self._arguments: tuple = 1.0, 0, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        self._multiply = torch.ops.onednn.qlinear_pointwise.default
        self.shape, self.is_rehearsed = codes.shape, False

    def forward(self, x: Tensor) -> Tensor:
        scaled = x.mul(self._columns).contiguous()
        low = scaled.amin(-1, True)
        spread = scaled.sub_(low).amax(-1, True)
        # A constant vector gets any codes here, and its spread of 0 cancels them below.
        rounded = torch.add(_ROUNDER, scaled.div_(spread), alpha=255, out=scaled).view(torch.int32)
        *shape, width = x.shape
        count = low.numel()
        padded = count + -count % _ROW_MULTIPLE * (count > _ROW_MULTIPLE)
        codes = torch.empty(padded, width, dtype=torch.uint8)
        codes.as_strided(x.shape, scaled.stride()).copy_(rounded)
        result = self.product(codes)
        result.resize_(*shape, result.shape[1])
        torch.addcmul(self._bias, result, spread, out=result).addcmul_(low, self._sums)
        # A matrix product would round differently for each size of batch.
        for column, weights in self._huge:
            result.addcmul_(x.narrow(-1, column, 1), weights)
        return result

    def product(self, codes: Tensor) -> Tensor:
        if self.is_rehearsed and (rows := codes.shape[0]) > _MOST_REHEARSED_ROWS:
            size = ceil(rows / ceil(rows / _MOST_REHEARSED_ROWS) / _ROW_MULTIPLE) * _ROW_MULTIPLE
            return torch.cat([self.product(part) for part in codes.split(size)])
        return self._multiply(codes, *self._arguments)


def rehearse(network: nn.Module) -> None:
    """Have oneDNN make its routines for a few hundred shapes now, and keep to those from now on."""
    layers = [module for module in network.modules() if isinstance(module, Int8Linear)]
    multiples = range(_ROW_MULTIPLE, _MOST_REHEARSED_ROWS + 1, _ROW_MULTIPLE)
    for (_, width), layer in {layer.shape: layer for layer in layers}.items():
        for rows in (*range(1, _ROW_MULTIPLE), *multiples):
            layer.product(torch.zeros(rows, width, dtype=torch.uint8))
    for layer in layers:
        layer.is_rehearsed = True
