"""Tiny DRS models through the real commands and scripts."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest
import torch

import fairseq_eds
from fairseq_eds import InputError, read_graphs
from fairseq_eds.sequences.glove import read_vectors
from fairseq_eds.storage.loading import read_model
from fairseq_eds.validity import problems
from tests import toy_drs
from tests.support import INPUTS, ROOT, TASK, TINY, TINY_BART, run

DRS_TASK = ["--user-dir", "fairseq_eds", "--task", "drs"]


def f1_scores(output):
    return [float(x) for x in re.findall(r"^(?:Counter|Smatch) +\S+ +\S+ +(\S+)", output, re.M)]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return toy_drs.write_release(tmp_path_factory.mktemp("pmb"))


@pytest.fixture(scope="module")
def anchored(tmp_path_factory, release, bart, trained):
    """The anchored model, begun from the tiny EDS parser."""
    folder = tmp_path_factory.mktemp("drs")
    options = [*TINY, "--warm-start", str(trained.checkpoint), "--warmup-updates", "10"]
    options += [
        "--pretrained-lr-scale",
        "1",
        "--validate-interval",
        "5",
        "--train-subset",
        "train,silver",
    ]
    settings = {
        "FRAMEWORK": "drs",
        "BART": str(bart),
        "EPOCHS": "10",
        "LR": "6e-3",
        "MAX_TOKENS": "300",
    }
    result = run(
        ROOT / "scripts/pipeline.sh", release, folder, TRAIN_OPTIONS=" ".join(options), **settings
    )
    return SimpleNamespace(
        folder=folder, checkpoint=folder / "checkpoints/checkpoint_best.pt", result=result
    )


def test_the_anchored_model_learns_clauses_senses_and_unseen_names(anchored, tmp_path, cli):
    [f1] = f1_scores(anchored.result.stdout)
    assert f1 > 90 and "ill-formed: 0 of" in anchored.result.stdout
    assert f"Counter = {f1:.2f}" in (anchored.folder / "valid.out").read_text()
    assert re.search(r"valid \|.* f1 \d+", anchored.result.stderr)
    cli("export", anchored.checkpoint, "-o", tmp_path / "model")
    drs = fairseq_eds.load(tmp_path / "model").parse("Zed sold the bat.")
    words = {(c.operator, *c.terms[1:][c.operator == "Name" :][:1]): c.spans for c in drs.clauses()}
    assert words["bat", '"n.05"'] == ((13, 16),) and words["Name", '"zed"'] == ((0, 3),)
    assert all(0 < clause.confidence <= 1 for clause in drs.clauses())


def test_parse_gives_the_drss_of_generate(anchored, tmp_path, cli):
    command = "parse", anchored.folder / "data-bin/valid.txt", "--model", anchored.checkpoint
    cli(*command, "-o", tmp_path / "parsed")
    assert list(read_graphs(tmp_path / "parsed")) == list(
        read_graphs(anchored.folder / "valid.out")
    )
    assert "choose from clauses" in cli(*command, "--to", "mrp", status=1).stderr


@pytest.mark.parametrize("noise", [0.0, 0.3, 3.0])
def test_any_weights_and_any_line_give_a_well_formed_aligned_drs(anchored, noise):
    from fairseq_eds.parser import Parser

    torch.manual_seed(0)
    model = read_model(anchored.checkpoint)
    model.weights = {name: w + noise * torch.randn_like(w) for name, w in model.weights.items()}
    lines = [line[:80] for line in (INPUTS / "sentences.txt").read_text("utf-8").split("\n")]
    found = Parser(model).n_best(lines, 2)
    assert any(drs.nodes for best in found for drs in best)
    for line, best in zip(lines, found, strict=True):
        for drs in best:
            assert drs.framework == "drs" and not problems(drs, "2.2.0")
            assert all(line[a:b].strip() for c in drs.clauses() for [(a, b)] in [c.spans])


def test_prepare_reads_a_release_and_trains_on_no_dev_or_test_sentence(anchored, release):
    data = anchored.folder / "data-bin"
    splits = json.loads((data / "prepared.json").read_text())["splits"]
    assert list(splits) == ["train", "silver", "bronze", "valid", "test"]
    assert splits["train"]["dropped"]["a dev or test sentence"] > 0
    assert splits["bronze"]["kept"] + sum(splits["bronze"]["dropped"].values()) == 18
    texts = {split: set((data / f"{split}.txt").read_text().splitlines()) for split in splits}
    assert not (texts["train"] | texts["silver"] | texts["bronze"]) & (
        texts["valid"] | texts["test"]
    )
    assert texts["valid"] == set((release / "gold/dev.txt.raw").read_text().splitlines())


def test_prepare_excludes_further_sentences_and_refuses_what_does_not_fit(
    release, bart, tmp_path, cli
):
    copy = shutil.copytree(release, tmp_path / "pmb")
    command = "prepare", "--treebank", copy, "--bart", bart, "--out", tmp_path / "bin"
    assert "cannot write DRS; choose from" in cli(*command, "--notation", "dfs", status=1).stderr
    (tmp_path / "held").write_text((copy / "silver/train.txt.raw").read_text().upper())
    assert (
        "silver: read 30, kept 0" in cli(*command, "--exclude", tmp_path / "held", status=1).stderr
    )
    (copy / "gold/dev.txt.raw").write_text("One.\n")
    assert "dev.txt.raw: this has fewer lines" in cli(*command, status=1).stderr


def test_the_wrong_task_is_refused(anchored):
    command = "fairseq-generate", anchored.folder / "data-bin", *TASK, "--path", anchored.checkpoint
    assert "give --task drs" in run(*command, status=1).stderr


@pytest.mark.parametrize(
    ("model", "options", "epochs"),
    [
        ("lstm", "--embed-dim 48 --layers 1 --optimizer adamw --lr 0.01 --warmup-updates 0", 26),
        (
            "transformer",
            f"{' '.join(TINY_BART)} --embed-dim 32 --dropout 0 --lr 1e-2 --warmup-updates 10",
            12,
        ),
    ],
)
def test_copy_attention_copies_a_word_that_training_never_saw(
    release, bart, tmp_path, model, options, epochs
):
    settings = {
        "BART": str(bart),
        "EPOCHS": str(epochs),
        "TRAIN_OPTIONS": f"{options} --validate-interval {epochs}",
    }
    result = run(
        ROOT / "scripts/liu/train.sh", "word", model, release, tmp_path, "gold", **settings
    )
    assert f1_scores(result.stdout)[0] > 70
    assert "zebedee" not in (tmp_path / "word-bin/resources.json").read_text("utf-8")
    parser = fairseq_eds.load(tmp_path / f"word-{model}/gold/checkpoint_best.pt")
    assert '"zebedee"' in str(parser.parse("Zebedee saw the dog."))


def test_every_row_of_the_papers_tables_runs_in_stages(release, bart, tmp_path):
    options = "--embed-dim 12 --layers 1 --max-update 2"
    settings = {"BART": str(bart), "BEAM": "1", "GLOVE": str(tmp_path / "glove"), "SPLITS": ""}
    (tmp_path / "glove").write_text(
        "".join(f"{word}{' 0.25' * 11} -1\n" for word in ("the", "DOG", "zebra"))
    )
    log = run(
        ROOT / "scripts/liu/tables.sh", release, tmp_path, TRAIN_OPTIONS=options, **settings
    ).stderr
    stages = sorted(str(path.parent.relative_to(tmp_path)) for path in tmp_path.rglob("trained"))
    rows = [f"{n}-{m}/silver+gold" for n in ("char", "word") for m in ("lstm", "transformer")]
    rows += [f"word-transformer/bronze+silver+gold{more}" for more in ("", "/silver+gold")]
    assert stages == sorted(row + last for row in rows for last in ("", "/gold"))
    assert log.count("has vectors for 2 of") == 3
    assert (
        log.count("dataloader will be reset") == 7
        and log.count("Stopping training due to num_updates: 2") == 12
    )
    first, second = (
        read_model(tmp_path / f"word-transformer/silver+gold{last}/checkpoint_best.pt").weights
        for last in ("", "/gold")
    )
    # Two small steps on from the first stage, which began with GloVe's vectors.
    torch.testing.assert_close(first, second, rtol=0, atol=1e-3)
    assert (first["sources.weight"][:, -1] + 1).abs().lt(1e-3).sum() == 2


def test_glove_files_that_do_not_fit_name_the_cause(tmp_path):
    (path := tmp_path / "glove").write_text(
        "2 3\nThe 9 9 9\nthe 1 2 3\n. . 7 7 7\nDog 4 5 6\ncat 1 x 3\n"
    )
    vectors = read_vectors(str(path), {"the", "dog", "."}, 3)
    assert {word: vector.tolist() for word, vector in vectors.items()} == {
        "the": [1, 2, 3],
        "dog": [4, 5, 6],
    }
    for words, width, cause in (
        [["cat"], 3, "line 6: expected"],
        [["the"], 5, "--embed-dim 3"],
        [["ox"], 3, "no word"],
    ):
        with pytest.raises(InputError, match=cause):
            read_vectors(str(path), words, width)


def test_whole_bart_learns_sbn(release, bart, tmp_path):
    settings = {
        "FRAMEWORK": "drs",
        "NOTATION": "sbn",
        "ARCHITECTURE": "eds_bart_base",
        "BART": str(bart),
    }
    settings |= {
        "EPOCHS": "10",
        "LR": "8e-3",
        "TRAIN_OPTIONS": "--dropout 0 --warmup-updates 10 --validate-interval 10",
    }
    [f1] = f1_scores(
        run(ROOT / "scripts/pipeline.sh", release / "sbn", tmp_path, **settings).stdout
    )
    assert f1 > 50 and f"Smatch = {f1:.2f}" in (tmp_path / "valid.out").read_text()
