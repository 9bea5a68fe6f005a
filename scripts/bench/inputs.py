"""The benchmark's texts, data and checkpoints. Each is made once, in a folder of their own."""

import random
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from measuring import run

from fairseq_eds import Graph, read_graphs, write_graphs
from fairseq_eds.files import replacing, writing
from fairseq_eds.notations import find_notation, source_line
from fairseq_eds.text.markup import strip_markup

# No model was trained or tuned on these.
DOMAINS = {
    "news": ["wsj21"],
    "an essay": ["cb"],
    "hiking guides": ["jhk", "jhu", "tgk", "tgu"],
    "Wikipedia": ["ws213"],
}
TASK = ["--user-dir", "fairseq_eds", "--task", "eds"]
# This process must not import torch: each command's peak memory would begin at its own.
_WRITE_RESOURCES = """
import pathlib, sys
from fairseq_eds.storage.loading import read_model
pathlib.Path(sys.argv[1]).write_text(read_model("eds-en").resources.to_json(), "utf-8")
"""


class Inputs:
    def __init__(self, treebank: Path, folder: Path) -> None:
        self.profiles, self.folder = treebank / "tsdb/gold", folder
        folder.mkdir(parents=True, exist_ok=True)

    @cache  # noqa: B019
    def graphs(self, domain: str) -> list[Graph]:
        """``mixed`` is all domains. The order is random, so that any beginning is a fair sample."""
        names = DOMAINS.get(domain) or [name for names in DOMAINS.values() for name in names]
        paths = [self.profiles / name for name in names]
        graphs = [strip_markup(g) for p in paths for g in read_graphs(p, on_error=lambda _: None)]
        return random.Random(1).sample(graphs, len(graphs))

    def text(self, domain: str, count: int, most_words: int = 1000) -> Path:
        """Sentences are repeated if there are too few."""
        found = [g.text for g in self.graphs(domain) if len((g.text or "").split()) <= most_words]
        lines = (found[number % len(found)] for number in range(count))
        return self._lines(f"{domain}-{count}-{most_words}.txt", lines)

    def gold(self, count: int, start: int = 0) -> Path:
        return self._saved(f"gold-{start}-{count}.mrp", self.graphs("news")[start : start + count])

    def parsed(self, count: int) -> Path:
        parse = ["fairseq-eds", "parse", self.text("news", count), "--to", "mrp", "-o"]
        return self._made(f"parsed-{count}.mrp", lambda path: run([*parse, path]))

    def repeated(self, clauses: Path, times: int) -> Path:
        drss = clauses.read_text("utf-8").strip() + "\n"
        return self._lines(f"{times}-{clauses.name}", [drss] * times)

    def penman_pairs(self, graphs: list[Graph]) -> Path:
        """Each line has a source and its target's symbols, each of which is at least one piece."""
        penman = find_notation("penman")
        lines = (
            f"{source_line(penman, g.text or '')}\t{len(penman.encode(g).split())}" for g in graphs
        )
        return self._lines(f"pairs-{len(graphs)}.tsv", lines)

    def by_length(self, count: int) -> list[Graph]:
        """Return news sentences at even steps from the shortest to the longest."""
        ordered = sorted(self.graphs("news"), key=lambda graph: len(graph.nodes))
        return [ordered[(2 * n + 1) * len(ordered) // (2 * count)] for n in range(count)]

    def data(self, notation: str, dev: list[Graph]) -> Path:
        """The test split has one sentence, to time a start-up with."""
        splits = {"--train": self.graphs("news"), "--dev": dev, "--test": self.by_length(20)[:1]}
        files = [
            x for key, g in splits.items() for x in (key, self._saved(f"split-{len(g)}.mrp", g))
        ]
        if not (folder := self.folder / f"{notation}-{len(dev)}").exists():
            run(["fairseq-eds", "prepare", *files, "--notation", notation, "--out", folder])
        return folder

    def checkpoint(self, data: Path, *options: str) -> Path:
        """Return the first weights of a model, as fairseq-train saves them."""
        if not (path := data / "checkpoint_last.pt").exists():
            untrained = [
                "--lr",
                "0",
                "--max-update",
                "1",
                "--batch-size",
                "1",
                "--disable-validation",
            ]
            saving = ["--save-dir", data, "--no-epoch-checkpoints", "--no-save-optimizer-state"]
            run(["fairseq-train", data, *TASK, *untrained, *saving, *options])
        return path

    def shipped(self, count: int) -> tuple[Path, Path]:
        """Return data with the vocabulary and lexicon of eds-en, and eds-en as a checkpoint."""
        data = self.data("anchored", self.graphs("news")[:count])
        run([sys.executable, "-c", _WRITE_RESOURCES, data / "resources.json"])
        return data, self.checkpoint(data, "--arch", "anchored", "--warm-start", "eds-en")

    def _saved(self, name: str, graphs: list[Graph]) -> Path:
        with writing(path := self.folder / name) as file:
            write_graphs(graphs, file, "mrp")
        return path

    def _lines(self, name: str, lines: Iterable[object]) -> Path:
        (path := self.folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return path

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        if not (path := self.folder / name).exists():
            with replacing(path) as partial:
                make(partial)
        return path
