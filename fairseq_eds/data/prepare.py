"""Write each split's texts, targets and gold graphs, and binarise them with fairseq-preprocess."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from fairseq_eds.data.binaries import binarise
from fairseq_eds.data.examples import Example, make_example
from fairseq_eds.data.layout import FORMAT_VERSION, TARGET, Layout
from fairseq_eds.data.learning import learn
from fairseq_eds.data.pmb import sentences_file
from fairseq_eds.data.splits import TRAINING_SPLITS, Splits
from fairseq_eds.errors import Error, ErrorHandler, InputError
from fairseq_eds.files import read_lines, writing
from fairseq_eds.formats.detection import detect
from fairseq_eds.formats.streams import read_as, read_graphs
from fairseq_eds.graph import DRS, EDS, SBN, Graph
from fairseq_eds.lexicon.grammar import Grammar
from fairseq_eds.notations import ANCHORED, find_notation
from fairseq_eds.notations.dictionary import (
    MAX_TRAINING_LENGTH,
    fits_training,
)
from fairseq_eds.pretrained import TOKENIZER, bart_file
from fairseq_eds.resources import Resources
from fairseq_eds.text.subwords import Subwords
from fairseq_eds.validity import release_of


@dataclass
class SplitReport:
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        total = self.dropped.total()
        reasons = "; ".join(f"{count:,}: {reason}" for reason, count in self.dropped.most_common())
        summary = f"read {self.kept + total:,}, kept {self.kept:,}, dropped {total:,}"
        return f"{summary} ({reasons})" if reasons else summary


@dataclass
class Preparation:
    """*on_error* hears of each bad item, and *on_split* of each finished split.

    No training split keeps a sentence of the files in *exclude*, nor, for a DRS, of a dev or test
    split. *notation* and *release* are by default those that suit the data.
    """

    bart: str
    grammar: Grammar
    encoding: str
    workers: int
    on_error: ErrorHandler
    on_split: Callable[[str, SplitReport], None]
    max_words: int | None = None
    notation: str | None = None
    sentencepieces: int | None = None
    release: str | None = None
    exclude: Sequence[Path] = ()

    def run(self, splits: Splits, out: Path) -> None:
        """Build everything aside, so that a failure leaves *out* as it was."""
        old_files, resources = _own_files(Layout(out)), self._begin(splits["train"])
        gold_files = {Layout(out).gold(split, resources.framework).name for split in splits}
        _refuse_strangers(out, gold_files, old_files)
        reports = {split: SplitReport() for split in splits}
        examples = {s: list(self._read(splits[s], s, resources, reports[s])) for s in splits}
        self._learn(resources, examples, reports)
        for split, paths in splits.items():
            reports[split].kept = len(examples[split])
            self.on_split(split, reports[split])
            if not examples[split]:
                raise InputError(paths[0], f"no graph with a text for the {split} split")
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=out) as scratch:
            layout = Layout(Path(scratch))
            for split in splits:
                _write_texts(examples[split], layout, split, resources.framework)
            layout.resources.write_text(resources.to_json(), "utf-8")
            binarise(examples, layout, resources, self.workers)
            manifest = {
                "format_version": FORMAT_VERSION,
                "notation": resources.notation,
                "splits": {split: vars(report) for split, report in reports.items()},
                "files": sorted(path.name for path in layout.folder.iterdir()),
            }
            layout.manifest.write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
            _publish(layout, Layout(out), old_files)

    def _begin(self, paths: list[Path]) -> Resources:
        """Settle the framework, the release and the notation, from the first training graphs."""
        first = (next(self._graphs(path), None) for path in paths if path.is_file())
        framework = next((graph.framework for graph in first if graph), EDS)
        notation = self.notation or (SBN if framework == SBN else ANCHORED)
        find_notation(notation, framework)
        if self.sentencepieces and notation == ANCHORED:
            raise Error("--sentencepiece needs a flat --notation, such as penman")
        graphs = (graph for path in paths for graph in self._graphs(path))
        return Resources(
            str(Path(self.bart).resolve()) if Path(self.bart).is_dir() else self.bart,
            bart_file(self.bart, TOKENIZER).read_text("utf-8"),
            notation=notation,
            framework=framework,
            release=self.release or release_of(graphs) if framework == DRS else None,
        )

    def _graphs(self, path: Path) -> Iterator[Graph]:
        """Faults are reported when the split is read."""
        return read_graphs(path, encoding=self.encoding, on_error=lambda error: None)

    def _learn(
        self,
        resources: Resources,
        examples: dict[str, list[Example]],
        reports: dict[str, SplitReport],
    ) -> None:
        training = [split for split in examples if split in TRAINING_SPLITS]

        def keep(fits: Callable[[Example], bool], reason: str) -> None:
            for split in training:
                kept = list(filter(fits, examples[split]))
                reports[split].dropped += Counter({reason: len(examples[split]) - len(kept)})
                examples[split] = kept

        held_out = {key for path in self.exclude for key in map(_key, self._sentences(path))}
        if resources.framework != EDS:
            held_out |= {_key(x.text) for s in examples if s not in training for x in examples[s]}
        if held_out:
            keep(lambda example: _key(example.text) not in held_out, "a dev or test sentence")
        mixed = [example for split in training for example in examples[split]]
        if mixed:
            learn(resources, examples["train"], mixed, self.grammar, self.sentencepieces)
        if resources.dictionary:
            codec = resources.dictionary.codec(Subwords(resources.tokenizer))
            reason = f"more than {MAX_TRAINING_LENGTH} pieces"
            keep(lambda example: fits_training(codec, example.source, example.target), reason)

    def _sentences(self, path: Path) -> Iterator[str]:
        if path.is_file() and detect(read_lines(path, self.encoding))[0] is None:
            return read_lines(path, self.encoding)
        return read_as(_text, path, encoding=self.encoding, sentences=sentences_file(path))

    def _read(
        self, paths: list[Path], split: str, resources: Resources, report: SplitReport
    ) -> Iterator[Example]:
        def unreadable(error: InputError) -> None:
            report.dropped["unreadable"] += 1
            self.on_error(error)

        def unanalysed(count: int) -> None:
            report.dropped += Counter({"no analysis in the treebank": count})

        for path in paths:
            for example in read_as(
                partial(make_example, resources.notation, resources.framework, resources.release),
                path,
                encoding=self.encoding,
                on_error=unreadable,
                on_unanalysed=unanalysed,
                workers=self.workers,
                sentences=sentences_file(path) if resources.framework == DRS else None,
            ):
                if self.max_words and len(example.text.split()) > self.max_words:
                    report.dropped[f"more than {self.max_words} words"] += 1
                # To drop a hard item from a dev or test set would flatter the scores.
                elif example.problem and (split in TRAINING_SPLITS or not example.text.strip()):
                    report.dropped[example.problem] += 1
                    self.on_error(InputError(path, example.problem, item=example.id))
                else:
                    yield example


def _text(graph: Graph) -> str:
    return graph.text or ""


def _key(sentence: str) -> str:
    """Releases differ in a sentence's spaces, quotes and capitals."""
    return "".join(filter(str.isalnum, sentence.casefold())) or sentence


