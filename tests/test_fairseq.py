"""The fixes to fairseq that test_pipeline.py does not meet on its way."""

import os
import random
import shutil
import sys

import numpy as np
import pytest
import torch
from fairseq import checkpoint_utils, file_io
from fairseq.data import data_utils
from fairseq.dataclass.configs import FairseqConfig, GenerationConfig
from fairseq.models.transformer import TransformerConfig
from fairseq.modules.transformer_layer import TransformerEncoderLayerBase
from fairseq.scoring import build_scorer

from fairseq_fixes.fixes import Fix
from fairseq_fixes.pack import apply, pack
from tests.support import run


def test_configurations_share_no_state():
    assert FairseqConfig().common is not FairseqConfig().common
    assert TransformerConfig().encoder is not TransformerConfig().encoder
    assert isinstance(FairseqConfig().generation, GenerationConfig)


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    torch.save({"model": Maker()}, tmp_path / "checkpoint.pt")
    with pytest.raises(OSError, match="no whole checkpoint"):
        checkpoint_utils.load_checkpoint_to_cpu(str(tmp_path / "checkpoint.pt"))
    assert not (tmp_path / "made").exists()


def test_a_failed_copy_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def half_copy(_, target, length):
        target.write(b"half")
        raise OSError(28, "disk full")

    (tmp_path / "new").write_text("newer")
    (tmp_path / "last").write_text("whole")
    monkeypatch.setattr(shutil, "copyfileobj", half_copy)
    with pytest.raises(OSError, match="disk full"):
        file_io.PathManager.copy(str(tmp_path / "new"), str(tmp_path / "last"), overwrite=True)
    assert (tmp_path / "last").read_text() == "whole"


def test_an_encoder_layer_has_its_weights_once_and_takes_left_padding():
    config = TransformerConfig()
    config.encoder.embed_dim = config.encoder.ffn_embed_dim = 8
    layer = TransformerEncoderLayerBase(config).eval()
    assert sum(p.numel() for p in layer.parameters()) == 6 * (64 + 8) + 2 * 16
    x = torch.randn(3, 1, 8)
    with torch.no_grad():
        padded = layer(x, torch.tensor([[True, False, False]]))
        torch.testing.assert_close(padded[1:], layer(x[1:], None))


def test_batches_keep_the_order_and_both_limits():
    chance = random.Random(0)
    for _ in range(100):
        sizes = np.array([chance.randint(1, 20) for _ in range(chance.randint(1, 50))])
        indices = np.arange(len(sizes))
        batches = data_utils.batch_by_size(indices, sizes.__getitem__, None, 40, 5, 2)
        assert np.concatenate(batches).tolist() == indices.tolist()
        assert all(len(batch) <= 5 and len(batch) * sizes[batch].max() <= 40 for batch in batches)


def test_no_dropped_numpy_name_is_used():
    assert data_utils.get_buckets(np.arange(1, 9), 2).max() == 8


def test_the_default_scorer_needs_no_compiled_library():
    scorer = build_scorer(FairseqConfig().scoring or "sacrebleu", None)
    scorer.add_string("a b c d e", "a b c d e")
    assert scorer.score() == pytest.approx(100)


def test_fairseq_imports_without_torchscript():
    program = "import torch; vars(torch.jit).pop('script', None); import fairseq"
    assert not run(sys.executable, "-c", program).stderr


def test_the_plugin_registers_though_it_was_imported_before(tmp_path):
    program = """
import argparse, fairseq_eds
from fairseq import tasks, utils
utils.import_user_module(argparse.Namespace(user_dir="fairseq_eds"))
print("eds" in tasks.TASK_REGISTRY)
"""
    assert run(sys.executable, "-c", program, cwd=tmp_path).stdout == "True\n"


def test_the_build_refuses_another_wheel_and_a_fix_that_misses(tmp_path, monkeypatch):
    (tmp_path / "other").write_text("text")
    monkeypatch.setenv("FAIRSEQ_WHEEL", str(tmp_path / "other"))
    with pytest.raises(SystemExit, match="SHA-256 differs"):
        pack(tmp_path / "packed")
    with pytest.raises(SystemExit, match="nothing matches"):
        apply(Fix("other", "absent", ""), tmp_path)
