"""Open a model by its name or its path."""

from fairseq_eds.errors import ModelError
from fairseq_eds.files import PathLike
from fairseq_eds.storage.checkpoint import read_checkpoint
from fairseq_eds.storage.export import read_export
from fairseq_eds.storage.paths import model_path
from fairseq_eds.storage.stored import StoredModel, StoredSequenceModel

_ZIP = b"PK\x03\x04"


def read_model(model: PathLike, bart: str | None = None) -> StoredModel | StoredSequenceModel:
    """*model* is the name of a shipped model, an exported file or a fairseq checkpoint."""
    path = model_path(model)
    with path.open("rb") as file:
        is_checkpoint = file.read(len(_ZIP)) == _ZIP
    return read_checkpoint(path) if is_checkpoint else read_export(path, bart)


def read_anchored_model(model: PathLike, bart: str | None, purpose: str) -> StoredModel:
    stored = read_model(model, bart)
    if not isinstance(stored, StoredModel):
        notation = stored.resources.notation
        raise ModelError(f"{model} writes {notation}, and {purpose} takes only anchored models")
    return stored
