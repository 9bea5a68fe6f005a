"""What is timed. Each public method is a group of rows."""

import json
import re
import sys
from argparse import Namespace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from inputs import DOMAINS, TASK, Inputs
from load import CLIENTS, under_load
from measuring import Speed, Table, reported, run, whole

from fairseq_eds import read_graphs
from fairseq_eds.batching import WINDOW
from fairseq_eds.parallel import cores
from fairseq_eds.text.tokens import tokenize

_CONTESTANTS = [sys.executable, Path(__file__).with_name("contestants.py")]
_ENCODER = "the encoder alone"
_LARGE, _MEDIUM, _SMALL = 1600, 400, 32


class Rows:
    def __init__(self, options: Namespace, table: Table) -> None:
        self._options, self._row = options, table.row
        self._inputs = Inputs(options.treebank, options.folder)

    def parse(self) -> None:
        text = self._inputs.text
        texts = {
            f"{_LARGE:,} of news": text("news", _LARGE),
            f"{_SMALL} of news": text("news", _SMALL),
        }
        texts |= {f"{_MEDIUM} of {name}": text(name, _MEDIUM) for name in list(DOMAINS)[1:]}
        texts[f"{_MEDIUM} of up to 8 words"] = text("mixed", _MEDIUM, 8)
        for name, path in texts.items():
            peer = self._peer("transformers", "encoder", path, "cpu")
            self._row(f"`parse`, {name}", partial(self._parse, path), _ENCODER, peer)

    def recipe(self) -> None:
        pairs = self._inputs.penman_pairs(self._inputs.by_length(16))
        peer = self._peer("ctranslate2", "ctranslate2", pairs, self._inputs.folder / "ctranslate2")
        self._row("`parse`, news", self._parse_news, "the paper's recipe on CTranslate2", peer)

    def generate(self) -> None:
        data, checkpoint = self._inputs.shipped(_MEDIUM)
        options = data, *TASK, "--path", checkpoint, "--beam", "5"
        command = "fairseq-generate", *options, "--gen-subset"
        ours = partial(whole, [*command, "valid"], _MEDIUM - 1, run([*command, "test"]).seconds)
        self._row("`fairseq-generate`, anchored", ours, "`parse`", self._parse_news)
        command = "fairseq-interactive", *options, "--buffer-size", "200", "--max-tokens", "12000"
        text = self._inputs.text("news", _MEDIUM)
        self._row(
            "`fairseq-interactive`", partial(whole, command, _MEDIUM, run(command).seconds, text)
        )

    def bart(self) -> None:
        graphs = self._inputs.by_length(48)[4:12]
        pairs, data = self._inputs.penman_pairs(graphs), self._inputs.data("penman", graphs)
        lengths = [int(line.split("\t")[1]) for line in pairs.read_text("utf-8").splitlines()]
        steps = round(sum(lengths) / len(lengths)) - 1
        checkpoint = self._inputs.checkpoint(data, "--arch", "eds_bart_base")
        command = ["fairseq-generate", data, *TASK, "--path", checkpoint, "--gen-subset", "valid"]
        command += ["--beam", "5", "--min-len", steps, "--max-len-b", steps]
        ours = partial(
            reported, command, lambda log: float(re.findall(r"\((\S+) sentences/s", log)[0])
        )
        peer = self._peer("transformers", "generate", pairs)
        self._row("`fairseq-generate`, whole BART", ours, "`transformers`", peer)

    def train(self) -> None:
        data, _ = self._inputs.shipped(_MEDIUM)
        command = [
            "fairseq-train",
            data,
            *TASK,
            "--arch",
            "anchored",
            "--max-tokens",
            "450",
            "--no-save",
        ]
        command += ["--max-update", "16", "--log-interval", "1", "--log-format", "json"]
        command += ["--disable-validation", "--save-dir", self._inputs.folder / "unused"]

        def rate(log: str) -> float:
            rows = [json.loads(row) for row in re.findall(r"train_inner \| (\{.*)", log)[2:]]
            return sum(float(r["bsz"]) for r in rows) / sum(1 / float(r["ups"]) for r in rows)

        peer = self._peer(
            "transformers", "train", self._inputs.penman_pairs(self._inputs.by_length(16))
        )
        self._row("Training", partial(reported, command, rate), "the paper's recipe", peer)

    def smatch(self) -> None:
        files = self._inputs.gold(_MEDIUM), self._inputs.parsed(_MEDIUM)
        ours = partial(whole, ["fairseq-eds", "score", *files, "--metric", "smatch"], _MEDIUM)
        self._row("Exact Smatch", ours, "`smatch`", self._peer("smatch", "smatch", *files))

    def counter(self) -> None:
        if not (self._options.counter and self._options.clauses):
            print("Counter needs --counter and --clauses", file=sys.stderr)
            return
        script = self._options.counter
        for times in (1, 10):
            gold, system = (self._inputs.repeated(path, times) for path in self._options.clauses)
            count = sum(1 for _ in read_graphs(gold))
            theirs = [*_CONTESTANTS, "counter", script, "-f1", system, "-f2", gold, "-p", cores()]
            theirs += ["-ill", "dummy", "-g", script.with_name("clf_signature.yaml")]
            ours = ["fairseq-eds", "score", gold, system]
            sides = [partial(whole, command, count) for command in (ours, theirs)]
            for side in sides if times == 1 else ():
                side()  # This writes their bytecode.
            self._row(f"Exact Counter, {count:,} DRSs", sides[0], "Counter", sides[1])

    def convert(self) -> None:
        profile, count = self._inputs.profiles / "wsj21", len(self._inputs.graphs("news"))
        ours = partial(whole, ["fairseq-eds", "convert", profile], count)
        theirs = partial(whole, ["delphin", "convert", profile, "--to", "eds"], count)
        self._row("Profile to EDS", ours, "`delphin convert`", theirs)

    def start(self) -> None:
        def starts(*command: object) -> Speed:
            result = run(command)
            return Speed(1 / result.first_output, result.megabytes)

        ours = partial(starts, "fairseq-eds", "parse", self._inputs.text("news", 1))
        theirs = partial(starts, sys.executable, "-uc", "import torch; print()")
        ours()
        self._row("Starts, up to the first graph", ours, "`import torch`", theirs)

    def scale(self) -> None:
        more, fewer = (partial(self._parse, self._inputs.text("mixed", n)) for n in (5000, 500))
        self._row("`parse`, 5,000 of all domains", more, "500 of them", fewer)

    def serve(self) -> None:
        text = self._inputs.text("news", _LARGE)
        for size in (1, 4):
            ours, name = (
                partial(under_load, text, 60, size),
                f"`serve`, {CLIENTS} clients, {size} a request",
            )
            self._row(name, ours, "`parse`", partial(self._parse, text))

    def others(self) -> None:
        inputs = self._inputs
        for how, count in (("together", _MEDIUM), ("singly", _SMALL)):
            command = [*_CONTESTANTS, "api", inputs.text("news", count), how]
            self._row(f"The API, {count} sentences {how}", partial(reported, command))
        gold, system = inputs.gold(_MEDIUM), inputs.parsed(_MEDIUM)
        splits = "--train", inputs.profiles / "wsj21", "--dev", inputs.gold(1)
        commands = {
            "`convert`, MRP to PENMAN": (
                ["convert", inputs.gold(_LARGE), "--to", "penman"],
                _LARGE,
            ),
            "`score`, EDM": (["score", *[inputs.gold(_LARGE)] * 2], _LARGE),
            "`compare`": (["compare", gold, system], _MEDIUM),
            "`draw`": (["draw", system], _MEDIUM),
            "`prepare`": (
                ["prepare", *splits, "--out", inputs.folder / "again"],
                len(inputs.graphs("news")),
            ),
        }
        for name, (command, count) in commands.items():
            self._row(name, partial(whole, ["fairseq-eds", *command], count))

    def gpu(self) -> None:
        """These rows count tokens. The aim is 50,000 a second on one H100."""
        command = "fairseq-eds", "parse", "--device", "cuda", "-o", "/dev/null"
        start_up = run([*command, self._inputs.text("news", 1)]).seconds
        for workers in sorted({1, min(cores(), 8), min(cores(), 16)}):
            text = self._inputs.text("mixed", count := 8 * WINDOW * workers)
            tokens = sum(len(tokenize(line)) for line in text.read_text("utf-8").splitlines())
            ours = partial(whole, [*command, text, "--workers", workers], tokens, start_up)
            self._row(f"`parse --workers {workers}`, tokens of {count:,} sentences", ours)

    def _parse(self, text: Path) -> Speed:
        return reported([*_CONTESTANTS, "parse", text])

    def _parse_news(self) -> Speed:
        return self._parse(self._inputs.text("news", _MEDIUM))

    def _peer(self, package: str, *arguments: object) -> partial[Speed] | None:
        if not find_spec(package):
            print(f"{package} is not installed: pip install '.[bench]'", file=sys.stderr)
            return None
        return partial(reported, [*_CONTESTANTS, *arguments])
