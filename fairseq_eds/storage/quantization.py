"""Store a matrix in 4 or 8 bits, with a scale for each group of consecutive values."""

import torch
from torch import Tensor
from torch.nn import functional

GROUP = 64
# At 4 bits, clipping a group's largest value often buys more precision than it loses.
_CLIPPINGS = {4: (1.0, 0.92, 0.85, 0.78, 0.7), 8: (1.0,)}


def quantize(values: Tensor, bits: int) -> tuple[Tensor, Tensor]:
    """Return bytes [groups, GROUP * bits / 8] and scales [groups, 1]."""
    groups = functional.pad(values.flatten(), (0, -values.numel() % GROUP)).view(-1, GROUP)
    middle = (2**bits - 1) / 2

    def codes(scales: Tensor) -> Tensor:
        return (groups / scales.float().clamp(min=1e-30) + middle).round().clamp(0, 2 * middle)

    widest = groups.abs().amax(1, keepdim=True) / middle
    # Rounded up, since a scale that is too small would clip.
    candidates = torch.stack([(widest * share * 1.004).bfloat16() for share in _CLIPPINGS[bits]])
    errors = [((codes(s) - middle) * s.float() - groups).square().sum(1, True) for s in candidates]
    scales = candidates.gather(0, torch.stack(errors).argmin(0, keepdim=True))[0]
    packed = codes(scales).to(torch.uint8)
    if bits == 4:
        packed = packed[:, : GROUP // 2] | packed[:, GROUP // 2 :] << 4
    return packed, scales


def dequantize(packed: Tensor, scales: Tensor, shape: list[int]) -> Tensor:
    bits = 8 * packed.shape[1] // GROUP
    codes = torch.cat([packed & 15, packed >> 4], 1) if bits == 4 else packed
    values = codes.float().sub_((2**bits - 1) / 2).mul_(scales.float())
    return values.flatten()[: torch.Size(shape).numel()].view(shape)
