"""Keep merged weights in the user's cache, so that later starts only map one file."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from fairseq_eds.files import replacing

CACHE_VARIABLE = "FAIRSEQ_EDS_CACHE"
# Each is some 400 MB, and can be made again.
_KEPT_FILES = 3
_PATTERN = "merged-*.safetensors"


def cached(source: Path, make: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """Return what *make* gives for this content of *source*. The cache may be full or read-only."""
    with source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    path = _folder() / _PATTERN.replace("*", digest[:32])
    with suppress(OSError, SafetensorError):
        return load_file(path)
    weights = make()
    with suppress(OSError, SafetensorError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            save_file(weights, partial)
        for old in sorted(path.parent.glob(_PATTERN), key=os.path.getmtime)[:-_KEPT_FILES]:
            old.unlink()
    return weights


def _folder() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get(CACHE_VARIABLE) or shared / "fairseq-eds")
