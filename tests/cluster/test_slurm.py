"""The scripts in scripts/slurm, on a real SLURM."""

import re

from tests.cluster.slurm import queue, wait_for
from tests.support import ROOT, TINY, run

SCRIPTS = ROOT / "scripts/slurm"
SMALL = {"GPUS": "0", "CPUS": "1", "SHARDS": "2", "PARTITION": "test"}


def finish(slurm):
    wait_for(lambda: not queue(slurm), "the jobs", pause=1)


def logs(folder, job):
    return "".join(path.read_text() for path in folder.glob(f"{job}-*.log"))


def test_from_a_treebank_to_scores_through_one_requeue(slurm, treebank, bart, tmp_path):
    folder = tmp_path / "my run"
    options = [*TINY, "--warmup-updates 10 --pretrained-lr-scale 1 --validate-interval 10"]
    settings = {"BART": str(bart), "EPOCHS": "20", "LR": "6e-3", "MAX_TOKENS": "300"}
    settings |= {"TRAIN_OPTIONS": " ".join(options), "WORKERS": "2"}
    submitted = run(SCRIPTS / "pipeline.sh", treebank, folder, **slurm, **SMALL, **settings)
    job = re.search(r"train: job (\d+)", submitted.stderr)[1]
    wait_for(lambda: "epoch 002" in logs(folder / "logs", "train"), "training")
    # This is what SLURM sends as the time limit comes near.
    run("scancel", "--batch", "--signal", "USR1", job, **slurm)
    finish(slurm)

    log = logs(folder / "logs", "train")
    assert "Traceback" not in logs(folder / "logs", "*")
    assert log.count("stopped by a signal") == log.count("Loaded checkpoint") == 1, log[-3000:]
    assert log.count("training on 2 devices") == 2 and "\r" not in log
    scores = (folder / "valid.scores").read_text()
    assert float(re.search(r"EDM +\S+ +\S+ +(\S+)", scores)[1]) > 70 and "20 graphs" in scores


def test_parsing_as_an_array(slurm, trained, tmp_path):
    options = trained.data / "train.txt", "--model", trained.checkpoint, "--to", "eds-json"
    run(SCRIPTS / "parse.sh", tmp_path / "graphs.json", *options, **slurm, **SMALL)
    finish(slurm)
    assert (tmp_path / "graphs.json").read_text() == run("fairseq-eds", "parse", *options).stdout


def test_searching_as_an_array(slurm, data, tmp_path):
    options = [data, "--arch", "anchored", *TINY, "--max-tokens", "300", "--max-update", "1"]
    search = tmp_path / "search", "--trials", "2", "--no-grid", "--", *options
    run(SCRIPTS / "search.sh", *search, **slurm, **SMALL)
    finish(slurm)
    assert len(list(tmp_path.glob("search/random-*/checkpoint_last.pt"))) == 2
    assert "\tcomplete\t" in logs(tmp_path / "search.logs", "search")
