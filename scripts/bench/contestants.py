"""Work that times itself after its start-up, and prints its rate: contestants.py NAME ARGUMENTS"""

import os
import runpy
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

BART = "facebook/bart-base"
_BATCH = 8

Work = tuple[int, Callable[[], object]]


def encoder(text: str, device: str) -> Work:
    """The least that any plain BART parser must do."""
    import torch

    tokenizer, model = _bart()
    network, lines = model.get_encoder().to(device), Path(text).read_text("utf-8").splitlines()

    @torch.inference_mode()
    def work() -> None:
        rows = sorted(tokenizer(lines).input_ids, key=len)
        for start in range(0, len(rows), 32):
            batch = tokenizer.pad({"input_ids": rows[start : start + 32]}, return_tensors="pt")
            network(**batch.to(device)).last_hidden_state[0, 0, 0].item()

    return len(lines), work


def generate(pairs: str) -> Work:
    tokenizer, model = _bart()
    batches = list(_batches(pairs))
    plain = {"num_beams": 5, "no_repeat_ngram_size": 0}

    def work() -> None:
        for sources, length in batches:
            inputs = tokenizer(sources, padding=True, return_tensors="pt")
            model.generate(**inputs, **plain, min_new_tokens=length, max_new_tokens=length)

    return _BATCH * len(batches), work


def ctranslate2(pairs: str, folder: str) -> Work:
    import ctranslate2

    from fairseq_eds.parallel import cores

    if not Path(folder).exists():
        ctranslate2.converters.TransformersConverter(BART).convert(folder, quantization="int8")
    from transformers import AutoTokenizer

    tokenizer, batches = AutoTokenizer.from_pretrained(BART), list(_batches(pairs))
    translator = ctranslate2.Translator(folder, compute_type="int8", intra_threads=cores())

    def work() -> None:
        for sources, length in batches:
            rows = [tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer(sources).input_ids]
            limits = {"min_decoding_length": length, "max_decoding_length": length}
            translator.translate_batch(rows, beam_size=5, **limits)

    return _BATCH * len(batches), work


def train(pairs: str) -> Work:
    """The paper updates only after ten batches, so the optimiser is left out."""
    import torch

    from fairseq_eds.networks import machine

    tokenizer, model = _bart(dropout=0.25)
    batches, cpu = list(_batches(pairs)), torch.device("cpu")

    def work() -> None:
        for sources, length in batches:
            inputs = tokenizer(sources, padding=True, return_tensors="pt")
            with machine.autocast(cpu, machine.training_precision(cpu, "auto")):
                loss = model.train()(**inputs, labels=torch.randint(4, 999, (_BATCH, length))).loss
            loss.backward()

    return _BATCH * len(batches), work


def smatch(gold: str, system: str) -> Work:
    import smatch

    from fairseq_eds import Graph, read_graphs

    def triples(graph: Graph, prefix: str) -> tuple[list, list, list]:
        nodes = [(f"{prefix}{place}", node) for place, node in enumerate(graph.nodes)]
        attributes = [("carg", name, node.constant) for name, node in nodes if node.constant]
        attributes += [("TOP", f"{prefix}{graph.top}", "top")] * (graph.top is not None)
        edges = [(e.role, f"{prefix}{e.source}", f"{prefix}{e.target}") for e in graph.edges]
        return [("instance", name, node.label) for name, node in nodes], attributes, edges

    pairs = list(zip(read_graphs(system), read_graphs(gold), strict=True))

    def work() -> None:
        for found, expected in pairs:
            smatch.get_best_match(*triples(found, "a"), *triples(expected, "b"), "a", "b")
            smatch.match_triple_dict.clear()

    return len(pairs), work


def parse(text: str) -> Work:
    """The command, once it has run on no text. Start-up varies too much to subtract it."""
    from fairseq_eds.cli import main
    from fairseq_eds.corpus import job

    def work(*arguments: str) -> None:
        if status := main(["parse", *arguments]):
            sys.exit(status)

    job.load_as_main = cache(job.load_as_main)
    work(os.devnull)
    return Path(text).read_bytes().count(b"\n"), partial(work, text, "-o", os.devnull)


def api(text: str, how: str) -> Work:
    """*how* is ``together`` or ``singly``."""
    import fairseq_eds

    parser, lines = fairseq_eds.load(), Path(text).read_text("utf-8").splitlines()
    return len(
        lines
    ), lambda: parser.parse(lines) if how == "together" else [*map(parser.parse, lines)]


def counter(script: str, *options: str) -> None:
    """Run the official script without its pauses. It is timed from outside."""
    import yaml

    time.sleep = lambda seconds: None
    yaml.load = partial(yaml.load, Loader=yaml.SafeLoader)  # Its PyYAML needed no loader.
    sys.path.insert(0, str(Path(script).parent))
    sys.argv = [script, *options]
    runpy.run_path(script, run_name="__main__")


def _bart(**settings: float) -> tuple[Any, Any]:
    from transformers import AutoTokenizer, BartForConditionalGeneration

    model = BartForConditionalGeneration.from_pretrained(BART, **settings)
    return AutoTokenizer.from_pretrained(BART), model.eval()


def _batches(pairs: str) -> Iterator[tuple[list[str], int]]:
    """Each batch is forced to the mean of its lengths, so that no step is spent on padding."""
    rows = [line.split("\t") for line in Path(pairs).read_text("utf-8").splitlines()]
    for start in range(0, len(rows), _BATCH):
        sources, lengths = zip(*rows[start : start + _BATCH], strict=True)
        yield list(sources), round(statistics.fmean(map(int, lengths)))


if __name__ == "__main__" and (prepared := globals()[sys.argv[1]](*sys.argv[2:])):
    began = time.perf_counter()
    prepared[1]()
    print(prepared[0] / (time.perf_counter() - began))
