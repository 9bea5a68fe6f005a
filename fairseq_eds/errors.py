"""The errors that this package raises on purpose. Commands print each as one line."""

from collections.abc import Callable


class Error(Exception):
    """The base of all our errors."""


class FormatError(Error):
    """A graph that cannot be read or written; *line* counts from 0 within its own text."""

    def __init__(self, cause: str, line: int = 0, graph_id: str | None = None) -> None:
        super().__init__(cause)
        self.line = line
        self.graph_id = graph_id


class InputError(Error):
    """Bad input, with the place where it was found."""

    def __init__(
        self, path: object, cause: str, line: int | None = None, item: str | None = None
    ) -> None:
        super().__init__(str(path), cause, line, item)
        self.path, self.cause, self.line, self.item = str(path), cause, line, item

    def __str__(self) -> str:
        line = "" if self.line is None else f", line {self.line}"
        item = "" if self.item is None else f", item {self.item}"
        return f"{self.path}{line}{item}: {self.cause}"


class ModelError(Error):
    """A model that cannot be found or opened."""


class TooLongError(Error):
    """A sentence past the parser's limit."""


ErrorHandler = Callable[[InputError], None]


def reraise(error: InputError) -> None:
    raise error


def describe(error: BaseException) -> str:
    """Return one line for an expected error, ours or the system's."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())


def check_version(what: object, found: object, latest: int) -> None:
    if found not in range(1, latest + 1):
        raise Error(
            f"{what} has format version {found}, and this release of fairseq-eds reads "
            f"versions up to {latest}; upgrade fairseq-eds"
        )
