"""Graph files.

Each format is a module with ``split`` (lines to records) and ``decode`` (a record's source to a
graph). One that can be written also has ``encode``, and a ``HEADER``, ``JOINER`` and ``FOOTER``.
"""

from importlib import import_module
from typing import Any

from fairseq_eds.errors import Error
from fairseq_eds.graph import DRS, EDS, SBN

FORMATS = {EDS: ("eds", "eds-json", "penman", "mrp"), DRS: ("clauses",), SBN: ("sbn",)}
WRITABLE = tuple(name for names in FORMATS.values() for name in names)
READABLE = (*WRITABLE, "simplemrs", "fairseq")


def reader(name: str) -> Any:
    return _module(name, READABLE, "read")


def writer(name: str | None, framework: str | None = None) -> Any:
    """Without a *name*, return the first format of the *framework*."""
    own = FORMATS[framework or EDS]
    module = _module(name or own[0], WRITABLE, "write")
    if framework and name and name not in own:
        choices = ", ".join(own)
        raise Error(f"{framework.upper()} cannot be written as {name}; choose from {choices}")
    return module


def _module(name: str, choices: tuple[str, ...], verb: str) -> Any:
    if name not in choices:
        raise Error(f"cannot {verb} the format {name!r}; choose from {', '.join(choices)}")
    return import_module(f"{__name__}.{name.replace('-', '_')}")
