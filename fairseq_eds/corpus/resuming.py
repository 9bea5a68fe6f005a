"""An output file that a killed job can go on with."""

import fcntl
import gzip
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_eds.batching import WINDOW
from fairseq_eds.corpus.job import Result
from fairseq_eds.corpus.shards import Progress
from fairseq_eds.errors import InputError
from fairseq_eds.files import digest_of, is_gzipped
from fairseq_eds.formats import writer
from fairseq_eds.parallel import chunks


class ResumableFile:
    """Graphs go to a partial file, and then the record counts them. What it lacks is cut off."""

    def __init__(self, path: Path, fresh: Progress) -> None:
        self._path, self._partial = path, path.with_name(f".partial-{path.name}")
        self.progress = found = Progress.read(path) or fresh
        if found.digest and self._partial.exists() and digest_of(self._partial) == found.digest:
            self._partial.replace(path)
        if found.digest:
            is_intact = path.is_file() and digest_of(path) == found.digest
        else:
            is_intact = self._partial.exists() and self._partial.stat().st_size >= found.size
        if not is_intact or not (found.sentences or found.digest):
            self.progress = fresh
        elif what := fresh.differences(found) or "shard" * (fresh.shard != found.shard):
            advice = f"choose another output, or delete {Progress.path(path)} to parse afresh"
            raise InputError(path, f"this was begun with another {what}; {advice}")

    def complete(self, results: Iterable[Result], format: str | None) -> None:
        """*results* are those of the sentences that the record does not count yet."""
        progress = self.progress
        progress.write(self._path)
        for chunk in chunks(results, WINDOW):
            progress.format = chunk[0].format
            module = writer(progress.format)
            graphs = (graph + "\n" for result in chunk for graph in result.graphs)
            before = module.JOINER if progress.sentences else module.HEADER
            self._append(before + module.JOINER.join(graphs))
            progress.sentences += len(chunk)
            progress.refused += sum(result.error is not None for result in chunk)
            progress.write(self._path)
        progress.format = progress.format or format
        module = writer(progress.format)
        self._append(("" if progress.sentences else module.HEADER) + module.FOOTER)
        progress.digest = digest_of(self._partial)
        progress.write(self._path)
        self._partial.replace(self._path)

    def _append(self, text: str) -> None:
        data = gzip.compress(text.encode(), 6, mtime=0) if is_gzipped(self._path) else text.encode()
        with self._partial.open("ab") as file:
            file.truncate(self.progress.size)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        self.progress.size += len(data)


@contextmanager
def resuming(path: Path, fresh: Progress) -> Iterator[ResumableFile]:
    if path.exists() and not path.is_file():
        raise InputError(path, "only a regular file can be resumed")
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError, PermissionError:
            raise InputError(path, "another process is writing this file") from None
        yield ResumableFile(path, fresh)
