"""Find a model's file by its name or its path."""

from pathlib import Path

from fairseq_eds.errors import ModelError
from fairseq_eds.files import PathLike


def shipped_models() -> dict[str, Path]:
    # Installed, the folder is inside the package. In a clone it is beside it.
    package = Path(__file__).parents[1]
    folder = next(filter(Path.is_dir, (p / "checkpoints" for p in (package, package.parent))))
    return {path.stem: path for path in sorted(folder.glob("*.safetensors"))}


def model_path(model: PathLike) -> Path:
    shipped = shipped_models()
    path = shipped.get(str(model), Path(model))
    if not path.is_file():
        raise ModelError(f"{model} is neither a file nor a shipped model ({', '.join(shipped)})")
    return path
