"""Find BART's files, in a folder or in the Hugging Face cache."""

import os
from contextlib import suppress
from pathlib import Path

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache

from fairseq_eds.errors import ModelError

DEFAULT_BART = "facebook/bart-base"
BART_VARIABLE = "FAIRSEQ_EDS_BART"
# Exported models are differences from exactly these weights.
REVISIONS = {DEFAULT_BART: "aadd2ab0ae0c8268c7c9693540e9904811f36177"}
CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")
_OLD_WEIGHTS = "pytorch_model.bin"


def weights_file(bart: str) -> Path:
    """facebook/bart-large was published before safetensors."""
    try:
        return bart_file(bart, WEIGHTS)
    except ModelError as error:
        with suppress(ModelError):
            if bart != DEFAULT_BART:
                return bart_file(bart, _OLD_WEIGHTS)
        raise error


def bart_file(bart: str, filename: str) -> Path:
    """Return a file of *bart*, which is a folder or a name on the hub; download it if need be."""
    folder = (os.environ.get(BART_VARIABLE) if bart == DEFAULT_BART else None) or bart
    if folder != DEFAULT_BART and (folder != bart or Path(folder).is_dir()):
        if not (Path(folder) / filename).is_file():
            raise ModelError(f"{folder}: a BART folder needs {', '.join(FILES)}: no {filename}")
        return Path(folder) / filename
    try:
        # The download function calls the hub even for a file that it has.
        cached = try_to_load_from_cache(bart, filename, revision=REVISIONS.get(bart))
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(bart, filename, revision=REVISIONS.get(bart)))
    # The hub's client raises errors of its own, of its HTTP library and of the system.
    except Exception as error:
        raise ModelError(
            f"{bart} is neither a folder nor in the Hugging Face cache, and the download failed "
            f"({type(error).__name__}). Run once with a network, or put its {', '.join(FILES)} "
            f"in a folder and name that with --bart or {BART_VARIABLE}"
        ) from None
