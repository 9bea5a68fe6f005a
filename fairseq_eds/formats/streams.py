"""Read and write whole files of graphs, one graph at a time."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

from fairseq_eds.errors import ErrorHandler, FormatError, InputError, reraise
from fairseq_eds.files import STDIO, PathLike, display_name, read_lines
from fairseq_eds.formats import FORMATS, READABLE, reader, writer
from fairseq_eds.formats.detection import detect
from fairseq_eds.formats.records import MAX_RECORD_CHARACTERS, Record
from fairseq_eds.graph import Graph
from fairseq_eds.parallel import ordered_map
lazy from fairseq_eds.formats.profile import Profile, members


def read_graphs(
    path: PathLike,
    format: str | None = None,
    *,
    encoding: str = "utf-8",
    on_error: ErrorHandler = reraise,
    workers: int = 1,
) -> Iterator[Graph]:
    """Yield the graphs of a file, of ``-`` or of a profile folder.

    A graph that cannot be read goes to *on_error*; if that returns, the others follow.
    """
    return read_as(_same, path, format, encoding=encoding, on_error=on_error, workers=workers)


def read_as[T](
    convert: Callable[[Graph], T],
    path: PathLike,
    format: str | None = None,
    *,
    encoding: str = "utf-8",
    on_error: ErrorHandler = reraise,
    on_unanalysed: Callable[[int], None] = lambda count: None,
    workers: int = 1,
    sentences: Path | None = None,
) -> Iterator[T]:
    """Like ``read_graphs``, with *convert* applied to each graph where it is decoded.

    *on_unanalysed* hears how many items of each profile have no analysis. *sentences* is a
    file with the text of each graph on a line.
    """

    def decoded(name: str, format: str, records: Iterable[Record]) -> Iterator[T]:
        # Only an MRS takes much longer to decode than to pass between processes.
        processes = workers if format == "simplemrs" else 1
        for result in ordered_map(partial(_decode, convert, name, format), records, processes):
            if isinstance(result, InputError):
                on_error(result)
            else:
                yield result

    if path != STDIO and Path(path).is_dir():
        for folder in members(Path(path)):
            profile = Profile(folder, on_error, encoding)
            yield from decoded(str(profile.results_path), "simplemrs", profile.records())
            on_unanalysed(len(profile.unanalysed))
        return
    name, lines = display_name(path), read_lines(path, encoding)
    if format is None:
        format, lines = detect(lines)
    if format is None:
        raise InputError(name, f"this is none of the formats {', '.join(READABLE)}")
    records = reader(format).split(lines)
    yield from decoded(
        name, format, _with_texts(records, sentences, encoding) if sentences else records
    )


def _with_texts(records: Iterable[Record], sentences: Path, encoding: str) -> Iterator[Record]:
    for record, text in zip_longest(records, read_lines(sentences, encoding)):
        if record and text is not None:
            yield record._replace(text=text)
        elif record or text.strip():
            raise InputError(
                sentences, f"this has {'fewer' if record else 'more'} lines than there are graphs"
            )


class GraphWriter:
    """Write graphs one by one; ``finish`` ends the file. The first may choose the format."""

    def __init__(self, file: TextIO, format: str | None) -> None:
        self._file, self._format = file, format
        writer(format)
        self.count = 0

    def write(self, graph: Graph) -> None:
        format = self._format or FORMATS[graph.framework][0]
        if format == "mrp" and graph.id is None:
            graph = replace(graph, id=str(self.count + 1))  # MRP requires one.
        self.write_encoded(writer(format, graph.framework).encode(graph), format)

    def write_encoded(self, graph: str, format: str) -> None:
        self._format, module = format, writer(format)
        self._file.write(f"{module.JOINER if self.count else module.HEADER}{graph}\n")
        self.count += 1

    def finish(self) -> None:
        module = writer(self._format)
        self._file.write(("" if self.count else module.HEADER) + module.FOOTER)


def write_graphs(graphs: Iterable[Graph], file: TextIO, format: str | None = None) -> None:
    output = GraphWriter(file, format)
    for graph in graphs:
        output.write(graph)
    output.finish()


def as_file(graph: Graph, format: str) -> str:
    write_graphs([graph], file := io.StringIO(), format)
    return file.getvalue()


def _same(graph: Graph) -> Graph:
    return graph


def _decode[T](
    convert: Callable[[Graph], T], name: str, format: str, record: Record
) -> T | InputError:
    graph_id = record.id
    try:
        if len(record.source) > MAX_RECORD_CHARACTERS:
            raise FormatError(f"a graph may have at most {MAX_RECORD_CHARACTERS:,} characters")
        graph = reader(format).decode(record.source)
        graph.id = graph_id = graph.id if record.id is None else record.id
        graph.text = graph.text if record.text is None else record.text
        return convert(graph)
    except FormatError as error:
        line = record.line + (0 if record.id else error.line)
        return InputError(name, str(error), line, graph_id or error.graph_id)
    except RecursionError:
        return InputError(name, "this graph is nested too deeply", record.line, graph_id)
