"""Tiny flat models through the real commands and scripts."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest
import torch

import fairseq_eds
from fairseq_eds import read_graphs
from fairseq_eds.notations.restoring import FAILED
from tests.support import INPUTS, ROOT, TASK, TINY_BART, content, run

PIPELINE = ROOT / "scripts/pipeline.sh"


def settings_of(checkpoint):
    config = torch.load(checkpoint, weights_only=False)["cfg"]
    return vars(config["model"])


@pytest.fixture(scope="module")
def flat(tmp_path_factory, treebank, bart):
    """Chong's best recipe, with the toy BART and enough steps to learn the toy language."""
    folder = tmp_path_factory.mktemp("penman")
    settings = {"BART": str(bart), "EPOCHS": "14", "LR": "8e-3", "ACCUMULATE": "1", "DROPOUT": "0"}
    script = ROOT / "scripts/chong/base-pretrained.sh"
    result = run(script, treebank, folder, TRAIN_OPTIONS="--validate-interval 7", **settings)
    checkpoint = folder / "checkpoints/checkpoint_best.pt"
    return SimpleNamespace(
        folder=folder, data=folder / "data-bin", checkpoint=checkpoint, result=result
    )


def test_whole_bart_learns_the_toy_language_and_draws_curves(flat):
    assert float(re.search(r"^EDM +\S+ +\S+ +(\S+)", flat.result.stdout, re.M)[1]) > 80
    assert "preset:chong" in flat.result.stdout and "Warning" not in flat.result.stderr
    output = (flat.folder / "valid.out").read_text()
    assert re.search(r"^H-0\t\S+\t\( < \d \d > v_1 :ARG1 \( <", output, re.M)
    assert re.search(r"EDM = [\d.]+; of 20 outputs, 0 failed and \d+ were repaired", output)
    assert b"edm" in next((flat.folder / "curves/valid").iterdir()).read_bytes()


def test_generate_interactive_and_parse_agree(flat, tmp_path):
    generated = list(read_graphs(flat.folder / "valid.out"))
    assert [graph.id for graph in generated] == [str(number) for number in range(2000, 2020)]
    assert any(node.constant == "Kim" for graph in generated for node in graph.nodes)
    parser = fairseq_eds.load(flat.checkpoint)
    assert list(map(content, parser.parse([g.text for g in generated]))) == list(
        map(content, generated)
    )

    lines = [*(INPUTS / "sentences.txt").read_text("utf-8").split("\n"), "a " * 300, "b " * 1100]
    command = "fairseq-interactive", tmp_path, *TASK, "--path", flat.checkpoint, "--beam", "5"
    result = run(*command, "--nbest", "2", stdin="\n".join(lines))
    (tmp_path / "out").write_text(result.stdout, "utf-8", newline="")
    graphs = list(read_graphs(tmp_path / "out"))
    assert [graph.text for graph in graphs] == lines
    assert list(map(content, graphs)) == list(map(content, map(parser.parse, lines)))
    assert not any(graph.problems() for graph in graphs)
    assert "more than 256 subwords" in graphs[-2].error and "1024 tokens" in graphs[-1].error


@pytest.mark.parametrize(("length", "counted"), [(3, "20 failed and 0"), (12, "0 failed and 20")])
def test_generate_counts_what_it_repairs_and_marks_what_it_cannot(flat, tmp_path, length, counted):
    ensemble = f"{flat.checkpoint}:{flat.checkpoint}"
    command = "fairseq-generate", flat.data, *TASK, "--path", ensemble, "--gen-subset", "valid"
    (tmp_path / "out").write_text(output := run(*command, "--max-len-b", length).stdout)
    assert f"{counted} were repaired" in output
    first = next(read_graphs(tmp_path / "out"))
    assert (first.id, first.error) == ("2000", FAILED if length == 3 else None)
    assert ("missing bracket" in output) == bool(first.nodes) == (length > 3)


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("base-scratch", ("eds_bart_base", True, 0.25, [10])),
        ("base-scratch-tuned", ("eds_bart_base", True, 0.05, [1])),
        ("large-pretrained", ("eds_bart_large", False, 0.25, [10])),
        ("large-scratch", ("eds_bart_large", True, 0.25, [10])),
    ],
)
def test_the_other_recipes_run_with_the_papers_settings(flat, tmp_path, recipe, expected):
    shutil.copytree(flat.data, tmp_path / "data-bin")
    options = ["--max-update", "1", *TINY_BART * ("scratch" in recipe)]
    result = run(
        ROOT / f"scripts/chong/{recipe}.sh", "-", tmp_path, TRAIN_OPTIONS=" ".join(options)
    )
    assert "Smatch" in result.stdout
    used = settings_of(tmp_path / "checkpoints/checkpoint_best.pt")
    assert (used["arch"], "from_scratch" in used, used["dropout"], used["update_freq"]) == expected
    shared = used["lr"], used["betas"], used["weight_decay"], used["max_epoch"]
    assert shared == ([5e-5], [0.9, 0.999], 0.004, 30)


