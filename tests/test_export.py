import json
import os
import shutil
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import fairseq_eds
from fairseq_eds import Error, ModelError
from fairseq_eds.cli import main
from fairseq_eds.storage.cache import cached
from fairseq_eds.storage.loading import read_model
from fairseq_eds.storage.quantization import dequantize, quantize
from tests import toy
from tests.support import TASK, run

TEXTS = [text for text, _ in toy.items(20, seed=9)]


@pytest.fixture(scope="module")
def exported(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "toy.safetensors"
    assert main(["export", str(trained.checkpoint), "-o", str(path)]) == 0
    return path


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRSEQ_EDS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize(("bits", "tolerance"), [(4, 0.12), (8, 0.01)])
@pytest.mark.parametrize("shape", [[8, 64], [50, 77]])
def test_quantization_is_close(bits, tolerance, shape):
    values = torch.randn(shape, generator=torch.Generator().manual_seed(0)) / 1000
    back = dequantize(*quantize(values, bits), shape)
    assert (back - values).norm() < tolerance * values.norm()
    assert not dequantize(*quantize(values * 0, bits), shape).any()


def test_an_export_parses_as_its_checkpoint(trained, exported, cache):
    expected = fairseq_eds.load(trained.checkpoint).parse(TEXTS)
    found = fairseq_eds.load(exported).parse(TEXTS)
    assert sum(a == b for a, b in zip(found, expected, strict=True)) >= 19
    assert "encoder.pieces" not in load_file(exported)


def test_the_cache_stands_in_for_bart_and_may_be_damaged_or_unwritable(exported, cache, tmp_path):
    expected = fairseq_eds.load(exported).parse(TEXTS)
    assert fairseq_eds.load(exported, bart=str(tmp_path)).parse(TEXTS) == expected
    for path in list(cache.iterdir()):
        path.write_bytes(path.read_bytes()[:-10])
    assert fairseq_eds.load(exported).parse(TEXTS) == expected
    shutil.rmtree(cache)
    cache.write_text("no folder")
    assert fairseq_eds.load(exported).parse(TEXTS) == expected


def test_the_cache_lets_go_of_what_an_earlier_release_made(cache):
    cached("bytes1", "old", lambda: {"x": torch.ones(1)})
    os.utime(next(cache.iterdir()), (0, 0))
    for digest in "abc":
        cached("bytes2", digest, lambda: {"x": torch.ones(1)})
    assert sorted(path.stem for path in cache.iterdir()) == ["bytes2-a", "bytes2-b", "bytes2-c"]


def test_bart_may_move_but_not_change(exported, bart, cache, tmp_path):
    with pytest.raises(ModelError, match="those found differ"):
        fairseq_eds.load(exported, bart=str(toy.write_bart(tmp_path / "other", seed=1)))
    moved = shutil.copytree(bart, tmp_path / "moved")
    assert fairseq_eds.load(exported, bart=str(moved)).parse(TEXTS[0]).nodes


def test_without_bart_the_message_says_what_to_do(tmp_path):
    folders = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "FAIRSEQ_EDS_BART": ""}
    offline = {"HF_HUB_OFFLINE": "1", "FAIRSEQ_EDS_CACHE": str(tmp_path)}
    [line] = run("fairseq-eds", "parse", status=1, **folders, **offline).stderr.splitlines()
    assert "facebook/bart-base" in line and "--bart" in line


def test_a_later_format_is_refused(exported, tmp_path):
    with safe_open(exported, "pt") as file:
        header = json.loads(file.metadata()["fairseq-eds"]) | {"format_version": 99}
    save_file(load_file(exported), tmp_path / "later", {"fairseq-eds": json.dumps(header)})
    with pytest.raises(Error, match="format version 99"):
        fairseq_eds.load(tmp_path / "later")


def test_files_that_are_no_model(trained, exported, bart, tmp_path):
    whole = [exported.read_bytes(), trained.checkpoint.read_bytes()]
    others = [b"", b"text", (bart / "model.safetensors").read_bytes()]
    for data in [*others, *(data[:-1000] for data in whole)]:
        (tmp_path / "model").write_bytes(data)
        with pytest.raises(ModelError, match="this is no whole"):
            fairseq_eds.load(tmp_path / "model")
    with pytest.raises(ModelError, match=r"neither a file nor a shipped model \(drs-en, eds-en"):
        fairseq_eds.load("eds-de")


def barely_trained(trained, start, folder, *options):
    command = "fairseq-train", trained.data, *TASK, "--arch", "anchored", "--batch-size", "4"
    steps = "--max-update", "1", "--lr", "1e-9", "--disable-validation"
    run(*command, *steps, "--warm-start", start, "--save-dir", folder, *options)
    return read_model(folder / "checkpoint_last.pt")


def test_training_can_go_on_from_an_export(trained, exported, tmp_path):
    found, expected = barely_trained(trained, exported, tmp_path), read_model(exported)
    assert found.config == expected.config
    torch.testing.assert_close(found.weights, expected.weights)


def test_a_decoder_of_another_width_can_be_trained_on_its_encoder(trained, exported, tmp_path):
    found = barely_trained(trained, exported, tmp_path, "--decoder-embed-dim", "16")
    expected = read_model(exported)
    assert found.config == replace(expected.config, width=16)
    for name, weight in expected.weights.items():
        if name.startswith("encoder."):
            torch.testing.assert_close(found.weights[name], weight)


def test_an_export_never_replaces_its_checkpoint(trained, cli):
    assert (
        "overwrite" in cli("export", trained.checkpoint, "-o", trained.checkpoint, status=1).stderr
    )
