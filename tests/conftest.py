import os
from types import SimpleNamespace

import pytest

import fairseq_eds
from fairseq_eds.cli import main
from tests import toy
from tests.support import ROOT, TINY, run, serving


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["FAIRSEQ_EDS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def cli(capsys):
    """Call fairseq-eds within this process."""

    def call(*arguments, status=0):
        found = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert found == status, err
        return SimpleNamespace(stdout=out, stderr=err)

    return call


@pytest.fixture(scope="session")
def bart(tmp_path_factory):
    return toy.write_bart(tmp_path_factory.mktemp("bart"))


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    root = tmp_path_factory.mktemp("erg")
    for seed, (name, count) in enumerate({"wsj00": 240, "wsj20": 20, "wsj21": 10}.items()):
        toy.write_profile(root / "tsdb/gold" / name, toy.items(count, seed), 1000 * (seed + 1))
    return root


@pytest.fixture(scope="session")
def trained(tmp_path_factory, treebank, bart):
    """A tiny model that scripts/pipeline.sh took from the toy treebank to scores."""
    folder = tmp_path_factory.mktemp("run")
    options = [*TINY, "--warmup-updates", "10", "--pretrained-lr-scale", "1"]
    options += ["--validate-interval", "6"]
    settings = {"BART": str(bart), "EPOCHS": "12", "LR": "6e-3", "MAX_TOKENS": "300"}
    command = ROOT / "scripts/pipeline.sh", treebank, folder
    result = run(*command, cwd=folder, TRAIN_OPTIONS=" ".join(options), **settings)
    return SimpleNamespace(
        folder=folder,
        data=folder / "data-bin",
        checkpoint=folder / "checkpoints/checkpoint_best.pt",
        result=result,
    )


@pytest.fixture(scope="session")
def english():
    """The shipped model."""
    try:
        return fairseq_eds.load("eds-en")
    except fairseq_eds.ModelError as error:
        if "download failed" not in str(error):
            raise
        pytest.skip("facebook/bart-base cannot be had")


@pytest.fixture(scope="session")
def server(english):
    """The address of ``fairseq-eds serve`` with the shipped models."""
    with serving() as address:
        yield address
