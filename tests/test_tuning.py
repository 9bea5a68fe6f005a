"""The search for hyperparameters."""

import os
import re
import signal
import subprocess
import time

import pytest

from fairseq_eds import Error
from fairseq_eds.tuning import search
from tests.support import ROOT, TINY_BART, environment, run


def test_a_killed_search_of_two_trials_resumes(treebank, bart, tmp_path):
    data, out = tmp_path / "bin", tmp_path / "search"
    run(
        "fairseq-eds",
        "prepare",
        "--treebank",
        treebank,
        "--bart",
        bart,
        "--notation",
        "dfs",
        "--out",
        data,
    )
    # A stand-in for Weights & Biases, which must hear nothing unless it is asked for.
    (tmp_path / "wandb.py").write_text(
        "def init(**run): print('wandb.init', run['project'], run['name'])\n"
        "def log(values, step): print('wandb.log', *values)\n"
        "config = {}\n"
    )
    settings = {
        "EPOCHS": "4",
        "SEARCH_OPTIONS": "--trials 2 --no-grid",
        "PYTHONPATH": str(tmp_path),
    }
    settings["TRAIN_OPTIONS"] = " ".join([*TINY_BART, "--wandb-project", "mine"])
    command = [ROOT / "scripts/chong/search.sh", data, out]
    with subprocess.Popen(command, env=environment(**settings), start_new_session=True) as first:
        while not (out / "random-2/checkpoint_last.pt").exists():
            assert first.poll() is None
            time.sleep(0.01)
        os.killpg(first.pid, signal.SIGKILL)
    finished = (out / "random-1/train.log").read_text()
    rows = [line.split("\t") for line in run(*command, **settings).stdout.splitlines()]
    assert sorted(row[1:3] for row in rows) == [["complete", f"{out}/random-{n}"] for n in (1, 2)]
    assert (out / "random-1/train.log").read_text() == finished
    log = (out / "random-2/train.log").read_text()
    assert "Loaded checkpoint" in log and "wandb.init mine random-2" in log
    assert "wandb.log valid/edm" in log and list((out / "random-2/curves/valid").iterdir())
    assert len(set(re.findall(r"'lr': \[[^]]+\]|weight_decay=[\d.]+", log))) == 2
    best = max(map(float, re.findall(r'"valid_edm": "([\d.]+)"', log + finished)))
    assert float(rows[0][0]) == pytest.approx(best, abs=0.006)


@pytest.fixture
def runs(monkeypatch):
    """Replace training by curves that are best at a dropout of 0.05, and note how far each got."""
    found = {}

    def validations(options, folder):
        settings = dict(zip(options[::2], map(float, options[1::2]), strict=True))
        for epoch in range(1, 7):
            found[folder.name] = settings, epoch
            yield epoch * (1 - abs(settings["--dropout"] - 0.05))

    monkeypatch.setattr(search, "validations", validations)
    return found


def test_random_trials_then_the_grid_with_poor_ones_pruned(runs, tmp_path):
    study = search.Search(tmp_path, [], 1, 2, print)
    assert study.run(8, grid=True)
    randoms = [settings for name, (settings, _) in runs.items() if name.startswith("random")]
    assert len({settings["--weight-decay"] for settings in randoms}) == 8
    assert {settings["--lr"] for settings in randoms} == {1e-5, 5e-5}
    best = min(randoms, key=lambda settings: abs(settings["--dropout"] - 0.05))
    grid = [runs[f"dropout-{dropout}"] for dropout in (0.0, 0.05, 0.1, 0.15, 0.2, 0.25)]
    assert [settings for settings, _ in grid] == [best | {"--dropout": n / 20} for n in range(6)]
    assert (grid[1][1], grid[5][1]) == (6, 2)
    assert study.best().user_attrs["name"] == "dropout-0.05"
    assert study.finished()["dropout-0.25"].state.name == "PRUNED"

    runs.clear()
    assert search.Search(tmp_path, [], 1, 2, print).run(8, grid=True) and not runs
    with pytest.raises(Error, match="give those again"):
        search.Search(tmp_path, ["--max-epoch", "1"], 1, 2, print)


def test_a_trial_that_cannot_train_names_the_cause(cli, tmp_path):
    options = tmp_path, "--arch", "eds_lstm", "--batch-size", "8"
    assert (
        "no prepared data here" in cli("search", "--out", tmp_path, "--", *options, status=1).stderr
    )
