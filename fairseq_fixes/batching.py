"""Batching by size in plain Python; packed in place of fairseq's Cython module."""

from collections.abc import Callable

import numpy as np


def batch_by_size_vec(
    indices: np.ndarray, sizes: np.ndarray, max_tokens: int, max_sentences: int, multiple: int
) -> list[np.ndarray]:
    """Cut *indices* into runs that fit both limits once padded. A limit below 1 is no limit."""
    lengths = sizes.tolist()
    if 0 < max_tokens < max(lengths, default=0):
        raise ValueError(f"a sentence of {max(lengths)} tokens exceeds --max-tokens {max_tokens}")
    batches = []
    begin = 0
    while begin < len(lengths):
        count = longest = 0
        while begin + count < len(lengths):
            longest = max(longest, lengths[begin + count])
            if 0 < max_tokens < longest * (count + 1) or 0 < max_sentences <= count:
                count -= count % multiple if count > multiple else 0
                break
            count += 1
        batches.append(indices[begin : begin + count])
        begin += count
    return batches


def batch_by_size_fn(
    indices: np.ndarray,
    size_of: Callable[[int], int],
    max_tokens: int,
    max_sentences: int,
    multiple: int,
) -> list[np.ndarray]:
    sizes = np.array([size_of(index) for index in indices])
    return batch_by_size_vec(indices, sizes, max_tokens, max_sentences, multiple)


def batch_fixed_shapes_fast(*_: object) -> list[np.ndarray]:
    raise NotImplementedError("fixed batch shapes serve TPUs, which this fairseq does not support")
