"""Layers that the encoder and the decoder are built from."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache
from typing import Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from fairseq_eds.networks.cache import Cache

# All but cuDNN's, which stops to make a plan for each new shape. Nearly every step has one.
_GPU_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Dropout(nn.Dropout):
    """On a CPU, draw eight decisions from each random number: four times faster than torch's."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.p:
            return x
        if not x.is_cpu:
            return super().forward(x)
        threshold = min(round(self.p * 256), 255)
        bits = torch.empty((x.numel() + 7) // 8, dtype=torch.int64).random_(-(2**63), None)
        kept = bits.view(torch.uint8)[: x.numel()].view(x.shape) >= threshold
        return x * kept.to(x.dtype).mul_(256 / (256 - threshold))


class LinearLike(Protocol):
    @property
    def weight(self) -> Tensor: ...

    @property
    def bias(self) -> Tensor: ...

    def __call__(self, x: Tensor, /) -> Tensor: ...


class Joint:
    """Linear layers that read the same input, so that they can be converted to run as one."""

    def __init__(self, *layers: LinearLike) -> None:
        self.layers = layers

    def __call__(self, x: Tensor) -> Sequence[Tensor]:
        return [layer(x) for layer in self.layers]


class Fused(nn.Module):
    """Stands for a ``Joint``, whose layers have these numbers of outputs."""

    def __init__(self, whole: nn.Module, sizes: list[int]) -> None:
        super().__init__()
        self.whole, self._sizes = whole, sizes

    def forward(self, x: Tensor) -> Sequence[Tensor]:
        return self.whole.forward(x).split_with_sizes(self._sizes, -1)


def split_heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """[B, Q, parts * D] to *parts* tensors [B, H, Q, D / H]."""
    return x.view(*x.shape[:2], parts, heads, -1).permute(2, 0, 3, 1, 4).unbind()


def attend(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, causal: bool = False
) -> Tensor:
    """Return [B, Q, D]. *bias* is added to the scores, or says which keys are visible."""
    if bias is not None and bias.is_floating_point():
        bias = bias.to(query.dtype)
        if query.shape[2] == 1 and query.is_cpu:  # The fused kernel is slow for one query.
            bias, queries, key, value = (x.flatten(0, 1) for x in (bias, query, key, value))
            return matches(bias, queries, key).softmax(2).bmm(value).view(query.shape[0], 1, -1)
    with nullcontext() if query.is_cpu else sdpa_kernel(_GPU_ATTENTION):
        mixed = functional.scaled_dot_product_attention(query, key, value, bias, is_causal=causal)
    return mixed.transpose(1, 2).flatten(2)


def matches(bias: Tensor, queries: Tensor, keys: Tensor) -> Tensor:
    """Add the scaled products of *queries* [B, Q, D] and *keys* [B, K, D] to *bias*."""
    return bias.add(torch.bmm(queries, keys.mT), alpha=queries.shape[2] ** -0.5)


def hide(scores: Tensor, allowed: Tensor) -> Tensor:
    return scores.where(allowed, _never(scores.device))


@cache
def _never(device: torch.device) -> Tensor:
    """A number would be made into a tensor at each use, and a GPU would wait for a CPU's."""
    return torch.tensor(-torch.inf, device=device)


_BUCKET_STARTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 13, 17, 25, 40)
BUCKETS = 2 * len(_BUCKET_STARTS) + 1


def bucket(distance: Tensor) -> Tensor:
    """Class any signed distance: exactly when it is short, coarsely when it is long."""
    return torch.bucketize(distance, _bucket_ends(distance.device))


@cache
def _bucket_ends(device: torch.device) -> Tensor:
    starts = torch.tensor(_BUCKET_STARTS, device=device)
    return torch.cat([-starts.flip(0), starts - 1])


class RelationBias(nn.Module):
    """Let each query score the ways in which a key can stand to it, such as their distance."""

    def __init__(self, width: int, heads: int, relations: int) -> None:
        super().__init__()
        self.heads = heads
        self.scores = nn.Linear(width, relations * heads * BUCKETS)
        nn.init.zeros_(self.scores.weight)
        nn.init.zeros_(self.scores.bias)

    def choose(self, scores: Tensor, relations: Tensor) -> Tensor:
        """Return [B, H, Q, K] for the queries' *scores* and classes [B, relations, Q, K]."""
        rows, count, queries, _ = relations.shape
        tables = scores.view(rows, queries, count, self.heads, -1).permute(0, 2, 3, 1, 4)
        index = relations.unsqueeze(2)
        chosen = tables.gather(4, index.expand(-1, -1, self.heads, -1, -1))
        return chosen.sum(1) if count > 1 else chosen.squeeze(1)


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int, relations: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.inputs = nn.Linear(width, 3 * width)
        self.bias = RelationBias(width, heads, relations)
        self.output = nn.Linear(width, width)
        self.joint = Joint(self.inputs, self.bias.scores)

    def forward(self, x: Tensor, relations: Tensor, visible: Tensor | None, cache: Cache) -> Tensor:
        inputs, scores = self.joint(self.norm(x))
        query, key, value = split_heads(inputs, 3, self.heads)
        key, value = cache.append((self, "key"), key), cache.append((self, "value"), value)
        bias = self.bias.choose(scores, relations)
        bias = bias if visible is None else hide(bias, visible[:, None])
        return self.output(attend(query, key, value, bias))


class CrossAttention(nn.Module):
    def __init__(self, width: int, heads: int, relations: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.memory = nn.Linear(width, 2 * width)
        self.bias = RelationBias(width, heads, relations)
        self.output = nn.Linear(width, width)
        self.joint = Joint(self.query, self.bias.scores)

    def remember(self, words: Tensor, cache: Cache) -> None:
        parts = split_heads(self.memory(words), 2, self.heads)
        for name, part in zip(("key", "value"), parts, strict=True):
            cache.append((self, name), part.contiguous())

    def forward(self, x: Tensor, relations: Tensor, real: Tensor, cache: Cache) -> Tensor:
        """*real* is [B, 1, 1, T]."""
        query, scores = self.joint(self.norm(x))
        [query] = split_heads(query, 1, self.heads)
        bias = hide(self.bias.choose(scores, relations), real)
        return self.output(attend(query, cache[self, "key"], cache[self, "value"], bias))


def feed_forward(width: int, hidden: int) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width)
    )
