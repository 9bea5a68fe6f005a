"""Open a model by its name or its path."""

from pathlib import Path

from fairseq_eds.errors import ModelError
from fairseq_eds.files import PathLike
from fairseq_eds.storage.checkpoint import read_checkpoint
from fairseq_eds.storage.export import read_export
from fairseq_eds.storage.stored import StoredModel, StoredSequenceModel

_ZIP = b"PK\x03\x04"


def shipped_models() -> dict[str, Path]:
    # Installed, the folder is inside the package. In a clone it is beside it.
    package = Path(__file__).parents[1]
    folder = next(filter(Path.is_dir, (p / "checkpoints" for p in (package, package.parent))))
    return {path.stem: path for path in sorted(folder.glob("*.safetensors"))}


def read_model(model: PathLike, bart: str | None = None) -> StoredModel | StoredSequenceModel:
    """*model* is the name of a shipped model, an exported file or a fairseq checkpoint."""
    shipped = shipped_models()
    path = shipped.get(str(model), Path(model))
    if not path.is_file():
        raise ModelError(f"{model} is neither a file nor a shipped model ({', '.join(shipped)})")
    with path.open("rb") as file:
        is_checkpoint = file.read(len(_ZIP)) == _ZIP
    return read_checkpoint(path) if is_checkpoint else read_export(path, bart)


def read_anchored_model(model: PathLike, bart: str | None, purpose: str) -> StoredModel:
    stored = read_model(model, bart)
    if not isinstance(stored, StoredModel):
        notation = stored.resources.notation
        raise ModelError(f"{model} writes {notation}, and {purpose} takes only anchored models")
    return stored
