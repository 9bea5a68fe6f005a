"""Pruning, and training on from a pruned model."""

import pytest
import torch

import fairseq_eds
from fairseq_eds.anchored.features import Featurizer
from fairseq_eds.cli import main
from fairseq_eds.metrics.scores import score
from fairseq_eds.networks.bart import LayerSize
from fairseq_eds.networks.surgery import pruned
from fairseq_eds.notations import anchored
from fairseq_eds.storage.loading import read_model
from fairseq_eds.storage.stored import StoredModel
from tests import toy
from tests.support import TASK, TINY, run

TEXTS = [text for text, _ in toy.items(20, seed=9)]


def matrices(model):
    layers = (w for name, w in model.weights.items() if name.startswith("encoder.layers."))
    return sum(weight.numel() for weight in layers if weight.dim() == 2)


@pytest.fixture(scope="module")
def small(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("pruned") / "small.safetensors"
    arguments = "prune", trained.checkpoint, trained.data, "--keep", "0.8", "-o", path
    assert main(list(map(str, arguments))) == 0
    return path


def test_a_pruned_model_is_smaller_and_parses_much_the_same(trained, small):
    assert matrices(read_model(small)) <= 0.8 * matrices(read_model(trained.checkpoint))
    whole, found = (fairseq_eds.load(model).parse(TEXTS) for model in (trained.checkpoint, small))
    assert score(list(zip(whole, found, strict=True))).total()["f1"] > 0.95


def test_a_neuron_stands_in_for_its_twin(trained):
    model = read_model(trained.checkpoint)
    network, featurizer = model.network(), Featurizer(model.resources)
    [layer] = network.encoder.layers
    for tensor in (layer.fc1.weight, layer.fc1.bias):
        tensor[16:] = tensor[:16]
    layer.fc2.weight[:, 16:] /= 20
    graphs = toy.graphs(100)
    sentences = [featurizer.sentence(graph.text) for graph in graphs]
    steps = [anchored.read_steps(anchored.encode(graph)) for graph in graphs]
    batch = featurizer.source(sentences), featurizer.target(sentences, steps)
    config, weights = pruned(network, [batch], 0.95)
    assert config.pruned_layers == (LayerSize(heads=2, hidden=16),)
    before = network.encoder(batch[0].pieces)
    after = StoredModel(model.resources, config, weights).network().encoder(batch[0].pieces)
    layer.fc2.weight[:, 16:] = 0
    assert (after - before).norm() < 0.2 * (network.encoder(batch[0].pieces) - before).norm()


def test_training_goes_on_from_it_and_resumes_though_the_warm_start_has_changed(
    trained, small, tmp_path
):
    command = "fairseq-train", trained.data, *TASK, "--arch", "anchored", *TINY, "--batch-size", "4"
    options = "--lr", "1e-9", "--save-dir", tmp_path, "--disable-validation"
    for updates, model in (("1", small), ("2", trained.checkpoint)):
        run(*command, *options, "--max-update", updates, "--warm-start", model)
    found, expected = read_model(tmp_path / "checkpoint_last.pt"), read_model(small)
    assert found.config == expected.config
    torch.testing.assert_close(found.weights, expected.weights)


def test_it_never_replaces_its_model(trained, cli):
    arguments = "prune", trained.checkpoint, trained.data, "--keep", "0.5", "-o", trained.checkpoint
    assert "overwrite" in cli(*arguments, status=1).stderr
