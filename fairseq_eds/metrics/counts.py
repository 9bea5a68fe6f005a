"""The counts behind a precision, a recall and an F1."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Counts:
    matched: int = 0
    system: int = 0
    gold: int = 0

    @classmethod
    def of(cls, system: Counter, gold: Counter) -> Counts:
        return cls((system & gold).total(), system.total(), gold.total())

    @classmethod
    def total(cls, parts: Iterable[Counts]) -> Counts:
        columns = zip(*((part.matched, part.system, part.gold) for part in parts), strict=True)
        return cls(*map(sum, columns))

    def __reduce__(self) -> tuple[type, tuple[int, int, int]]:
        """A dataclass's own way is several times slower."""
        return Counts, (self.matched, self.system, self.gold)

    def __add__(self, other: Counts) -> Counts:
        return Counts(
            self.matched + other.matched, self.system + other.system, self.gold + other.gold
        )

    @property
    def precision(self) -> float:
        return self._share(self.matched, self.system)

    @property
    def recall(self) -> float:
        return self._share(self.matched, self.gold)

    @property
    def f1(self) -> float:
        return self._share(2 * self.matched, self.system + self.gold)

    def _share(self, part: int, whole: int) -> float:
        # Two sides with nothing in them agree.
        return part / whole if whole else float(not self.system and not self.gold)
