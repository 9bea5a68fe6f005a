"""Training a decoder on a teacher's probabilities."""

import shutil
from dataclasses import replace

import pytest
import torch

from fairseq_eds.errors import ModelError
from fairseq_eds.networks.anchored import AnchoredNetwork, Decisions
from fairseq_eds.networks.bart import LayerSize
from fairseq_eds.networks.distilling import divergence
from fairseq_eds.storage.loading import read_model
from fairseq_eds.storage.teacher import Teacher
from tests.support import HALF, TASK, run


def train(trained, folder, updates, *options):
    command = "fairseq-train", trained.data, *TASK, "--arch", "anchored", "--batch-size", "4"
    schedule = "--max-update", updates, "--lr", "1e-3", "--warmup-updates", "1"
    run(*command, *schedule, "--disable-validation", "--save-dir", folder, *options)
    return read_model(folder / "checkpoint_last.pt").weights


def same_encoder(ours, theirs):
    return all(torch.equal(ours[name], theirs[name]) for name in theirs if "encoder." in name)


@pytest.mark.parametrize("seed", range(5))
def test_divergence_counts_only_what_is_allowed_and_counted(seed):
    generator = torch.Generator().manual_seed(seed)
    ours, theirs = 3 * torch.randn(2, 4, 5, 6, generator=generator)
    counted = torch.rand(4, 5, generator=generator) < 0.7
    softened = (torch.distributions.Categorical(logits=x[counted] / 2) for x in (theirs, ours))
    expected = 4 * torch.distributions.kl_divergence(*softened).sum()
    ours, theirs = (
        torch.nn.functional.pad(x, (0, 2), value=-torch.inf).where(counted[..., None], -torch.inf)
        for x in (ours, theirs)
    )
    found = divergence(Decisions(ours.requires_grad_(), counted.long(), counted), theirs)
    found.backward()
    assert found.item() == pytest.approx(expected.item(), rel=1e-4)
    assert ours.grad.isfinite().all()


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_student_learns_from_its_teacher_and_parses_without_it(trained, tmp_path, precision):
    teacher = shutil.copy(trained.checkpoint, tmp_path / "teacher.pt")
    options = *HALF, "--precision", precision
    taught = train(trained, tmp_path / "taught", 2, *options, "--teacher", teacher)
    start = "--warm-start", teacher, "--freeze-encoder"
    alone = train(trained, tmp_path / "alone", 2, *options, *start)
    assert same_encoder(taught, read_model(teacher).weights)
    assert taught.keys() == alone.keys()
    assert 0 < (taught["linker.top.weight"] - alone["linker.top.weight"]).abs().max() < 0.005
    teacher.unlink()
    student = "--path", tmp_path / "taught/checkpoint_last.pt"
    result = run("fairseq-interactive", trained.data, *TASK, *student, stdin="Dogs bark.\n")
    assert "H-0" in result.stdout


def test_a_resumed_run_keeps_the_encoder_that_it_learnt_to_read(trained, tmp_path):
    teacher = read_model(trained.checkpoint).weights
    assert not same_encoder(
        train(trained, tmp_path, 2, "--warm-start", trained.checkpoint), teacher
    )
    options = "--teacher", trained.checkpoint, "--reset-optimizer"
    assert same_encoder(train(trained, tmp_path, 4, *options), teacher)


def test_a_teacher_that_does_not_fit_is_refused(trained):
    model = read_model(trained.checkpoint)
    config, vocabulary, bart = model.config, model.resources.vocabulary, model.resources.bart
    relabelled = AnchoredNetwork(config, replace(vocabulary, roles=vocabulary.roles[::-1]))
    with pytest.raises(ModelError, match="other labels"):
        Teacher(str(trained.checkpoint), relabelled, bart)
    layers = (LayerSize(1, 8),) * config.encoder.encoder_layers
    pruned = AnchoredNetwork(replace(config, pruned_layers=layers), vocabulary)
    with pytest.raises(ModelError, match="encoder of other sizes"):
        Teacher(str(trained.checkpoint), pruned, bart)
