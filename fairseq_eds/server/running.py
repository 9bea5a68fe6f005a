"""Put the application on a socket."""

import ipaddress
import os
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

import uvicorn

from fairseq_eds.errors import Error
from fairseq_eds.server.app import create_app
from fairseq_eds.server.workers import Worker

_MAX_CONNECTIONS = 1000


def model_names(models: Sequence[str]) -> dict[str, str]:
    """Clients see a file's name, and not its path."""
    names = {Path(model).stem: model for model in models}
    if len(names) < len(models):
        raise Error("two models have the same file name, so a request could not choose one")
    return names


def listen(host: str, port: int) -> socket.socket:
    """This comes before the models are loaded, so that a port in use is reported at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_MAX_CONNECTIONS)
        # Only if a socket names its protocol does asyncio keep a body from waiting 40 ms for the
        # client to acknowledge the headers.
        return socket.socket(family, listener.type, socket.IPPROTO_TCP, listener.detach())
    except (OSError, OverflowError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else error
        raise Error(f"cannot listen on {host}, port {port}: {cause}") from None


def serve(workers: list[Worker], listener: socket.socket, announce: Callable[[str], None]) -> None:
    host, port, *_ = listener.getsockname()
    app = create_app(workers, local_only=ipaddress.ip_address(host).is_loopback)
    config = uvicorn.Config(
        app,
        http="h11",  # httptools, which uvicorn would prefer, takes headers of any size.
        log_level="warning",
        access_log=False,  # It would hold the sentences of ErgApi's requests.
        limit_concurrency=_MAX_CONNECTIONS,
    )
    announce(f"http://{f'[{host}]' if ':' in host else host}:{port}/")
    uvicorn.Server(config).run([listener])