def _write_texts(examples: list[Example], layout: Layout, split: str, framework: str) -> None:
    with (
        writing(layout.text(split, TARGET)) as targets,
        writing(layout.gold(split, framework)) as golds,
        writing(layout.text(split, "txt")) as sentences,
    ):
        for example in examples:
            print(example.target, file=targets)
            print(example.gold, file=golds)
            print(example.text, file=sentences)


def _own_files(layout: Layout) -> set[str]:
    return set(layout.read_manifest()["files"]) if layout.manifest.exists() else set()


def _refuse_strangers(out: Path, names: set[str], own_files: set[str]) -> None:
    for name in sorted(names - own_files):
        if (out / name).exists():
            raise InputError(out / name, "prepare would overwrite this file; choose another --out")


def _publish(built: Layout, out: Layout, old_files: set[str]) -> None:
    new_files = _own_files(built)
    _refuse_strangers(out.folder, new_files, old_files)
    # Until the last move, the manifest says that the folder is ours, but not ready for use.
    with writing(out.manifest) as file:
        json.dump({"format_version": FORMAT_VERSION, "files": sorted(old_files | new_files)}, file)
    for name in old_files - new_files:
        (out.folder / Path(name).name).unlink(missing_ok=True)
    for name in [*new_files, built.manifest.name]:
        (built.folder / name).replace(out.folder / name)
