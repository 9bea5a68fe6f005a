"""[incr tsdb()] profiles: folders of tables, with an MRS for each analysed item. Read only."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from delphin import tsdb

from fairseq_eds.errors import ErrorHandler, InputError
from fairseq_eds.files import read_lines
from fairseq_eds.formats.records import Record


def is_virtual(folder: Path) -> bool:
    return (folder / "virtual").is_file()


def is_profile(folder: Path) -> bool:
    return is_virtual(folder) or (folder / "relations").is_file()


def members(folder: Path, within: tuple[Path, ...] = ()) -> list[Path]:
    """Return the real profiles that *folder* stands for. A virtual one lists its neighbours."""
    if not is_profile(folder):
        raise InputError(folder, "this folder is no profile: it has no 'relations' file")
    if not is_virtual(folder):
        return [folder]
    listing = folder / "virtual"
    if folder.resolve() in within:
        raise InputError(listing, "this virtual profile contains itself")
    found = []
    for number, line in enumerate(read_lines(listing), 1):
        if name := line.strip().strip('"'):
            member = folder.resolve().parent / name
            if not member.is_dir():
                raise InputError(listing, f"the profile {name} is missing", number)
            found += members(member, (*within, folder.resolve()))
    return found


def _field_names(relations: Path, encoding: str) -> dict[str, list[str]]:
    """A line ``table:`` is followed by a line for each field, which begins with its name."""
    tables: dict[str, list[str]] = {}
    fields: list[str] = []
    for line in read_lines(relations, encoding):
        for word in line.partition("#")[0].split()[:1]:
            if word.endswith(":"):
                fields = tables[word[:-1]] = []
            else:
                fields.append(word)
    return tables


class Profile:
    """One real profile. Rows that cannot be read go to *on_error*."""

    def __init__(self, folder: Path, on_error: ErrorHandler, encoding: str = "utf-8") -> None:
        self._folder, self._on_error, self._encoding = folder, on_error, encoding
        self._schema = _field_names(folder / "relations", encoding)
        self.items = {item: text for _, item, text in self._rows("item", "i-id", "i-input")}
        self.unanalysed = set(self.items)
        self.results_path = self._path("result")

    def records(self) -> Iterator[Record]:
        """Yield one MRS for each analysed item: the latest preferred one, or else the first."""
        items = {parse: item for _, parse, item in self._rows("parse", "parse-id", "i-id")}
        preferred = self._preferred_results()
        rows = self._rows("result", "parse-id", "result-id", "mrs")
        for parse, group in groupby(rows, key=lambda row: row[1]):
            line, _, _, mrs = min(group, key=lambda row: row[2] != preferred.get(parse))
            if items.get(parse) in self.items:
                self.unanalysed.discard(items[parse])
                yield Record(int(line), mrs, items[parse], self.items[items[parse]])
            else:
                cause = f"the parse {parse} belongs to no item"
                self._on_error(InputError(self.results_path, cause, int(line)))

    def _preferred_results(self) -> dict[str, str]:
        if "preference" not in self._schema or not any(self._folder.glob("preference*")):
            return {}
        rows = self._rows("preference", "parse-id", "t-version", "result-id")
        by_version = sorted(rows, key=lambda row: int(row[2]) if row[2].isdecimal() else -1)
        return {parse: result for _, parse, _, result in by_version}

    def _path(self, table: str) -> Path:
        try:
            return tsdb.get_path(self._folder, table)
        except tsdb.TSDBError:
            raise InputError(self._folder, f"the table {table} is missing") from None

    def _rows(self, table: str, *columns: str) -> Iterator[list[str]]:
        """Yield each row's line number, then its *columns*."""
        names = self._schema.get(table, [])
        if missing := [column for column in columns if column not in names]:
            raise InputError(self._folder / "relations", f"{table} has no field {missing[0]}")
        positions = [names.index(column) for column in columns]
        path = self._path(table)
        for number, line in enumerate(read_lines(path, self._encoding), 1):
            if not line.strip():
                continue
            values = line.split("@")
            try:
                if len(values) != len(names):
                    raise tsdb.TSDBError(f"expected {len(names)} fields, found {len(values)}")
                row = [tsdb.unescape(v) if "\\" in (v := values[p]) else v for p in positions]
            except tsdb.TSDBError as error:
                self._on_error(InputError(path, str(error)[:80], number))
            else:
                yield [str(number), *row]
