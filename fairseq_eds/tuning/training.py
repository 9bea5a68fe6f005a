"""Run fairseq-train in a folder, and follow its validation."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path

from fairseq_eds.errors import Error

_VALIDATION = " | valid | {"
# The tasks of one srun each have their own trial, and are no workers of one run.
_OWN_VARIABLES = {"LOGLEVEL": "INFO", "SLURM_STEP_NUM_TASKS": "1"}


def validations(options: Sequence[str], folder: Path) -> Generator[float]:
    """Yield each validation's score, beginning with those of an interrupted run in *folder*.

    Training stops when the generator is closed.
    """
    log_path, seen = folder / "train.log", set[str]()
    if log_path.exists():
        yield from _scores(log_path.read_text("utf-8", "replace").splitlines(True), seen)
    command = [sys.executable, "-u", "-m", "fairseq_cli.train", *options, "--log-format", "json"]
    command += ["--save-dir", str(folder), "--tensorboard-logdir", str(folder / "curves")]
    with (
        log_path.open("a", 1, "utf-8") as log,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={"WANDB_NAME": folder.name, **os.environ, **_OWN_VARIABLES},
            encoding="utf-8",
            errors="replace",
        ) as trainer,
    ):
        line = ""
        try:
            for line in trainer.stdout or ():
                log.write(line)
                yield from _scores([line], seen)
        except SystemExit:
            trainer.terminate()  # So it saves.
            log.writelines(trainer.stdout or ())
            raise
        except BaseException:
            # On an interrupt, torch also ends the workers that it started.
            trainer.send_signal(signal.SIGINT)
            raise
    if trainer.returncode:
        raise Error(f"fairseq-train failed: {line.strip()} (see {log_path})")
    if not seen:
        raise Error(f"fairseq-train did not validate on the split valid (see {log_path})")


def _scores(lines: Iterable[str], seen: set[str]) -> Iterator[float]:
    for line in lines:
        if _VALIDATION in line and line.endswith("}\n"):
            figures = json.loads(line[line.index("{") :])
            score = figures.get("valid_edm", figures.get("valid_f1"))
            if score is not None and figures["valid_num_updates"] not in seen:
                seen.add(figures["valid_num_updates"])
                yield float(score)
