"""The built wheel works away from this folder."""

import shutil
import sys
import zipfile

from tests.support import ROOT, TASK, run


def test_a_wheel_holds_fairseq_the_plugin_and_the_model(tmp_path, trained):
    unwanted = shutil.ignore_patterns(".*", "*.egg-info", "runs", "erg", "data-bin", "*.pt")
    source = tmp_path / "source"
    for name in ("fairseq_eds", "fairseq_fixes", "checkpoints", "build/packed"):
        shutil.copytree(ROOT / name, source / name, ignore=unwanted)
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = sys.executable, "-m", "pip", "--quiet"
    run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    [wheel] = tmp_path.glob("*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        ours = "py.typed", "server/static/page.js", "checkpoints/drs-en.safetensors"
        assert {"fairseq/LICENSE", *(f"fairseq_eds/{x}" for x in ours)} <= set(archive.namelist())
    site = tmp_path / "site"
    run(*pip, "install", "--no-deps", "--no-compile", "--target", site, wheel)

    elsewhere = {"cwd": tmp_path, "PYTHONPATH": str(site)}
    program = "from fairseq_eds.storage.paths import *; print(shipped_models()['eds-en'])"
    assert run(sys.executable, "-c", program, **elsewhere).stdout.startswith(str(site))
    command = site / "bin/fairseq-interactive", ".", *TASK, "--path", trained.checkpoint
    assert "_chase_v_1<4:10>" in run(*command, stdin="Kim chased the dog.", **elsewhere).stdout
