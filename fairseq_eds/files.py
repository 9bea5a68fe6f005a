"""Read lines of text, and write files whole or not at all."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO
lazy import hashlib

from fairseq_eds.errors import InputError

STDIO = "-"
PathLike = str | os.PathLike[str]

# Undecodable bytes arrive as surrogates, so that the error can name their line. UTF-16 has NULs.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def display_name(path: PathLike) -> str:
    return "standard input" if path == STDIO else str(path)


def is_among(path: PathLike, others: Iterable[PathLike]) -> bool:
    files = [Path(name).resolve() for name in others if name != STDIO]
    return path != STDIO and Path(path).resolve() in files


def is_gzipped(path: PathLike) -> bool:
    return str(path).lower().endswith(".gz")


def is_stream(path: PathLike) -> bool:
    """Say whether this can be read only once, and may keep us waiting."""
    return path == STDIO or not Path(path).is_file()


def check_readable(path: PathLike) -> None:
    """Fail before slow work. A pipe is left alone, since to open it would use it up."""
    if path != STDIO and not Path(path).is_fifo():
        Path(path).open("rb").close()


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """Yield lines without their ends. A ``.gz`` file is unpacked.

    Only a line feed ends a line, unless the file has none, as when old Mac programs save it.
    """
    name = display_name(path)
    with _open(path, "rb") as raw:
        text = io.TextIOWrapper(raw, encoding, errors="surrogateescape", newline="\n")
        try:
            for number, line in enumerate(text, 1):
                if _NOT_TEXT.search(line):
                    cause = f"this is not {encoding} text; name its encoding with --encoding"
                    raise InputError(name, cause, number)
                # Files joined with cat have a byte-order mark on later lines too.
                bare = line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")
                yield from bare.split("\r") if number == 1 and line[-1] != "\n" else [bare]
        except UnicodeError as error:
            raise InputError(name, f"this is not {encoding} text ({error})") from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(name, f"this is not a whole gzip file ({error})") from None
        finally:
            text.detach()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of *path* if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A pipe or a device cannot be replaced.
        return
    final = Path(path).resolve()
    partial = final.with_name(f".partial-{os.urandom(4).hex()}-{final.name}")
    try:
        yield partial
        if final.exists():
            partial.chmod(final.stat().st_mode)
        partial.replace(final)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing(path: PathLike) -> Iterator[TextIO]:
    """Open a UTF-8 file that appears only once it is whole, or standard output for ``-``."""
    if path == STDIO:
        yield sys.stdout
        return
    with (
        replacing(path) as partial,
        _open(partial, "wb") as raw,
        io.TextIOWrapper(raw, "utf-8", newline="\n") as text,
    ):
        yield text


def end_on_closed_pipe() -> int:
    """Return the exit status, and keep Python from reporting the pipe again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 141


def _open(path: PathLike, mode: str) -> Any:
    if path == STDIO:
        # A thread that waits on sys.stdin itself would crash the interpreter as it exits.
        return open(sys.stdin.fileno(), mode, closefd=False)
    return (gzip.open if is_gzipped(path) else open)(path, mode)
