"""The splits of the Parallel Meaning Bank, in the layouts that its releases come in."""

from pathlib import Path

from fairseq_eds.data.splits import Splits
from fairseq_eds.errors import InputError

# For each split, its files in the clause releases, in release 5.1.0, and in a flat copy of that.
_FILES = {
    "train": ("gold/train.txt", "train/gold.sbn", "train.sbn"),
    "silver": ("silver/train*.txt", "train/silver.sbn"),
    "bronze": ("bronze/train*.txt", "train/bronze.sbn"),
    "valid": ("gold/dev.txt", "dev/standard.sbn", "dev.sbn"),
    "test": ("gold/test.txt", "test/standard.sbn", "test.sbn"),
    "test-eval": ("gold/eval.txt",),
    "test-long": ("test/long.sbn", "long.sbn"),
}
_ENGLISH = (".", "en", "split/en", "seq2seq/en")


def pmb_splits(release: Path) -> Splits | None:
    """Return the English files of each split that is there, or None if this is no release."""
    for folder in (release / part for part in _ENGLISH):
        found = {
            split: [
                path
                for name in names
                for end in ("", ".gz")
                for path in sorted(folder.glob(name + end))
            ]
            for split, names in _FILES.items()
        }
        if any(found.values()):
            for split in ("train", "valid"):
                if not found[split]:
                    cause = (
                        f"no {' or '.join(_FILES[split])}; name your data with --train and --dev"
                    )
                    raise InputError(folder, cause)
            return {split: paths for split, paths in found.items() if paths}
    return None


def sentences_file(path: Path) -> Path | None:
    """A release keeps the sentences of ``train.txt`` in ``train.txt.raw``."""
    raw = path.with_name(f"{path.name.removesuffix('.gz')}.raw")
    return next((file for file in (raw, raw.with_name(f"{raw.name}.gz")) if file.is_file()), None)
