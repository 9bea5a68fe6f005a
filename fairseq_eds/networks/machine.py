"""Fit the arithmetic and the memory allocator to the machine."""

import ctypes
import platform
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, lru_cache

import torch

HALF_TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}
_RELEASE_SECONDS = 5
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -2, -3, -8


@cache
def has_fast_bf16() -> bool:
    """Without these instructions, bf16 is over a hundred times slower than fp32."""
    return torch.cpu._is_avx512_bf16_supported()


def has_fast_int8() -> bool:
    has_avx2 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    has_fbgemm = torch.backends.quantized.engine in ("x86", "fbgemm")
    return has_avx2 and has_fbgemm and hasattr(torch.ops.onednn, "qlinear_pointwise")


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
    _tune_heap(top_pad=1 << 26, mmap_threshold=1 << 25)


@contextmanager
def outside_the_heap() -> Iterator[None]:
    """Give large blocks pages of their own, where they take only as many as they use."""
    _tune_heap(top_pad=0, mmap_threshold=1 << 17)
    _trim_heap()
    try:
        yield
    finally:
        keep_freed_memory()


def release_freed_memory() -> None:
    """Small objects that last end up all over the heap, and the holes between them add up."""
    _release_once(int(time.monotonic() // _RELEASE_SECONDS))


@lru_cache(1)
def _release_once(period: int) -> None:
    _trim_heap()


def _trim_heap() -> None:
    if glibc := _glibc():
        glibc.malloc_trim(0)


def _tune_heap(top_pad: int, mmap_threshold: int) -> None:
    if glibc := _glibc():
        glibc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        glibc.mallopt(_M_TOP_PAD, top_pad)
        glibc.mallopt(_M_MMAP_THRESHOLD, mmap_threshold)
        glibc.mallopt(_M_ARENA_MAX, 1)  # Otherwise each thread would keep a heap of its own.


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
