"""Fit the arithmetic and the memory allocator to the machine."""

import ctypes
import platform
from functools import cache

import torch


@cache
def has_fast_bf16() -> bool:
    """Without these instructions, bf16 is over a hundred times slower than fp32."""
    return torch.cpu._is_avx512_bf16_supported()


def autocast(device: torch.device, precision: str) -> torch.autocast:
    """*precision* is ``fp32``, ``bf16``, or ``auto`` for bf16 wherever it is fast."""
    fast = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else has_fast_bf16()
    enabled = precision == "bf16" or (precision == "auto" and fast)
    return torch.autocast(device.type, torch.bfloat16, enabled)


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and the next one faults in page by page."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 1 << 30)
        mallopt(top_pad, 1 << 26)
        mallopt(mmap_threshold, 1 << 25)
