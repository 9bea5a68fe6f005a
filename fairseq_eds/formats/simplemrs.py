"""SimpleMRS, which PyDelphin reduces to EDS. Read only.

PyDelphin's own reader goes token by token, and would take four fifths of a treebank's time.
This one takes a whole predication with each match.
"""

import re
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache

from delphin import eds, mrs, predicate
from delphin.exceptions import PyDelphinException
from delphin.lnk import Lnk

from fairseq_eds.errors import FormatError
from fairseq_eds.formats.pydelphin import from_eds
from fairseq_eds.formats.records import STRING, Record, bracketed
from fairseq_eds.graph import Graph

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_NAME = r"[^\s:<>\[\]]++"
# A variable, and its type and properties if it has any.
_VARIABLE = rf"({_NAME})(?:\s*+\[((?:\s*+{_NAME}(?!:))?(?:\s*+{_NAME}:\s*+{_NAME})*+)\s*+\])?"
_ANCHOR = rf"\s*+(<(?:-?[0-9]++[:#]-?[0-9]++|@[0-9]++|[0-9][0-9 ]*+)>)?\s*+({_QUOTED})?\s*+"
_ARGUMENT = re.compile(rf"\s*+({_NAME}):\s*+(?:({_QUOTED})|{_VARIABLE})")
_OPENING = re.compile(rf"\s*+\[{_ANCHOR}")
_SECTION = re.compile(
    rf"\s*+(?:(L?TOP|INDEX):\s*+{_VARIABLE}|(RELS|[HI]CONS):\s*+<)", re.IGNORECASE
)
_PREDICATION = re.compile(
    rf"\s*+\[\s*+({_QUOTED}|[^ \t\r\n]{{1,2000}}?){_ANCHOR}LBL:\s*+({_NAME})"
    rf"((?:{_ARGUMENT.pattern})*)\s*+\]"
)
_CONSTRAINT = re.compile(rf"\s*+{_VARIABLE}\s*+({_NAME})\s++{_VARIABLE}")
_END_OF_LIST = re.compile(r"\s*+>")


def split(lines: Iterable[str]) -> Iterator[Record]:
    return bracketed(lines, "[]", STRING)


def decode(source: str) -> Graph:
    try:
        with warnings.catch_warnings(action="ignore", category=eds.EDSWarning):
            return from_eds(eds.from_mrs(_Reader(source).read(), predicate_modifiers=True))
    # PyDelphin meets an ill-formed MRS with whichever error comes first.
    except (PyDelphinException, LookupError, ValueError, TypeError, AssertionError) as error:
        raise FormatError(f"the MRS is ill-formed: {error!r}") from None


class _Reader:
    def __init__(self, source: str) -> None:
        self._source, self._position = source, 0
        self._variables: dict[str, dict[str, str]] = {}

    def read(self) -> mrs.MRS:
        if not (opening := self._take(_OPENING)):
            raise self._expected("'['")
        heads: dict[str, str] = {}
        lists: dict[str, list] = {"RELS": [], "HCONS": [], "ICONS": []}
        while section := self._take(_SECTION):
            if section[1]:
                heads[section[1].upper().removeprefix("L")] = self._variable(section[2], section[3])
                continue
            name = section[4].upper()
            while match := self._take(_PREDICATION if name == "RELS" else _CONSTRAINT):
                lists[name].append(
                    self._predication(match) if name == "RELS" else self._constraint(name, match)
                )
            if not self._take(_END_OF_LIST):
                raise self._expected(f"an entry of {name} or '>'")
        if self._source[self._position :].strip() != "]":
            raise self._expected("a section or ']'")
        top, index, surface = heads.get("TOP"), heads.get("INDEX"), _unquoted(opening[2])
        return mrs.MRS(top, index, *lists.values(), self._variables, surface=surface)

    def _predication(self, match: re.Match[str]) -> mrs.EP:
        arguments = {
            role.upper(): _unquoted(string) if string else self._variable(name, properties)
            for role, string, name, properties in _ARGUMENT.findall(match[5])
        }
        return mrs.EP(_predicate(match[1]), match[4].lower(), arguments, match[2] and Lnk(match[2]))

    def _constraint(self, kind: str, match: re.Match[str]) -> mrs.HCons | mrs.ICons:
        left, right = self._variable(match[1], match[2]), self._variable(match[4], match[5])
        return (mrs.HCons if kind == "HCONS" else mrs.ICons)(left, match[3].lower(), right)

    def _variable(self, name: str, properties: str | None) -> str:
        known = self._variables.setdefault(name := name.lower(), {})
        if properties:
            known.update(_properties(properties))
        return name

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._source, self._position):
            self._position = match.end()
        return match

    def _expected(self, what: str) -> FormatError:
        rest = self._source[self._position :].lstrip()
        line = self._source.count("\n", 0, len(self._source) - len(rest))
        found = repr(rest[:40].partition("\n")[0]) if rest else "the end"
        return FormatError(f"the MRS does not parse: expected {what}, found {found}", line)


@lru_cache(4096)
def _properties(source: str) -> dict[str, str]:
    return {key.upper(): value.lower() for key, value in re.findall(r"(\S+):\s*(\S+)", source)}


@lru_cache(65_536)
def _predicate(source: str) -> str:
    is_quoted = re.fullmatch(_QUOTED, source)
    return predicate.normalize(_unquoted(source) if is_quoted else source.removeprefix("'"))


def _unquoted(string: str | None) -> str | None:
    return string and re.sub(r"\\(.)", r"\1", string[1:-1])
