"""Load a parser in a process that exists to run it, and so may tune the process for it."""

import gc
import os

lazy import torch

import fairseq_eds
lazy from fairseq_eds.networks import machine
lazy from fairseq_eds.networks.bart import BartEncoder
lazy from fairseq_eds.networks.int8 import rehearse
lazy from fairseq_eds.parser import Parser

# Batches have ever new shapes, and oneDNN would keep a routine for a thousand of them.
# A server has a fixed set for each model, and keeps them all.
_FEW_ROUTINES, _ALL_ROUTINES = 192, 4096


def load_as_main(
    model: str, device: str | None, bart: str | None, precision: str, threads: int
) -> Parser:
    _keep_routines(_FEW_ROUTINES)
    # Loading makes a million objects that stay, and each collection would walk them all.
    gc.disable()
    try:
        machine.keep_freed_memory()
        machine.limit_threads(threads)
        parser = fairseq_eds.load(model, device=device, bart=bart, precision=precision)
        gc.freeze()
        return parser
    finally:
        gc.enable()


def load_to_serve(
    model: str, device: str | None, bart: str | None, precision: str, threads: int
) -> Parser:
    _keep_routines(_ALL_ROUTINES)
    return load_as_main(model, device, bart, precision, threads)


def warm_up(parser: Parser) -> None:
    """Do now what would else slow the requests down, and make the process grow as they come.

    Each routine that oneDNN makes between two tensors leaves a lasting hole in the heap.
    """
    if parser.precision == "int8":
        # GELU too would take a routine for each shape.
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
        with machine.outside_the_heap():
            rehearse(parser.network)
    for module in parser.network.modules():
        if isinstance(module, BartEncoder):
            module.pieces.amax()  # Otherwise each new word would be read from the disk.


def _keep_routines(count: int) -> None:
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, str(count))
