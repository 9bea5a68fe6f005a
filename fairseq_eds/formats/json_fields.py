"""What the two JSON formats share: typed fields, and the keys that we add to both."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fairseq_eds.errors import FormatError
from fairseq_eds.formats.names import span_or_none
from fairseq_eds.graph import Graph, Span

Object = dict[str, Any]

_KINDS = {str: "a string", int: "an integer", list: "a list", dict: "an object", float: "a number"}
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
# Some readers take these for the end of a line.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def _load_object(source: str) -> Object:
    try:
        data = json.loads(source)
        if _SURROGATE_ESCAPE.search(source):
            dump_object(data).encode()
    except json.JSONDecodeError as error:
        raise FormatError(f"bad JSON: {error.msg}", error.lineno - 1) from None
    except ValueError as error:
        raise FormatError(f"bad JSON: {error}") from None
    if not isinstance(data, dict):
        raise FormatError("expected a JSON object")
    return data


def dump_object(data: Object) -> str:
    text = json.dumps(data, ensure_ascii=False)
    return text if text.isascii() else text.translate(_LINE_BREAKS)


def optional(data: object, key: str, *kinds: type) -> Any:
    if not isinstance(data, dict):
        raise FormatError(f"expected an object with {key!r}, found {str(data)[:40]!r}")
    value = data.get(key)
    if value is not None and type(value) not in kinds:
        raise FormatError(f"{key!r} must be {_KINDS[kinds[0]]}")
    return value


def required(data: object, key: str, *kinds: type) -> Any:
    value = optional(data, key, *kinds)
    if value is None or value == "":
        raise FormatError(f"{key!r} is missing")
    return value


def present(data: Object) -> Object:
    return {key: value for key, value in data.items() if value is not None}


def rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 4)


def decode_span(anchor: object) -> Span | None:
    return span_or_none(required(anchor, "from", int), required(anchor, "to", int))


def encode_span(span: Span) -> Object:
    return {"from": span[0], "to": span[1]}


def decode(source: str, decode_graph: Callable[[Object], Graph]) -> Graph:
    data = _load_object(source)
    given = optional(data, "id", str, int)
    graph_id = None if given in (None, "") else str(given)
    try:
        return replace(
            decode_graph(data),
            id=graph_id,
            text=optional(data, "input", str),
            offset=optional(data, "offset", int),
            error=optional(data, "error", str),
            score=optional(data, "score", float, int),
        )
    except FormatError as error:
        raise FormatError(str(error), graph_id=graph_id) from None


def encode_notes(graph: Graph) -> Object:
    notes = {"id": graph.id, "input": graph.text, "offset": graph.offset, "error": graph.error}
    return present({**notes, "score": rounded(graph.score)})
