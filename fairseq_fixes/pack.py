"""Fetch Meta's fairseq wheel, verify it, and unpack a fixed pure-Python copy."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from fairseq_fixes.fixes import FIXES, Fix

SHA256 = "08fa308c760f995cdc13d9c385e2b9d923a78b48275d8b4d78f3a854c71a8f29"
HERE = Path(__file__).parent


def pack(destination: Path) -> None:
    """Leave the packages ``fairseq`` and ``fairseq_cli`` in *destination*."""
    recipe = hashlib.sha256(b"".join(p.read_bytes() for p in sorted(HERE.glob("*.py")))).hexdigest()
    stamp = destination / "recipe.sha256"
    if stamp.exists() and stamp.read_text() == recipe:
        return
    with tempfile.TemporaryDirectory() as scratch:
        wheel = Path(os.environ.get("FAIRSEQ_WHEEL") or _download(scratch))
        if hashlib.sha256(wheel.read_bytes()).hexdigest() != SHA256:
            raise SystemExit(f"{wheel} is not Meta's fairseq 0.12.2: its SHA-256 differs")
        shutil.rmtree(destination, ignore_errors=True)
        _unpack(wheel, destination)
    for fix in FIXES:
        apply(fix, destination)
    shutil.copyfile(HERE / "batching.py", destination / "fairseq/data/data_utils_fast.py")
    shutil.copyfile(HERE / "cluster.py", destination / "fairseq/cluster.py")
    stamp.write_text(recipe)


def apply(fix: Fix, root: Path) -> None:
    path = root / fix.file
    source, count = re.subn(fix.pattern, fix.replacement, path.read_text("utf-8"), flags=re.DOTALL)
    if not count:
        raise SystemExit(f"{fix.file}: nothing matches {fix.pattern!r}")
    path.write_text(source, "utf-8")


def _download(folder: str) -> Path:
    # Any one of the wheels will do, since only its Python files are kept.
    options = "--no-deps --only-binary=:all: --python-version=3.8 --platform=manylinux1_x86_64"
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder]
    subprocess.run([*command, *options.split(), "fairseq==0.12.2"], check=True)
    return next(Path(folder).glob("fairseq-*.whl"))


def _unpack(wheel: Path, destination: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if name.endswith((".py", ".yaml")) and not name.startswith("fairseq/examples/"):
                archive.extract(name, destination)
        licence = archive.read("fairseq-0.12.2.dist-info/LICENSE")
    (destination / "fairseq/LICENSE").write_bytes(licence)
