"""Load a parser in a process that exists to run it, and so may tune the process for it."""

import gc
import os

import fairseq_eds
lazy from fairseq_eds.networks import machine
lazy from fairseq_eds.parser import Parser

# Batches have ever new shapes, and oneDNN would keep a routine for a thousand of them.
_FEW_ROUTINES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "192", "LRU_CACHE_CAPACITY": "192"}


def load_as_main(
    model: str, device: str | None, bart: str | None, precision: str, threads: int
) -> Parser:
    os.environ.update(_FEW_ROUTINES | os.environ)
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
