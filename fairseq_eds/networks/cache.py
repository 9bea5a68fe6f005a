"""What a decoder keeps from its earlier steps."""

from collections.abc import Container, Iterator

from torch import Tensor

# Steps that a buffer has to spare.
_ROOM = 16


def extended(buffer: Tensor, length: int, new: Tensor) -> Tensor:
    """Put *new* after *length* entries of the last axis but one, in a larger buffer if need be."""
    rows, total = new.shape[0], length + new.shape[-2]
    if total > buffer.shape[-2]:
        room = total + max(total // 2, _ROOM)
        shape = min(len(buffer), 2 * rows), *new.shape[1:-2], room, new.shape[-1]
        old, buffer = buffer, new.new_empty(shape)
        _corner(buffer, rows, length).copy_(_corner(old, rows, length))
    _corner(buffer, rows, total - length, length).copy_(new)
    return buffer


def stack_padded(parts: list[Tensor], whole: Tensor) -> Tensor:
    """Fill *whole* with the rows of *parts*, cut or padded along the last axis but one."""
    for part, place in zip(parts, whole.split([len(part) for part in parts]), strict=True):
        length = min(part.shape[-2], whole.shape[-2])
        place[..., :length, :], place[..., length:, :] = part[..., :length, :], 0
    return whole


def _corner(buffer: Tensor, rows: int, length: int, start: int = 0) -> Tensor:
    """This is ``buffer[:rows, ..., start : start + length, :]``, in a third of the time."""
    _, *middle, _, width = buffer.shape
    offset = buffer.storage_offset() + start * buffer.stride(-2)
    return buffer.as_strided((rows, *middle, length, width), buffer.stride(), offset)


class Cache:
    """Tensors that grow along their second-to-last axis, without a copy at each step."""

    def __init__(self) -> None:
        self._entries: dict[object, tuple[Tensor, int]] = {}
        self._rows = 0

    def __getitem__(self, key: object) -> Tensor:
        buffer, length = self._entries[key]
        is_whole = (self._rows, length) == (buffer.shape[0], buffer.shape[-2])
        return buffer if is_whole else _corner(buffer, self._rows, length)

    def __iter__(self) -> Iterator[object]:
        return iter(self._entries)

    def append(self, key: object, new: Tensor) -> Tensor:
        """Add *new*, and return all that is under *key*."""
        buffer, length = self._entries.get(key, (new, 0))
        buffer = extended(buffer, length, new) if length else new
        self._entries[key], self._rows = (buffer, length + new.shape[-2]), new.shape[0]
        return self[key]

    def join(self, other: Cache, tokens: int, steps: int) -> None:
        """Add the rows of a cache that has only begun.

        What is known of words is cut or padded to *tokens*. Of the rest, the last *steps* stay.
        """
        rows = self._rows + other._rows
        for key in self._entries:
            old, new = self[key], other[key] if key in other._entries else None
            length, room = (steps, steps + _ROOM) if new is None else (tokens, tokens)
            buffer = old.new_empty(rows + _ROOM // 2, *old.shape[1:-2], room, old.shape[-1])
            if new is None:
                _corner(buffer, self._rows, steps).copy_(old[..., old.shape[-2] - steps :, :])
                buffer[self._rows : rows, ..., :steps, :] = 0
            else:
                stack_padded([old, new], buffer[:rows])
            self._entries[key] = buffer, length
        self._rows = rows

    def reorder(self, sources: Tensor, spared: Container[object]) -> None:
        """Keep these rows, in this order. What is *spared* has them so already."""
        for key, (buffer, length) in self._entries.items():
            if key not in spared:
                self._entries[key] = buffer.index_select(0, sources), length
        self._rows = len(sources)

    def move_rows(self, sources: Tensor, targets: Tensor, count: int) -> None:
        """Copy some rows over others, after which the first *count* are in use."""
        for key, (buffer, length) in self._entries.items() if len(sources) else ():
            used = self[key]
            if count > buffer.shape[0]:
                buffer = buffer.new_empty(count + count // 2, *buffer.shape[1:])
                _corner(buffer, self._rows, length).copy_(used)
                self._entries[key] = buffer, length
            _corner(buffer, count, length).index_copy_(0, targets, used.index_select(0, sources))
        self._rows = count
