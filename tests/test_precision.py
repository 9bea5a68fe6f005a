"""int8 on a CPU, and half precision in every architecture, on a GPU too if there is one."""

import json
import math
import sys

import pytest
import torch

import fairseq_eds
from fairseq_eds.anchored.engine import AnchoredEngine
from fairseq_eds.anchored.features import Featurizer
from fairseq_eds.metrics.scores import score
from fairseq_eds.networks.int8 import Int8Linear, int8_weights, rehearse
from fairseq_eds.networks.machine import has_fast_int8
from fairseq_eds.networks.precision import converted
from fairseq_eds.networks.search import Search
from fairseq_eds.networks.short_weights import ShortWeightLinear
from fairseq_eds.storage.loading import read_model
from tests import toy, toy_drs
from tests.support import INPUTS, TINY, TINY_BART, run

needs_int8 = pytest.mark.skipif(not has_fast_int8(), reason="needs AVX2")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])

# fairseq-train, without its refusal of --fp16 on a CPU.
TRAIN = "from fairseq_cli.train import *; cluster.impossible_setting = lambda _: None; cli_main()"
ARCHITECTURES = [
    ("eds", "anchored", ["anchored", *TINY]),
    ("drs", "anchored", ["anchored", *TINY]),
    ("eds", "dfs", ["eds_bart_base"]),
    ("eds", "dfs", ["eds_lstm", "--embed-dim", "16"]),
    ("drs", "word", ["drs_lstm", "--embed-dim", "16"]),
    ("drs", "word", ["drs_transformer", *TINY_BART]),
]
# The largest products that there can be, which 16 bits must hold in pairs without VNNI.
EXTREME = """
import torch
from fairseq_eds.networks.int8 import Int8Linear, int8_weights
weight, x = torch.ones(8, 256), torch.ones(5, 256).index_fill(1, torch.tensor([0]), 0)
print(*Int8Linear(torch.zeros(8), **int8_weights(weight))(x).round().unique().tolist())
"""


@needs_int8
@pytest.mark.parametrize("seed", range(3))
def test_int8_is_close_and_no_row_depends_on_another(seed):
    torch.manual_seed(seed)
    weight, bias = torch.randn(96, 200) * torch.rand(200), torch.randn(96)
    weight[3], weight[:, 5] = 0, 0
    x = torch.randn(7, 3, 200) * torch.logspace(-3, 3, 7)[:, None, None]
    x[0, 0], x[0, 1] = 0, 2
    layer, exact = Int8Linear(bias, **int8_weights(weight)), x @ weight.T + bias
    assert ((layer(x) - exact).norm(dim=2) <= 0.03 * exact.norm(dim=2)).all()
    assert torch.equal(layer(x), torch.stack([layer(row) for row in x]))


@needs_int8
def test_a_rehearsed_layer_gives_the_same_and_meets_no_new_shape():
    torch.manual_seed(0)
    layer, shapes = Int8Linear(torch.randn(24), **int8_weights(torch.randn(24, 40))), set()
    inputs = [torch.randn(rows, 2, 40) for rows in (1, 3, 5, 128, 129, 257, 300, 1001)]
    expected, multiply = list(map(layer, inputs)), layer._multiply
    layer._multiply = lambda codes, *rest: shapes.add(codes.shape) or multiply(codes, *rest)
    rehearse(layer)
    rehearsed = set(shapes)
    assert all(map(torch.equal, map(layer, inputs), expected, strict=True))
    assert shapes == rehearsed


@needs_int8
def test_short_weights_lose_only_their_last_bits():
    torch.manual_seed(0)
    weight, bias, x = torch.randn(27, 200), torch.randn(27), torch.randn(7, 3, 200)
    exact = x @ weight.half().float().T + bias
    assert torch.allclose(ShortWeightLinear(weight, bias)(x), exact, atol=1e-3)


@needs_int8
def test_a_network_inside_a_fairseq_model_is_converted_alike(trained):
    model = read_model(trained.checkpoint)
    [inside] = converted(torch.nn.Sequential(model.network()), "int8")
    kinds = [list(map(type, network.modules())) for network in (inside, model.network("int8"))]
    assert kinds[0] == kinds[1] and ShortWeightLinear in kinds[0]


@needs_int8
def test_huge_weights_and_inputs_cost_the_others_no_precision():
    torch.manual_seed(0)
    plain, x = torch.randn(96, 200), torch.randn(9, 200)
    huge = torch.ones(200).index_fill(0, torch.tensor([7]), 300)
    for weight, inputs in ((plain * huge, x / huge), (plain / huge.sqrt(), x * huge)):
        layer = Int8Linear(torch.zeros(96), **int8_weights(weight, inputs.norm(dim=0)))
        assert (layer(inputs) - inputs @ weight.T).norm() < 0.02 * (x @ plain.T).norm()


@needs_int8
@pytest.mark.parametrize("instructions", ["AVX2", "ALL"])
def test_int8_never_saturates_with_vnni_or_without(instructions):
    assert run(sys.executable, "-c", EXTREME, ONEDNN_MAX_CPU_ISA=instructions).stdout == "255.0\n"


