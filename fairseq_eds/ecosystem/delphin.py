"""A PyDelphin ``Processor``, and the functions of ``delphin.ace``, with a model for a grammar."""

import json
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Self

from delphin import interface

import fairseq_eds
from fairseq_eds.errors import Error
from fairseq_eds.files import PathLike
from fairseq_eds.graph import EDS, Graph
from fairseq_eds.parallel import chunks

_SENTENCES_AT_ONCE = 256
_load = lru_cache(1)(fairseq_eds.load)


def erg_response(graphs: list[Graph], seconds: float, eds: str = "json") -> dict[str, Any]:
    """Return one sentence's graphs as the ErgApi gives them. *eds* is json, native or null."""
    results = []
    for number, graph in enumerate(graph for graph in graphs if graph.nodes):
        forms = {"json": json.loads(graph.encode("eds-json")), "native": graph.encode("eds")}
        result = {"result-id": number, "score": graph.score}
        results.append(result | ({"eds": forms[eds]} if eds in forms else {}))
    response = {"input": graphs[0].text, "readings": len(results), "results": results}
    error = {"error": graphs[0].error} if graphs[0].error else {}
    return response | {"tcpu": round(1000 * seconds)} | error


class EDSParser(interface.Processor):
    """Stands where ``ace.ACEParser`` does. A result has ``eds()``, and no MRS or derivation.

    *options* are those of ``fairseq_eds.load``.
    """

    task = "parse"

    def __init__(
        self, model: PathLike = fairseq_eds.DEFAULT_MODEL, *, results: int = 1, **options: Any
    ) -> None:
        self._parser, self._results = _load(str(model), **options), results
        if self._parser.framework != EDS:
            raise Error(f"{model} is no EDS model")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> int:
        """ACE has a process to end, and returns its status."""
        return 0

    def interact(self, datum: str) -> interface.Response:
        return next(self.interact_all([datum]))

    def interact_all(self, data: Iterable[str]) -> Iterator[interface.Response]:
        """Much faster than one call for each sentence."""
        for chunk in chunks(data, _SENTENCES_AT_ONCE):
            began = time.perf_counter()
            found = self._parser.n_best([text.rstrip("\r\n") for text in chunk], self._results)
            seconds = (time.perf_counter() - began) / len(chunk)
            yield from (interface.Response(erg_response(graphs, seconds)) for graphs in found)

    def process_item(self, datum: str, keys: dict[str, Any] | None = None) -> interface.Response:
        response = self.interact(datum)
        response.update({"task": self.task} | ({} if keys is None else {"keys": keys}))
        return response


def parse(model: PathLike, datum: str, **options: Any) -> interface.Response:
    return EDSParser(model, **options).interact(datum)


def parse_from_iterable(
    model: PathLike, data: Iterable[str], **options: Any
) -> Iterator[interface.Response]:
    return EDSParser(model, **options).interact_all(data)
