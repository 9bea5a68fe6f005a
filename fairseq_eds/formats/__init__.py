"""Graph files.

Each format is a module with ``split`` (lines to records) and ``decode`` (a record's source to a
graph). One that can be written also has ``encode``, and a ``HEADER``, ``JOINER`` and ``FOOTER``.
"""

from importlib import import_module
from typing import Any

from fairseq_eds.errors import Error

WRITABLE = ("eds", "eds-json", "penman", "mrp")
READABLE = (*WRITABLE, "simplemrs", "fairseq")


def reader(name: str) -> Any:
    return _module(name, READABLE, "read")


def writer(name: str) -> Any:
    return _module(name, WRITABLE, "write")


def _module(name: str, choices: tuple[str, ...], verb: str) -> Any:
    if name not in choices:
        raise Error(f"cannot {verb} the format {name!r}; choose from {', '.join(choices)}")
    return import_module(f"{__name__}.{name.replace('-', '_')}")