@pytest.mark.parametrize(
    ("device", "precision"),
    [
        pytest.param("cpu", "int8", marks=needs_int8),
        *(pytest.param("cuda", name, marks=needs_gpu) for name in ("fp32", "fp16", "bf16")),
    ],
)
def test_the_shipped_model_gives_the_graphs_of_fp32(english, device, precision):
    golds = toy.graphs(60)
    texts = [graph.text for graph in golds]
    exact = fairseq_eds.load(device="cpu", precision="fp32").parse(texts)
    parser = fairseq_eds.load(device=device, precision=precision)
    assert score(list(zip(exact, parser.parse(texts), strict=True))).total()["f1"] >= 0.999
    hard = (INPUTS / "sentences.txt").read_text("utf-8").splitlines()
    assert not any(graph.error or graph.problems() for graph in parser.parse(hard))


@each_device
@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_half_precision_parses_as_fp32_does(trained, device, precision):
    texts = [text for text, _ in toy.items(20, seed=9)]
    half, exact = (
        fairseq_eds.load(trained.checkpoint, device=device, precision=name).parse(texts)
        for name in (precision, "fp32")
    )
    assert score(list(zip(exact, half, strict=True))).total()["f1"] > 0.98
    assert [graph.score for graph in half] != [graph.score for graph in exact]


@needs_gpu
def test_a_step_of_the_search_never_waits_for_the_gpu(trained):
    model = read_model(trained.checkpoint)
    engine = AnchoredEngine(model.network("fp16").cuda(), Featurizer(model.resources), "fp16")
    source = engine.source([engine.sentence(text) for text, _ in toy.items(20, seed=9)])
    with torch.inference_mode(), engine.autocast():
        search = Search(engine.network, engine.network.encode(source), 5, 1, sparse=False)
        search.step()  # The first puts some constants on the device.
        torch.cuda.set_sync_debug_mode("error")
        try:
            search.step()
            search.step()
            with pytest.raises(RuntimeError, match="synchroniz"):
                search.stopped().tolist()
        finally:
            torch.cuda.set_sync_debug_mode("default")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, treebank, bart):
    folder = tmp_path_factory.mktemp("prepared")
    sources = {"eds": treebank, "drs": toy_drs.write_release(tmp_path_factory.mktemp("pmb"))}

    def prepare(task, notation):
        if not (out := folder / f"{task}-{notation}").exists():
            options = "--treebank", sources[task], "--notation", notation, "--bart", bart
            run("fairseq-eds", "prepare", *options, "--out", out)
        return out

    return prepare


@each_device
@pytest.mark.parametrize(("task", "notation", "architecture"), ARCHITECTURES)
def test_fp16_training_has_a_finite_falling_loss(
    prepared, tmp_path, device, task, notation, architecture
):
    options = [prepared(task, notation), "--user-dir", "fairseq_eds", "--task", task]
    options += ["--arch", *architecture, "--fp16", "--fp16-init-scale", "1", "--batch-size", "8"]
    options += [
        "--max-update",
        "12",
        "--lr",
        "1e-2",
        "--warmup-updates",
        "1",
        "--log-interval",
        "3",
    ]
    options += ["--log-format", "json", "--save-dir", tmp_path, "--distributed-world-size", "1"]
    log = run(sys.executable, "-c", TRAIN, *options, *["--cpu"] * (device == "cpu")).stdout
    rows = [
        json.loads(line[line.index("{") :]) for line in log.splitlines() if ' | {"epoch' in line
    ]
    losses = [float(row["loss"]) for row in rows if "loss" in row]
    assert len(losses) == 4 and all(map(math.isfinite, losses)) and losses[-1] < losses[0]
    assert any(math.isfinite(float(row.get("valid_loss", "nan"))) for row in rows)
    assert not fairseq_eds.load(tmp_path / "checkpoint_last.pt").parse("Dogs bark.").problems()


def test_an_impossible_precision_names_the_choices(trained):
    with pytest.raises(fairseq_eds.Error, match="choose from auto, fp32"):
        fairseq_eds.load(trained.checkpoint, precision="int4")


@each_device
def test_a_teacher_trains_a_student_in_fp16(trained, tmp_path, device):
    options = [trained.data, "--user-dir", "fairseq_eds", "--task", "eds", "--arch", "anchored"]
    options += ["--teacher", trained.checkpoint, "--fp16", "--fp16-init-scale", "1"]
    options += ["--max-update", "2", "--warmup-updates", "1", "--batch-size", "8"]
    options += ["--save-dir", tmp_path, "--distributed-world-size", "1"]
    run(sys.executable, "-c", TRAIN, *options, *["--cpu"] * (device == "cpu"))
    before, after = (
        read_model(path).weights["linker.top.weight"]
        for path in (trained.checkpoint, tmp_path / "checkpoint_last.pt")
    )
    assert 3e-4 < (after - before).abs().max() < 3e-3
