"""Several workers, signals and a full disk, through fairseq-train."""

import json
import random
import signal
import subprocess
import time
from argparse import Namespace

import pytest
import torch

from tests.cluster.slurm import free_port
from tests.support import TASK, TINY, environment, run

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo"}
INTERRUPTED = 75


def command(data, folder, *options):
    common = ["--arch", "anchored", *TINY, "--max-tokens", "300", "--lr", "3e-3"]
    common += ["--warmup-updates", "5", "--log-format", "json", "--log-interval", "1"]
    common += ["--no-epoch-checkpoints", "--keep-interval-updates", "1", "--max-tokens-valid", "60"]
    return list(map(str, ["fairseq-train", data, *TASK, *common, "--save-dir", folder, *options]))


def logged(output, tag):
    lines = (line for line in output.splitlines() if f" | {tag} | {{" in line)
    return [json.loads(line[line.index("{") :]) for line in lines]


def checkpoint(folder):
    with torch.serialization.safe_globals([Namespace]):
        return torch.load(folder / "checkpoint_last.pt")


def same_weights(first, second):
    a, b = checkpoint(first)["model"], checkpoint(second)["model"]
    return all(torch.equal(a[name], b[name]) for name in a)


def interrupt(command, updates, number, delay=0.0, **variables):
    """Send a signal once this process has made some *updates*, and return its exit status."""
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    env = environment(PYTHONUNBUFFERED="1", **variables)
    with subprocess.Popen(command, env=env, **options) as process:
        for line in process.stdout:
            if not (updates := updates - ("train_inner" in line)):
                break
        time.sleep(delay)
        process.send_signal(number)
        process.communicate(timeout=300)
    return process.returncode


def test_two_workers_equal_one_that_accumulates(data, tmp_path):
    options = "--max-epoch", "4"
    alone = run(*command(data, tmp_path / "one", *options, "--update-freq", "2")).stdout
    launcher = "torchrun", "--nproc-per-node", "2", "--master-addr", "127.0.0.1", "--no-python"
    launcher += "--master-port", free_port()
    both = run(*launcher, *command(data, tmp_path / "two", *options), **LOOPBACK).stdout
    assert "training on 2 devices" in both
    for tag, key in (("train_inner", "loss"), ("valid", "valid_loss"), ("valid", "valid_edm")):
        one, two = ([float(row[key]) for row in logged(log, tag)] for log in (alone, both))
        assert len(set(one)) > 1 and two == pytest.approx(one, abs=2e-3)


@pytest.fixture(scope="module")
def unbroken(data, tmp_path_factory):
    """Dropout and augmentation are on, so that their random numbers must resume too."""
    options = ["--max-update", "90", "--dropout", "0.1", "--caseless-rate", "0.3"]
    options += ["--save-interval-updates", "2", "--validate-interval-updates", "40"]
    folder = tmp_path_factory.mktemp("unbroken")
    run(*command(data, folder, *options))
    return folder, options


def test_a_signal_saves_and_the_same_command_resumes(data, unbroken, tmp_path):
    folder, options = unbroken
    train = command(data, tmp_path, *options, "--save-interval-updates", "0")
    for number in (signal.SIGTERM, signal.SIGUSR1):
        assert interrupt(train, 5, number) == INTERRUPTED
    assert 10 <= checkpoint(tmp_path)["optimizer_history"][-1]["num_updates"] < 90
    run(*train)
    assert same_weights(folder, tmp_path)
    assert not logged(run(*train).stdout, "train_inner")


def test_ten_kills_lose_nothing(data, unbroken, tmp_path):
    folder, options = unbroken
    train, chance = command(data, tmp_path, *options), random.Random(7)
    for _ in range(10):
        status = interrupt(train, chance.randint(2, 6), signal.SIGKILL, chance.uniform(0, 0.05))
        assert status == -signal.SIGKILL
    assert len(logged(run(*train).stdout, "train_inner")) < 85
    assert same_weights(folder, tmp_path)


def test_workers_that_fairseq_starts_stop_together_and_resume(data, tmp_path):
    options = "--max-update", "40", "--distributed-world-size", "2", "--disable-validation"
    run(*command(data, tmp_path / "whole", *options), **LOOPBACK)
    train = command(data, tmp_path / "broken", *options)
    assert interrupt(train, 3, signal.SIGTERM, **LOOPBACK) == INTERRUPTED
    run(*train, **LOOPBACK)
    assert same_weights(tmp_path / "whole", tmp_path / "broken")


def test_patience_is_not_forgotten(data, tmp_path):
    train = command(data, tmp_path, "--lr", "0", "--patience", "2", "--max-epoch")
    assert len(logged(run(*train, "2").stdout, "valid")) == 2
    assert len(logged(run(*train, "9").stdout, "valid")) == 1
    assert not logged(run(*train, "9").stdout, "valid")


def test_a_full_disk_leaves_the_last_checkpoint(data, tmp_path):
    train = command(data, tmp_path, "--disable-validation", "--max-update")
    run(*train, "1")
    good = (tmp_path / "checkpoint_last.pt").read_bytes()
    (tmp_path / "checkpoint_last.pt.tmp").symlink_to("/dev/full")
    assert "No space left on device" in run(*train, "2", status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint_last.pt"]
    assert (tmp_path / "checkpoint_last.pt").read_bytes() == good


@pytest.mark.parametrize("option", ["--fp16", "--amp"])
def test_half_precision_without_a_gpu_fails_at_once(data, tmp_path, option):
    result = run(*command(data, tmp_path / "none", "--cpu", option), status=2)
    assert f"{option} needs a GPU" in result.stderr and not (tmp_path / "none").exists()
