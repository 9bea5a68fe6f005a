"""Fit the arithmetic and the memory allocator to the machine."""

import ctypes
import platform
import time
from contextlib import AbstractContextManager, nullcontext
from functools import cache, lru_cache

import torch

HALF_TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}
_RELEASE_SECONDS = 5


@cache
def has_fast_bf16() -> bool:
    """Without these instructions, bf16 is over a hundred times slower than fp32."""
    return torch.cpu._is_avx512_bf16_supported()


def has_fast_int8() -> bool:
    has_avx2 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return has_avx2 and hasattr(torch.ops.onednn, "qlinear_pointwise")


def training_precision(device: torch.device, precision: str) -> str:
    """``auto`` is bf16 wherever that is fast."""
    if precision != "auto":
        return precision
    fast = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else has_fast_bf16()
    return "bf16" if fast else "fp32"


def autocast(device: torch.device, precision: str) -> AbstractContextManager:
    half = HALF_TYPES.get(precision)
    return torch.autocast(device.type, half) if half else nullcontext()


def limit_threads(most: int) -> None:
    """torch counts the machine's cores, whatever a scheduler or a container has given us."""
    if most < torch.get_num_threads():
        torch.set_num_threads(most)


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and the next one faults in page by page."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold, arena_max = -1, -2, -3, -8
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 1 << 30)
        mallopt(top_pad, 1 << 26)
        mallopt(mmap_threshold, 1 << 25)
        mallopt(arena_max, 1)  # Otherwise each thread would keep a heap of its own.


def release_freed_memory() -> None:
    """Small objects that last end up all over the heap, and the holes between them add up."""
    _release_once(int(time.monotonic() // _RELEASE_SECONDS))


@lru_cache(1)
def _release_once(period: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
