"""WordNet 3.0's inventory of senses, from the table that preprocess/wordnet-table.py derives.

>>> synset("auto", "n", 1) == synset("car", "n", 1) != synset("car", "n", 2)
True
>>> irregular_stems("mice", "n")
['mouse']
"""

import gzip
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).with_name("wordnet.txt.gz")
PARTS_OF_SPEECH = "nvar"


class Sense(NamedTuple):
    """*synset* is its rank in WordNet's files, where related ones stand together.

    *tagged* says how often WordNet's tagged corpus has this sense.
    """

    synset: int
    tagged: int


@lru_cache(65_536)
def senses(lemma: str, pos: str) -> list[Sense]:
    """Return the senses in their order, which numbers them from 1."""
    fields = (field.partition(":") for field in _fields(f"{lemma} {pos} "))
    return [Sense(int(synset), int(count or 0)) for synset, _, count in fields]


def synset(lemma: str, pos: str, number: int) -> int | None:
    found = senses(lemma, pos)
    return found[number - 1].synset if 1 <= number <= len(found) else None


def irregular_stems(form: str, pos: str) -> list[str]:
    return _fields(f"{form} {pos.upper()} ")


def begins_lemma(beginning: str) -> bool:
    return _line_from(beginning).startswith(beginning)


def _fields(key: str) -> list[str]:
    line = _line_from(key)
    return line[len(key) :].split() if line.startswith(key) else []


def _line_from(key: str) -> str:
    """Search the bytes, which is quicker than to cut them all into lines."""
    table = _table()

    def line_at(offset: int) -> bytes:
        return table[table.rfind(b"\n", 0, offset) + 1 : table.index(b"\n", offset)]

    wanted = key.encode(errors="replace")
    return line_at(bisect_left(range(len(table) - 1), wanted, key=line_at)).decode()


@cache
def _table() -> bytes:
    return gzip.decompress(TABLE.read_bytes()) + b"\n"
