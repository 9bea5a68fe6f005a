"""Training a smaller decoder from a trained one."""

from dataclasses import replace

import pytest
import torch

from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.layers import BUCKETS
from fairseq_eds.networks.narrowing import fits_within, narrowed
from fairseq_eds.storage.loading import read_model
from tests.support import HALF, TASK, run


@pytest.fixture(scope="module")
def model(trained):
    return read_model(trained.checkpoint)


@pytest.mark.parametrize("hidden", [24, 48, 96])
def test_each_part_of_a_joined_matrix_keeps_its_beginning(model, hidden):
    vocabulary = model.resources.vocabulary
    old = replace(model.config, width=48, heads=3, hidden=hidden, decoder_layers=2)
    new = replace(old, width=32, heads=2, hidden=20, decoder_layers=1)
    wide, narrow = AnchoredNetwork(old, vocabulary), AnchoredNetwork(new, vocabulary)
    for parameter in wide.parameters():
        torch.nn.init.normal_(parameter)
    narrow.load_state_dict(narrowed(wide.state_dict(), old, new, vocabulary))
    roles = len(vocabulary.roles)
    for name, outputs, inputs in [
        ("decoder.layers.0.nodes.inputs", (3, 32), (1, 32)),
        ("decoder.layers.0.nodes.bias.scores", (2, 2 * BUCKETS), (1, 32)),
        ("decoder.layers.0.feed_forward.1", (1, 20), (1, 32)),
        ("decoder.label.hidden", (1, 32), (3, 32)),
        ("decoder.start.bias.scores", (3, BUCKETS), (1, 32)),
        ("linker.feed_forward.0.3", (1, 32), (1, 20)),
        ("linker.edge_queries", (roles, 16), (1, 32)),
    ]:
        whole = wide.get_submodule(name).weight.unflatten(1, (inputs[0], -1))
        expected = whole.unflatten(0, (outputs[0], -1))[:, : outputs[1], :, : inputs[1]]
        assert torch.equal(narrow.get_submodule(name).weight.view_as(expected), expected), name


@pytest.mark.parametrize("sizes", [{"heads": 1}, {"hidden": 33}, {"graph_layers": 2}])
def test_other_heads_and_larger_sizes_do_not_fit(model, sizes):
    assert fits_within(model.config, model.config)
    assert not fits_within(replace(model.config, **sizes), model.config)


def test_a_narrower_decoder_trains_on_a_frozen_encoder(trained, model, tmp_path):
    command = "fairseq-train", trained.data, *TASK, "--arch", "anchored", "--batch-size", "4"
    options = "--max-update", "2", "--lr", "1e-3", "--warmup-updates", "1", "--disable-validation"
    start = "--warm-start", trained.checkpoint, *HALF, "--freeze-encoder"
    run(*command, *options, *start, "--save-dir", tmp_path)
    found = read_model(tmp_path / "checkpoint_last.pt").weights
    assert all(
        torch.equal(found[name], weight)
        for name, weight in model.weights.items()
        if name.startswith("encoder.")
    )
    change = found["linker.top.weight"] - model.weights["linker.top.weight"][:, :16]
    assert 0 < change.abs().max() < 0.003
