"""The routes."""

import time
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from fairseq_eds import __version__
from fairseq_eds.ecosystem.delphin import erg_response
from fairseq_eds.errors import Error
from fairseq_eds.formats import FORMATS
from fairseq_eds.formats.streams import as_file
from fairseq_eds.graph import EDS, Graph
from fairseq_eds.server.batcher import Batcher, BusyError
from fairseq_eds.server.guard import Guard
from fairseq_eds.server.schemas import Model, ParseRequest, ParseResponse, Problem, Result
from fairseq_eds.server.workers import Worker
from fairseq_eds.text.tokens import MAX_CHARACTERS

MAX_RESULTS = 10
SVG = "svg"

_STATIC = Path(__file__).with_name("static")
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in {413: "Too large", 422: "Wrong", 429: "Too many"}.items()
}


def create_app(workers: list[Worker], local_only: bool = True) -> FastAPI:
    # FastAPI's own pages for the description would load scripts from other hosts.
    app = FastAPI(title="fairseq-eds", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, local_only=local_only)
    app.add_exception_handler(RequestValidationError, _refuse)
    app.add_exception_handler(Error, _refuse)
    app.mount("/static", StaticFiles(directory=_STATIC))
    batcher = Batcher([worker.turn for worker in workers])
    models = {
        name: Model(name=name, framework=framework, formats=[*FORMATS[framework], SVG])
        for name, framework in workers[0].frameworks.items()
    }

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/api/models")
    async def list_models() -> list[Model]:
        return list(models.values())

    @app.post("/api/parse", responses=_REFUSALS)
    async def parse(request: ParseRequest) -> ParseResponse:
        """Parse sentences. One that is too long gets an `error`, and the others their graphs."""
        if not (model := models.get(request.model or next(iter(models)))):
            raise Error(f"there is no such model; choose from {', '.join(models)}")
        if not set(formats := request.formats or model.formats[:1]) <= set(model.formats):
            raise Error(f"the formats of {model.name} are {', '.join(model.formats)}")
        found = await batcher.parse(model.name, request.sentences)
        results = await run_in_threadpool(lambda: [_result(graph, formats) for [graph] in found])
        return ParseResponse(model=model.name, results=results)

    @app.get("/parse", responses=_REFUSALS)
    @app.get("/rest/0.9/parse", include_in_schema=False)
    async def erg_api(
        input: Annotated[str, Query(max_length=MAX_CHARACTERS)],
        eds: Literal["json", "native", "null"] = "json",
        results: Annotated[int, Query(ge=1)] = 1,
    ) -> dict[str, Any]:
        """DELPH-IN's ErgApi, with up to ten results. They have an EDS, and no MRS or derivation."""
        name = next((name for name, model in models.items() if model.framework == EDS), None)
        if name is None:
            raise HTTPException(404, "this server has no EDS model")
        began = time.perf_counter()
        [graphs] = await batcher.parse(name, [input], min(results, MAX_RESULTS))
        return erg_response(graphs, time.perf_counter() - began, eds)

    return app


def _result(graph: Graph, formats: list[str]) -> Result:
    texts = {name: graph.to_svg() if name == SVG else as_file(graph, name) for name in formats}
    return Result(input=graph.text or "", error=graph.error, formats=texts)


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    """FastAPI would repeat the whole input, and fail on one that is no Unicode."""
    detail = str(error)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, x['loc']))}: {x['msg']}" for x in error.errors()[:3])
        detail = "; ".join(faults).encode(errors="replace").decode()
    if isinstance(error, BusyError):
        return JSONResponse({"detail": detail}, 429, {"Retry-After": "5"})
    return JSONResponse({"detail": detail}, 422)
