"""The networks that write flat sequences, and their dictionary."""

import json
import shutil
from argparse import Namespace
from collections import Counter
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from safetensors.torch import load_file

from fairseq_eds import ModelError
from fairseq_eds.models.bart import BartModel
from fairseq_eds.models.from_scratch import LstmModel
from fairseq_eds.networks import machine
from fairseq_eds.networks.bart_weights import pretrained_bart
from fairseq_eds.notations.dictionary import Codec, SequenceDictionary, learn_dictionary
from fairseq_eds.pretrained import DEFAULT_BART, TOKENIZER, WEIGHTS, bart_file
from fairseq_eds.text.subwords import EOS, PAD, Subwords
from tests import bart_reference

LINES = ["( often :ARG1 <v0> )"] * 101 + ["seldom :ARG2-of é"] * 100
TEXTS = ["It rains ."] * len(LINES)


def subwords(bart):
    return Subwords(bart_file(str(bart), TOKENIZER).read_text("utf-8"))


def build(bart, dictionary, model=BartModel, **options):
    """Build a model as fairseq-train does."""
    task = SimpleNamespace(
        resources=SimpleNamespace(bart=str(bart), dictionary=dictionary),
        codec=Codec(dictionary, subwords(bart)),
        stored_network=None,
        remember_network=lambda config: None,
        autocast=lambda device: machine.autocast(device, "fp32"),
    )
    defaults = {"arch": "eds_bart_base", "dropout": 0.1, "full_softmax": False}
    return model.build_model(Namespace(**defaults | options), task).eval()


@pytest.fixture(scope="module")
def dictionary(bart):
    return learn_dictionary(TEXTS, LINES, subwords(bart), None)


@pytest.mark.parametrize("name", bart_reference.MODELS)
def test_pretrained_bart_gives_the_logits_of_transformers(name):
    if name != DEFAULT_BART and not isinstance(try_to_load_from_cache(name, WEIGHTS), str):
        pytest.skip(f"{name} is 1.6 GB, and not in the Hugging Face cache")
    try:
        model = build(name, SequenceDictionary([":ARG1"]), full_softmax=True)
    except ModelError as error:
        if "download failed" not in str(error):
            raise
        pytest.skip(f"{name} cannot be had")
    previous = torch.tensor([[EOS, *row] for row in bart_reference.TARGETS])
    with torch.no_grad():
        logits, _ = model(torch.tensor(bart_reference.SOURCES), previous)
    expected = torch.tensor(json.loads(bart_reference.PATH.read_text())[name])
    torch.testing.assert_close(logits[..., bart_reference.ENTRIES], expected, rtol=0, atol=1e-4)


def test_the_dictionary_adds_roles_their_inverses_marks_and_frequent_labels(dictionary):
    roles = {":ARG1", ":ARG1-of", ":ARG2", ":ARG2-of"}
    # The toy BART has no piece for a space and a bracket together.
    assert set(dictionary.added) == {*roles, "<v0>", "often", "(", ")"}


def test_old_entries_keep_ids_and_weights_and_new_ones_begin_at_the_mean(bart, dictionary):
    codec, old = Codec(dictionary, subwords(bart)), load_file(bart / WEIGHTS)["shared.weight"]
    assert codec.pieces[: len(old)] == subwords(bart).pieces()
    table = build(bart, dictionary, full_softmax=True).network.tuned
    assert torch.equal(table[: len(old)], old)
    [new] = codec.target(":ARG1-of")
    torch.testing.assert_close(table[new], old[subwords(bart).encode(" :ARG1-of")].mean(0))


@pytest.mark.parametrize("sentencepieces", [None, 300])
def test_any_line_comes_back_from_its_pieces(bart, sentencepieces):
    learnt = learn_dictionary(TEXTS, LINES, subwords(bart), sentencepieces)
    codec = Codec(learnt, subwords(bart))
    assert Counter(codec.pieces).most_common(1)[0][1] == 1
    for line in [*set(LINES), "unseen :ARG9 ﬁ 猫 <s> </s> <unk> oftener"]:
        assert codec.line([*codec.target(line), EOS, PAD]) == line
    assert {piece for line in LINES for piece in codec.target(line)} <= set(learnt.outputs)


def test_a_part_of_the_softmax_has_the_logits_of_the_whole(bart, dictionary):
    source, outputs = torch.tensor([[0, 50, 60, 2]]), torch.tensor(dictionary.outputs)
    previous = torch.tensor([[EOS, 5, 9, 7]])
    whole, _ = build(bart, dictionary, full_softmax=True)(source, outputs[previous])
    torch.testing.assert_close(build(bart, dictionary)(source, previous)[0], whole[..., outputs])


@pytest.mark.parametrize(
    "options", [{}, {"model": LstmModel, "embed_dim": 16, "layers": 2}], ids=["bart", "lstm"]
)
@torch.no_grad()
def test_a_shuffled_and_shrinking_beam_scores_as_whole_targets_do(bart, dictionary, options):
    torch.manual_seed(0)
    model, beam = build(bart, dictionary, **options), 3
    sources = torch.tensor(dictionary.inputs[3:])[torch.randint(6, (3, 7))]
    sources[1, 4:] = PAD
    rows = torch.arange(3).repeat_interleave(beam)
    memory, state = model.encoder.reorder_encoder_out(model.encoder(sources), rows), {}
    tokens = torch.full([len(rows), 1], EOS)
    for step in range(9):
        logits, _ = model.decoder(tokens, memory, state)
        for row, sentence in enumerate(sources[rows]):
            alone, _ = model(sentence[sentence != PAD][None], tokens[row, None])
            torch.testing.assert_close(logits[row, -1], alone[0, -1], rtol=1e-4, atol=1e-4)
        order = torch.arange(len(rows)) // beam * beam + torch.randint(beam, [len(rows)])
        order = order[beam:] if step == 4 else order
        model.decoder.reorder_incremental_state(state, order)
        memory, rows = model.encoder.reorder_encoder_out(memory, order), rows[order]
        tokens = torch.cat([tokens[order], torch.randint(4, 12, (len(rows), 1))], 1)


@pytest.mark.parametrize(("arch", "millions"), [("eds_bart_base", 100), ("eds_bart_large", 354)])
def test_the_architectures_have_barts_sizes(bart, dictionary, arch, millions):
    with torch.device("meta"):
        model = build(bart, dictionary, arch=arch, from_scratch=True)
    layers = [p for name, p in model.named_parameters() if "pieces" not in name]
    assert sum(parameter.numel() for parameter in layers) // 10**6 == millions


def test_weights_from_before_safetensors_load_too(bart, tmp_path):
    old = shutil.copytree(bart, tmp_path / "old")
    torch.save(load_file(bart / WEIGHTS), old / "pytorch_model.bin")
    (old / WEIGHTS).unlink()
    torch.testing.assert_close(*(pretrained_bart(str(x), 260, []) for x in (old, bart)))
