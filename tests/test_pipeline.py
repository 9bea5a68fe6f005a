"""A tiny model through the real commands."""

import json
import re
import shutil
import sys

import pytest
import torch

import fairseq_eds
from fairseq_eds import read_graphs, write_graphs
from fairseq_eds.metrics.scores import score
from fairseq_eds.storage.loading import read_model
from tests import toy
from tests.support import INPUTS, ROOT, TASK, TINY, content, run


def train(data, folder, *options, **expected):
    command = "fairseq-train", data, *TASK, "--arch", "anchored", *TINY, "--save-dir", folder
    result = run(*command, "--max-tokens", "300", "--no-epoch-checkpoints", *options, **expected)
    return result.stdout + result.stderr


def weights(folder):
    return read_model(folder / "checkpoint_last.pt").weights


def test_the_pipeline_learns_the_toy_language(trained):
    scores = dict(re.findall(r"^(EDM|Smatch) +\S+ +\S+ +(\S+)", trained.result.stdout, re.M))
    assert float(scores["EDM"]) > 90 and float(scores["Smatch"]) > 90
    output = (trained.folder / "valid.out").read_text()
    assert f"EDM = {scores['EDM']}" in output
    assert re.search(r"valid \|.* edm \d+", trained.result.stderr)
    assert "Warning" not in trained.result.stderr


def test_the_probe_counts_the_tuples_that_edm_counts(trained):
    gold = trained.data / "valid.mrp"
    found = run(sys.executable, ROOT / "scripts/probe.py", gold, "--model", trained.checkpoint)
    golds = list(read_graphs(gold))
    parsed = fairseq_eds.load(trained.checkpoint).parse([graph.text for graph in golds])
    total = score(list(zip(golds, parsed, strict=True))).total()
    assert f"as it is: {100 * total['f1']:.2f}" in found.stdout
    levels = re.findall(r"(\S+)% of tuples, (\S+)% right", found.stdout)
    right = sum(float(share) * float(right) for share, right in levels) / 10_000
    assert right == pytest.approx(total["precision"], abs=0.003)


def test_generate_and_parse_give_the_same_graphs(trained):
    generated = list(read_graphs(trained.folder / "valid.out"))
    parsed = fairseq_eds.load(trained.checkpoint).parse([g.text for g in generated], beam=5)
    assert list(map(content, parsed)) == list(map(content, generated))
    assert [graph.id for graph in generated] == [str(number) for number in range(2000, 2020)]


def test_interactive_needs_only_a_checkpoint_and_keeps_every_line_as_given(trained, tmp_path):
    text = (INPUTS / "sentences.txt").read_text("utf-8") + "a\rb\r\n" + "word " * 1100 + "\n"
    command = "fairseq-interactive", tmp_path, *TASK, "--path", trained.checkpoint, "--beam", "5"
    result = run(*command, "--nbest", "2", "--buffer-size", "8", "--batch-size", "8", stdin=text)
    (tmp_path / "out").write_text(result.stdout, "utf-8", newline="")
    graphs = list(read_graphs(tmp_path / "out"))
    lines = text.replace("\r\n", "\n").split("\n")[:-1]
    assert [graph.text for graph in graphs] == lines
    assert not any(graph.problems() for graph in graphs)
    expected = fairseq_eds.load(trained.checkpoint).n_best(lines, 2, beam=5)
    assert list(map(content, graphs)) == [content(best) for best, *_ in expected]
    assert "more than 1024 tokens" in graphs[-1].error


def test_interactive_refuses_another_encoding_and_half_a_checkpoint(trained, tmp_path):
    (tmp_path / "text").write_text("Café.", "latin-1")
    (tmp_path / "half.pt").write_bytes(trained.checkpoint.read_bytes()[:-100])
    command = "fairseq-interactive", tmp_path, *TASK, "--input", tmp_path / "text", "--path"
    assert "not UTF-8" in run(*command, trained.checkpoint, status=1).stderr
    assert "half.pt: this is no whole" in run(*command, tmp_path / "half.pt", status=1).stderr


def test_a_resumed_run_ends_as_an_unbroken_one(trained, tmp_path):
    options = "--max-update", "30", "--save-interval-updates", "10", "--disable-validation"
    options += "--dropout", "0.1", "--caseless-rate", "0.3", "--stopless-rate", "0.3"
    options += "--address-rate", "0.3"
    whole, resumed = tmp_path / "whole", tmp_path / "Zoë's resumed run, 2"
    train(trained.data, whole, *options)
    resumed.mkdir()
    shutil.copy(whole / "checkpoint_1_10.pt", resumed / "checkpoint_last.pt")
    assert "@ 10 updates" in train(trained.data, resumed, *options)
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=0)


def test_two_processes_train_without_a_gpu(trained, tmp_path):
    options = "--max-update", "3", "--lr", "1e-3", "--warmup-updates", "1"
    two = "--distributed-world-size", "2"
    train(trained.data, tmp_path, *options, *two, GLOO_SOCKET_IFNAME="lo")
    # To resume, the first process has to send its checkpoint to the second.
    log = train(
        trained.data, tmp_path, *options, *two, "--max-update", "5", GLOO_SOCKET_IFNAME="lo"
    )
    assert "training on 2 devices" in log and "@ 3 updates" in log and "@ 5 updates" in log


