#!/usr/bin/env python3
"""Derive fairseq_eds/drs/wordnet.txt.gz from WordNet 3.0: wordnet-table.py DICT_FOLDER

Its lines are sorted. "LEMMA n 12:3 45" has a noun's synsets in the order of its senses, each by
its rank in WordNet's files and with its count in the tagged corpus. "FORM N STEM" is irregular.
"""

import gzip
import sys
from pathlib import Path

from fairseq_eds.drs.wordnet import TABLE
from fairseq_eds.files import read_lines

PARTS = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}


def rows(path: Path) -> list[list[str]]:
    lines = read_lines(path if path.exists() else f"{path}.gz")
    return [line.split() for line in lines if not line.startswith(" ")]


def table(folder: Path) -> list[str]:
    counts = {}
    for key, number, count in rows(folder / "cntlist.rev"):
        lemma, kind = key.split("%")
        counts[lemma, "nvara"[int(kind[0]) - 1], int(number)] = f":{count}"
    lines = []
    for name, pos in PARTS.items():
        offsets = {row[0]: row[-int(row[2]) :] for row in rows(folder / f"index.{name}")}
        ranks = {offset: rank for rank, offset in enumerate(sorted(set().union(*offsets.values())))}
        for lemma, own in offsets.items():
            senses = (f"{ranks[x]}{counts.get((lemma, pos, n), '')}" for n, x in enumerate(own, 1))
            lines.append(" ".join([lemma, pos, *senses]))
        stems: dict[str, list[str]] = {}
        for form, *found in rows(folder / f"{name}.exc"):
            stems.setdefault(form, []).extend(found)
        lines += [" ".join([form, pos.upper(), *found]) for form, found in stems.items()]
    return sorted(lines)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    TABLE.write_bytes(gzip.compress("\n".join(table(Path(sys.argv[1]))).encode(), mtime=0))