def test_the_small_run_compares_seven_systems(treebank, bart, tmp_path):
    settings = {"BART": str(bart), "UPDATES": "1", "SCRATCH_OPTIONS": " ".join(TINY_BART)}
    table = run(ROOT / "scripts/small-run.sh", treebank, tmp_path, BEAM="1", **settings).stdout
    names = re.findall(r"^\| ([a-z]+) ", table.split("\n\n")[0], re.M)
    assert names == ["penman", "dfs", "bfs", "transition", "anchored", "scratch", "lstm"]


def test_an_lstm_learns_a_users_notation_with_sentencepiece(treebank, bart, tmp_path):
    (tmp_path / "loud.py").write_text(
        "from fairseq_eds.notations import transition as plain\n"
        "def encode(graph): return plain.encode(graph).swapcase()\n"
        "def decode(line, *rest): return plain.decode(line.swapcase(), *rest)\n"
        "def repair(line, text):\n"
        "    line, mended = plain.repair(line.swapcase(), text)\n"
        "    return line.swapcase(), mended\n"
    )
    (package := tmp_path / "loud-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: loud\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[fairseq_eds.notations]\nloud = loud\n")
    settings = {
        "NOTATION": "loud",
        "ARCHITECTURE": "eds_lstm",
        "BART": str(bart),
        "LR": "2e-2",
        "EPOCHS": "8",
    }
    settings["PREPARE_OPTIONS"] = "--sentencepiece 400"
    settings["TRAIN_OPTIONS"] = "--embed-dim 48 --warmup-updates 5 --validate-interval 8"
    result = run(PIPELINE, treebank, tmp_path / "run", PYTHONPATH=str(tmp_path), **settings)
    assert float(re.search(r"^EDM +\S+ +\S+ +(\S+)", result.stdout, re.M)[1]) > 80
    assert re.search(r"^H-0\t\S+\t<SHIFT> 0 ", (tmp_path / "run/valid.out").read_text(), re.M)
    assert "▁. 1" in (tmp_path / "run/data-bin/dict.graph.txt").read_text("utf-8")
    with pytest.raises(fairseq_eds.Error, match="no notation loud; install its package"):
        fairseq_eds.load(tmp_path / "run/checkpoints/checkpoint_best.pt")
    command = "fairseq-train", tmp_path / "run/data-bin", *TASK, "--arch", "eds_bart_base"
    refusal = run(*command, "--batch-size", "8", "--save-dir", tmp_path, status=1).stderr
    assert "no pretrained weights: add --from-scratch" in refusal


def test_long_pairs_are_dropped_from_training_only(tmp_path, cli, bart):
    edges = [fairseq_eds.Edge(n, "ARG1", n + 1) for n in range(79)]
    long = fairseq_eds.Graph([fairseq_eds.Node("pron", (0, 1))] * 80, edges, 0, "I")
    with (path := tmp_path / "graphs").open("w") as file:
        fairseq_eds.write_graphs([long, *read_graphs(INPUTS / "graphs.mrp")], file, "mrp")
    options = "--notation", "penman", "--bart", bart, "--out", tmp_path / "bin"
    cli("prepare", "--train", path, "--dev", path, *options)
    splits = json.loads((tmp_path / "bin/prepared.json").read_text())["splits"]
    assert splits["train"]["dropped"]["more than 512 pieces"] >= 1
    assert "more than 512 pieces" not in splits["valid"]["dropped"]
    texts = {s: [g.text for g in read_graphs(tmp_path / f"bin/{s}.mrp")] for s in splits}
    assert "I" in texts["valid"] and "I" not in texts["train"]


def test_a_model_and_data_that_do_not_fit_are_refused(flat, trained, tmp_path, cli):
    def refusal(data, arch, folder):
        options = "--arch", arch, "--batch-size", "8", "--max-epoch", "99", "--save-dir", folder
        return run("fairseq-train", data, *TASK, *options, status=1).stderr.splitlines()[-1]

    assert "cannot write the notation penman" in refusal(flat.data, "anchored", tmp_path)
    assert "with a flat --notation" in refusal(trained.data, "eds_lstm", tmp_path)
    shutil.copy(trained.checkpoint, tmp_path / "checkpoint_last.pt")
    assert "give a new --save-dir" in refusal(flat.data, "eds_bart_base", tmp_path)
    assert "only anchored" in cli("export", flat.checkpoint, "-o", tmp_path / "x", status=1).stderr


def test_a_model_is_scored_on_data_of_another_notation(flat, trained):
    for data, own in ((trained.data, flat), (flat.data, trained)):
        command = "fairseq-generate", data, *TASK, "--path", own.checkpoint, "--gen-subset", "valid"
        score = re.search(r"EDM = [\d.]+", (own.folder / "valid.out").read_text())[0]
        assert score in run(*command).stdout
