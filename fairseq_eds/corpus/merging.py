"""Join the shards of ``parse`` or of ``fairseq-generate``, if each is there once and whole."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from fairseq_eds.corpus.shards import Progress, Shard
from fairseq_eds.errors import Error, InputError
from fairseq_eds.files import digest_of, read_lines
from fairseq_eds.formats import writer

_SENTENCE_LINE = re.compile(r"[A-Z]-([0-9]{1,15})\t")
_LAST_LINE = re.compile(r"Generate (\S+ with beam=\d+): .*?(?:; shard (\d+) of (\d+), (.*))?")


def merge(paths: Sequence[Path], file: TextIO) -> int:
    """Return the number of sentences that the parser refused."""
    records = [Progress.read(path) for path in paths]
    if not any(records):
        _merge_generated(paths, file)
        return 0
    found = [(path, _finished(path, record)) for path, record in zip(paths, records, strict=True)]
    for path, record in found:
        if what := record.differences(found[0][1]):
            raise InputError(path, f"this was parsed with another {what} than {paths[0]}")
    _check_complete([(path, record.shard) for path, record in found])
    found.sort(key=lambda pair: pair[1].shard)
    module = writer(next((record.format for _, record in found if record.format), None))
    filled = [path for path, record in found if record.sentences]
    file.write(module.HEADER)
    for number, path in enumerate(filled):
        lines = (line + "\n" for line in read_lines(path))
        file.write(module.JOINER * bool(number) + next(lines).removeprefix(module.HEADER))
        file.writelines(line for line in lines if line != module.FOOTER)
    file.write(module.FOOTER)
    return sum(record.refused for _, record in found)


def _finished(path: Path, record: Progress | None) -> Progress:
    if record is None:
        path.stat()  # If the file is missing too, say that.
        raise InputError(path, f"its record {Progress.path(path).name} is missing")
    if not record.digest or not path.exists():
        raise InputError(path, f"shard {record.shard} is unfinished; run its command again")
    if digest_of(path) != record.digest:
        raise InputError(path, f"shard {record.shard} has changed since; run its command again")
    return record


def _check_complete(shards: Sequence[tuple[Path, Shard]], first_number: int = 1) -> None:
    total, seen = shards[0][1].total, dict[int, Path]()
    for path, shard in shards:
        if shard.total != total:
            raise InputError(path, f"this is one of {shard.total} shards, not of {total}")
        if shard.number in seen:
            raise InputError(path, f"shard {shard} is repeated: {seen[shard.number]} has it too")
        seen[shard.number] = path
    if len(seen) < total:
        first = next(n for n in range(first_number, total + 1) if n not in seen)
        more = f", and {others} more" if (others := total - len(seen) - 1) else ""
        raise Error(f"shard {first}/{total} is missing or unfinished{more}")


def _merge_generated(paths: Sequence[Path], file: TextIO) -> None:
    """fairseq prints batch by batch, so all lines are held until they are sorted."""
    shards, runs, lines = [], [], []
    for path in paths:
        last = None
        for line in read_lines(path):
            if match := _SENTENCE_LINE.match(line):
                lines.append((int(match[1]), line))
            last = _LAST_LINE.fullmatch(line) or (None if match else last)
        if not last:
            cause = "this is no finished output of fairseq-generate, nor of parse --shard with -o"
            raise InputError(path, cause)
        shards.append((path, Shard(int(last[2] or 0), int(last[3] or 1))))
        runs.append((last[1], last[4]))
        if runs[-1] != runs[0]:
            raise InputError(path, f"this has another model, split or batch size than {paths[0]}")
    _check_complete(shards, first_number=0)
    file.writelines(line + "\n" for _, line in sorted(lines, key=lambda pair: pair[0]))
