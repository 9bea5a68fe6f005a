"""Layers that the encoder and the decoder are built from."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional


class Dropout(nn.Dropout):
    """On a CPU, draw eight decisions from each random number: four times faster than torch's."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.p or x.device.type != "cpu":
            return super().forward(x)
        threshold = min(round(self.p * 256), 255)
        bits = torch.empty((x.numel() + 7) // 8, dtype=torch.int64).random_(-(2**63), None)
        kept = bits.view(torch.uint8)[: x.numel()].view(x.shape) >= threshold
        return x * kept.to(x.dtype).mul_(256 / (256 - threshold))


def split_heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """[B, Q, parts * D] to *parts* tensors [B, H, Q, D / H]."""
    return x.unflatten(-1, (parts, heads, -1)).permute(2, 0, 3, 1, 4).unbind()


def attend(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, causal: bool = False
) -> Tensor:
    """Return [B, Q, D]. *bias* is added to the scores, or says which keys are visible."""
    if bias is not None and bias.is_floating_point():
        bias = bias.to(query.dtype)
        if query.shape[2] == 1 and query.is_cpu:  # The fused kernel is slow for one query.
            scores = torch.add(bias, query @ key.mT, alpha=query.shape[3] ** -0.5)
            return (scores.softmax(3) @ value).flatten(1)[:, None]
    mixed = functional.scaled_dot_product_attention(query, key, value, bias, is_causal=causal)
    return mixed.transpose(1, 2).flatten(2)


def hide(scores: Tensor, allowed: Tensor) -> Tensor:
    return scores.where(allowed, -torch.inf)


_BUCKET_STARTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 13, 17, 25, 40)
BUCKETS = 2 * len(_BUCKET_STARTS) + 1


def bucket(distance: Tensor) -> Tensor:
    """Class any signed distance: exactly when it is short, coarsely when it is long."""
    far = _BUCKET_STARTS[-1]
    return _bucket_table(distance.device)[distance.clamp(-far, far) + far]


@cache
def _bucket_table(device: torch.device) -> Tensor:
    distances = torch.arange(-_BUCKET_STARTS[-1], _BUCKET_STARTS[-1] + 1)
    sizes = torch.bucketize(distances.abs(), torch.tensor(_BUCKET_STARTS), right=True)
    return (distances.sign() * sizes + len(_BUCKET_STARTS)).to(device)


class RelationBias(nn.Module):
    """Let each query score the ways in which a key can stand to it, such as their distance."""

    def __init__(self, width: int, heads: int, relations: int) -> None:
        super().__init__()
        self.heads = heads
        self.scores = nn.Linear(width, relations * heads * BUCKETS)
        nn.init.zeros_(self.scores.weight)
        nn.init.zeros_(self.scores.bias)

    def forward(self, queries: Tensor, relations: list[Tensor]) -> Tensor:
        """Return [B, H, Q, K] for queries [B, Q, D] and relations of classes [B, Q, K]."""
        tables = split_heads(self.scores(queries), len(relations), self.heads)
        first, *others = (
            table.gather(3, classes[:, None].expand(*table.shape[:3], -1))
            for table, classes in zip(tables, relations, strict=True)
        )
        return sum(others, first)


def extended(buffer: Tensor, length: int, new: Tensor) -> Tensor:
    """Put *new* after *length* entries of the last axis but one, in a larger buffer if need be."""
    rows, total = len(new), length + new.shape[-2]
    if total > buffer.shape[-2]:
        room = total + max(total // 2, 16)
        shape = min(len(buffer), 2 * rows), *new.shape[1:-2], room, new.shape[-1]
        old, buffer = buffer, new.new_empty(shape)
        buffer[:rows, ..., :length, :] = old[:rows, ..., :length, :]
    buffer[:rows, ..., length:total, :] = new
    return buffer


class Cache:
    """Tensors that grow along their second-to-last axis, without a copy at each step."""

    def __init__(self) -> None:
        self._entries: dict[object, tuple[Tensor, int]] = {}
        self._rows: int | None = None

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __getitem__(self, key: object) -> Tensor:
        buffer, length = self._entries[key]
        return buffer[: self._rows, ..., :length, :]

    def append(self, key: object, new: Tensor) -> Tensor:
        """Add *new*, and return all that is under *key*."""
        if key not in self._entries:
            self._entries[key] = new, new.shape[-2]
            return new
        buffer, length = self._entries[key]
        self._entries[key] = extended(buffer, length, new), length + new.shape[-2]
        return self[key]

    def move_rows(self, sources: Tensor, targets: Tensor, count: int) -> None:
        """Copy some rows over others, after which the first *count* are in use."""
        for key, (buffer, length) in self._entries.items() if len(sources) else ():
            used = self[key]
            if count > len(buffer):
                buffer = buffer.new_empty(count + count // 2, *buffer.shape[1:])
                buffer[: len(used), ..., :length, :] = used
                self._entries[key] = buffer, length
            buffer[..., :length, :].index_copy_(0, targets, used.index_select(0, sources))
        self._rows = count


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int, relations: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.inputs = nn.Linear(width, 3 * width)
        self.bias = RelationBias(width, heads, relations)
        self.output = nn.Linear(width, width)

    def forward(
        self, x: Tensor, relations: list[Tensor], visible: Tensor | None, cache: Cache
    ) -> Tensor:
        x = self.norm(x)
        query, key, value = split_heads(self.inputs(x), 3, self.heads)
        key, value = cache.append((self, "key"), key), cache.append((self, "value"), value)
        bias = self.bias(x, relations)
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

    def forward(
        self, x: Tensor, words: Tensor, relations: list[Tensor], real: Tensor, cache: Cache
    ) -> Tensor:
        if (self, "key") not in cache:
            parts = split_heads(self.memory(words), 2, self.heads)
            for name, part in zip(("key", "value"), parts, strict=True):
                cache.append((self, name), part.contiguous())
        x = self.norm(x)
        [query] = split_heads(self.query(x), 1, self.heads)
        bias = hide(self.bias(x, relations), real[:, None, None])
        return self.output(attend(query, cache[self, "key"], cache[self, "value"], bias))


def feed_forward(width: int, hidden: int) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width)
    )
