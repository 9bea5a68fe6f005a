"""Keep tensors that take time to make in the user's cache, so that later starts only map them."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from string import digits

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from fairseq_eds.files import replacing

CACHE_VARIABLE = "FAIRSEQ_EDS_CACHE"
# Each is up to 400 MB, and can be made again.
_KEPT_FILES = 3
_ABANDONED_AFTER_SECONDS = 3600


def cached(kind: str, digest: str, make: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """Return what *make* gives for a file of this *digest*. The cache may be full or read-only."""
    path = _folder() / f"{kind}-{digest[:32]}.safetensors"
    with suppress(OSError, SafetensorError):
        return load_file(path)
    weights = make()
    with suppress(OSError, SafetensorError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            save_file(weights, partial)
        _tidy(path.parent, kind.rstrip(digits) + "*")  # Those of earlier kinds count too.
        return load_file(path)  # Mapped pages are shared, and cost nothing until they are read.
    return weights


def _tidy(folder: Path, kind: str) -> None:
    for old in sorted(folder.glob(f"{kind}-*.safetensors"), key=os.path.getmtime)[:-_KEPT_FILES]:
        old.unlink()
    for partial in folder.glob(f".partial-*-{kind}-*.safetensors"):
        if partial.stat().st_mtime < time.time() - _ABANDONED_AFTER_SECONDS:
            partial.unlink()


def _folder() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get(CACHE_VARIABLE) or shared / "fairseq-eds")