@pytest.fixture(scope="module")
def other_data(tmp_path_factory, bart):
    """The toy language, with a label, a role and a property that sort before the old ones."""
    folder = tmp_path_factory.mktemp("other")
    graphs = toy.graphs(30)
    graphs[0].nodes.append(fairseq_eds.Node("_*_a_1", (0, 3), None, "e", {"A": "b"}))
    graphs[0].edges.append(fairseq_eds.Edge(0, "AAA", 1))
    for name, members in (("train", graphs), ("dev", toy.graphs(20, 5))):
        with (folder / name).open("w") as file:
            write_graphs(members, file, "penman")
    splits = "--train", "train", "--dev", "dev"
    run("fairseq-eds", "prepare", *splits, "--bart", bart, "--out", "bin", cwd=folder)
    return folder / "bin"


def test_a_warm_start_keeps_what_was_learnt_under_a_new_vocabulary(trained, other_data, tmp_path):
    options = "--warm-start", trained.checkpoint, "--max-update", "1", "--lr", "1e-9", "--bf16"
    assert (
        float(re.search(r"valid \|.* edm ([\d.]+)", train(other_data, tmp_path, *options))[1]) > 80
    )


def test_the_last_epoch_is_saved_and_validated_whatever_the_intervals(trained, tmp_path):
    intervals = "--save-interval", "5", "--validate-interval", "5"
    log = train(trained.data, tmp_path, "--max-epoch", "2", "--num-workers", "1", *intervals)
    assert "checkpoint_best.pt (epoch 2 " in log and weights(tmp_path)


def test_resuming_on_data_with_other_labels_is_refused(trained, other_data, tmp_path):
    shutil.copy(trained.checkpoint, tmp_path / "checkpoint_last.pt")
    assert "--warm-start" in train(other_data, tmp_path, "--max-update", "999", status=1)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--fp16", "--cpu", "--max-update", "1"], 2, "--fp16 needs a GPU"),
        ([], 1, "give --max-epoch or --max-update"),
        (["--max-epoch", "1", "--valid-subset", "dev"], 1, "no split dev; choose from train"),
    ],
)
def test_impossible_settings_name_their_cause(trained, tmp_path, options, status, cause):
    assert cause in train(trained.data, tmp_path, *options, status=status).splitlines()[-1]


def test_stock_preprocess_gives_the_binaries_that_prepare_gave(trained, tmp_path):
    dictionary = trained.data / "dict.graph.txt"
    command = "fairseq-preprocess", *TASK, "--only-source", "--source-lang", "graph"
    run(
        *command,
        "--srcdict",
        dictionary,
        "--testpref",
        trained.data / "test",
        "--destdir",
        tmp_path,
    )
    [binary] = tmp_path.glob("*.bin")
    assert binary.read_bytes() == (trained.data / "test.text-graph.graph.bin").read_bytes()


def test_prepare_counts_bad_items_and_keeps_the_others(tmp_path, cli, bart):
    items = [*toy.items(5), ("Broken.", "[ TOP"), ("Unanalysed.", None)]
    items.append(("word " * 1100, items[0][1]))
    for name in ("wsj00a", "wsj20a"):
        toy.write_profile(tmp_path / "erg" / name, items)
    command = "prepare", "--treebank", tmp_path / "erg", "--bart", bart, "--out", tmp_path / "bin"
    log = cli(*command).stderr
    assert "item 15: the MRS does not parse" in log
    assert "train: read 8, kept 5, dropped 3" in log
    # A dev item that is too long still counts against the parser.
    assert "valid: read 8, kept 6, dropped 2" in log
    before = {path: path.read_bytes() for path in (tmp_path / "bin").iterdir()}
    (tmp_path / "erg/wsj20a/result").write_text("")
    assert "no graph with a text for the valid split" in cli(*command, status=1).stderr
    assert {path: path.read_bytes() for path in (tmp_path / "bin").iterdir()} == before


def test_prepared_data_and_a_checkpoint_of_the_first_format_resume(trained, tmp_path):
    def first_format(resources):
        data = json.loads(resources)
        del data["vocabulary"]["kinds"], data["vocabulary"]["wanted"]
        return json.dumps(
            {k: data[k] for k in ("bart", "tokenizer", "vocabulary", "lexicon", "cases")}
        )

    data = shutil.copytree(trained.data, tmp_path / "bin")
    manifest = json.loads((data / "prepared.json").read_text()) | {"format_version": 1}
    (data / "prepared.json").write_text(json.dumps(manifest))
    (data / "resources.json").write_text(first_format((data / "resources.json").read_text("utf-8")))
    checkpoint = torch.load(trained.checkpoint, weights_only=False)
    state = checkpoint["task_state"]
    state.update(format_version=1, resources=first_format(state["resources"]))
    torch.save(checkpoint, tmp_path / "checkpoint_last.pt")
    log = train(data, tmp_path, "--max-epoch", "13", "--lr", "1e-9")
    assert float(re.search(r"epoch 013 .*valid.* edm ([\d.]+)", log)[1]) > 90


def test_prepared_data_of_a_later_release_is_refused(trained, tmp_path):
    data = shutil.copytree(trained.data, tmp_path / "bin")
    (data / "prepared.json").write_text(json.dumps({"format_version": 99}))
    assert "format version 99" in train(data, tmp_path, "--max-epoch", "1", status=1)
