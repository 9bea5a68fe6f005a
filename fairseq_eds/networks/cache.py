"""What a decoder keeps from its earlier steps."""

from torch import Tensor


def extended(buffer: Tensor, length: int, new: Tensor) -> Tensor:
    """Put *new* after *length* entries of the last axis but one, in a larger buffer if need be."""
    rows, total = new.shape[0], length + new.shape[-2]
    if total > buffer.shape[-2]:
        room = total + max(total // 2, 16)
        shape = min(len(buffer), 2 * rows), *new.shape[1:-2], room, new.shape[-1]
        old, buffer = buffer, new.new_empty(shape)
        _corner(buffer, rows, length).copy_(_corner(old, rows, length))
    _corner(buffer, rows, total - length, length).copy_(new)
    return buffer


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

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __getitem__(self, key: object) -> Tensor:
        buffer, length = self._entries[key]
        is_whole = (self._rows, length) == (buffer.shape[0], buffer.shape[-2])
        return buffer if is_whole else _corner(buffer, self._rows, length)

    def append(self, key: object, new: Tensor) -> Tensor:
        """Add *new*, and return all that is under *key*."""
        buffer, length = self._entries.get(key, (new, 0))
        buffer = extended(buffer, length, new) if length else new
        self._entries[key], self._rows = (buffer, length + new.shape[-2]), new.shape[0]
        return self[key]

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
