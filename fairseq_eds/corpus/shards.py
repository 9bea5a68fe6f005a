"""Which sentences a shard has, and the record that says how far it has come."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_eds.batching import WINDOW
from fairseq_eds.corpus.items import Item
from fairseq_eds.errors import InputError, check_version
from fairseq_eds.files import writing
from fairseq_eds.parallel import chunks

FORMAT_VERSION = 1


class Shard(NamedTuple):
    number: int
    total: int

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"

    def sentences(self, count: int) -> range:
        """Return this shard's run out of *count* sentences: whole windows, if each can have one.

        >>> [Shard(number, 2).sentences(count) for count in (9, 3000) for number in (1, 2)]
        [range(0, 4), range(4, 9), range(0, 1024), range(1024, 3000)]
        """
        unit = WINDOW if count > (self.total - 1) * WINDOW else 1
        units = -(-count // unit)
        first, last = (units * n // self.total * unit for n in (self.number - 1, self.number))
        return range(first, min(last, count))


def windows_over(items: Iterable[Item], wanted: range) -> Iterator[list[Item]]:
    """Yield the windows that one process would parse these sentences in.

    Rounding depends on the batch, so only the same windows are sure to give the same graphs.
    """
    first, last = wanted.start // WINDOW, -(-wanted.stop // WINDOW)
    return islice(chunks(items, WINDOW), first, last) if wanted else iter(())


def survey(items: Iterable[Item]) -> tuple[int, str]:
    """Return the number of sentences, and a digest of them."""
    digest, count = hashlib.sha256(), 0
    for item in items:
        digest.update(f"{item.number} {item.offset} {len(item.text)} {item.text}".encode())
        count += 1
    return count, digest.hexdigest()


@dataclass
class Progress:
    """*job* is all that the graphs depend on. The file's *digest* is set once it is whole."""

    job: dict[str, Any]
    shard: Shard
    sentences: int = 0
    refused: int = 0
    size: int = 0
    format: str | None = None
    digest: str | None = None

    @staticmethod
    def path(output: Path) -> Path:
        return output.with_name(f".{output.name}.progress")

    @classmethod
    def read(cls, output: Path) -> Progress | None:
        if not (path := cls.path(output)).exists():
            return None
        try:
            data = json.loads(path.read_bytes())
            check_version(path, data.pop("format_version"), FORMAT_VERSION)
            return cls(**data | {"shard": Shard(*data["shard"])})
        except ValueError, KeyError, TypeError, AttributeError:
            raise InputError(path, "this record is damaged; delete it to parse afresh") from None

    def write(self, output: Path) -> None:
        with writing(self.path(output)) as file:
            json.dump({"format_version": FORMAT_VERSION} | asdict(self), file)

    def differences(self, other: Progress) -> str:
        return " and ".join(key for key in self.job if self.job[key] != other.job.get(key))
