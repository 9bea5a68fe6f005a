"""How windows of sentences become batches."""

import random
from types import SimpleNamespace

import pytest
import torch

from fairseq_eds.batching import WINDOW
from fairseq_eds.scheduling import analyse_windows


def scheduled(windows, threads, monkeypatch):
    """Return the results and the batches of an engine that gives each text back."""
    batches = []

    def analyse(sentences, beam, n_best):
        batches.append([sentence.text for sentence in sentences])
        return [[sentence.text] for sentence in sentences]

    def sentence(text):
        return SimpleNamespace(text=text, size=len(text))

    engine = SimpleNamespace(runs_in_lanes=True, sentence=sentence, analyse=analyse)
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    monkeypatch.setattr("os.getpid", lambda: -1)  # Keep these lanes from the other tests.
    return list(analyse_windows(engine, torch.device("cpu"), windows, 5, 1)), sorted(batches)


@pytest.mark.parametrize("seed", range(20))
def test_results_keep_their_order_and_batches_do_not_depend_on_the_cores(seed, monkeypatch):
    chance = random.Random(seed)
    counts = chance.choices([0, 1, 2, 32, 200, WINDOW], k=4)
    windows = [[f"{n}".ljust(chance.randint(4, 60)) for n in range(count)] for count in counts]
    results, batches = scheduled(windows, 1, monkeypatch)
    assert results == [[text] for window in windows for text in window]
    assert scheduled(windows, 4, monkeypatch) == (results, batches)


@pytest.mark.parametrize(("count", "batches"), [(1, 1), (32, 1), (80, 2)])
def test_only_enough_sentences_are_shared_out(count, batches, monkeypatch):
    assert len(scheduled([["x" * 30] * count], 2, monkeypatch)[1]) == batches
