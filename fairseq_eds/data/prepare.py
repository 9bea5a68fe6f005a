"""Write each split's texts, targets and gold graphs, and binarise them with fairseq-preprocess."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fairseq_eds.data.examples import Example, make_example
from fairseq_eds.data.layout import FORMAT_VERSION, SOURCE, TARGET, Layout
from fairseq_eds.data.splits import Splits
from fairseq_eds.errors import Error, ErrorHandler, InputError
from fairseq_eds.files import read_lines, writing
from fairseq_eds.formats.streams import read_as
from fairseq_eds.lexicon.grammar import Grammar
from fairseq_eds.lexicon.learning import LexiconLearner
from fairseq_eds.notations.anchored import read_steps
from fairseq_eds.pretrained import TOKENIZER, bart_file
from fairseq_eds.resources import Resources
from fairseq_eds.text.casing import learn_cases
from fairseq_eds.text.subwords import SPECIALS, Subwords
from fairseq_eds.vocabulary import learn_vocabulary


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
    """*on_error* hears of each bad item, and *on_split* of each finished split."""

    bart: str
    grammar: Grammar
    encoding: str
    workers: int
    on_error: ErrorHandler
    on_split: Callable[[str, SplitReport], None]
    max_words: int | None = None

    def run(self, splits: Splits, out: Path) -> None:
        """Build everything aside, so that a failure leaves *out* as it was."""
        old_files = _own_files(Layout(out))
        subwords = Subwords(bart_file(self.bart, TOKENIZER).read_text("utf-8"))
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=out) as scratch:
            layout = Layout(Path(scratch))
            for split in splits:
                _refuse_strangers(out, {layout.gold(split).name}, old_files)
            reports = self._write_texts(splits, layout, subwords)
            _binarise(list(splits), layout, subwords, self.workers)
            manifest = {
                "format_version": FORMAT_VERSION,
                "notation": "anchored",
                "splits": {split: vars(report) for split, report in reports.items()},
                "files": sorted(path.name for path in layout.folder.iterdir()),
            }
            layout.manifest.write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
            _publish(layout, Layout(out), old_files)

    def _write_texts(
        self, splits: Splits, layout: Layout, subwords: Subwords
    ) -> dict[str, SplitReport]:
        learner, pieces = LexiconLearner(), subwords.pieces()
        reports = {split: SplitReport() for split in splits}
        for split, paths in splits.items():
            with (
                writing(layout.text(split, SOURCE)) as sources,
                writing(layout.text(split, TARGET)) as targets,
                writing(layout.gold(split)) as golds,
                writing(layout.text(split, "txt")) as sentences,
            ):
                for example in self._examples(paths, split == "train", reports[split]):
                    print(*(pieces[i] for i in subwords.encode(example.text)), file=sources)
                    print(example.target, file=targets)
                    print(example.gold, file=golds)
                    print(example.text, file=sentences)
                    for observation in example.words if split == "train" else ():
                        learner.observe(*observation)
            self.on_split(split, reports[split])
            if not reports[split].kept:
                raise InputError(paths[0], f"no graph with a text for the {split} split")
        vocabulary = learn_vocabulary(map(read_steps, read_lines(layout.text("train", TARGET))))
        bart = str(Path(self.bart).resolve()) if Path(self.bart).is_dir() else self.bart
        cases = learn_cases(read_lines(layout.text("train", "txt")))
        lexicon = learner.lexicon(self.grammar)
        resources = Resources(bart, subwords.definition, vocabulary, lexicon, cases)
        layout.resources.write_text(resources.to_json(), "utf-8")
        return reports

    def _examples(
        self, paths: list[Path], training: bool, report: SplitReport
    ) -> Iterator[Example]:
        def unreadable(error: InputError) -> None:
            report.dropped["unreadable"] += 1
            self.on_error(error)

        def unanalysed(count: int) -> None:
            report.dropped += Counter({"no analysis in the treebank": count})

        for path in paths:
            for example in read_as(
                make_example,
                path,
                encoding=self.encoding,
                on_error=unreadable,
                on_unanalysed=unanalysed,
                workers=self.workers,
            ):
                if self.max_words and len(example.text.split()) > self.max_words:
                    report.dropped[f"more than {self.max_words} words"] += 1
                # To drop a hard item from a dev or test set would flatter the scores.
                elif example.problem and (training or not example.text.strip()):
                    report.dropped[example.problem] += 1
                    self.on_error(InputError(path, example.problem, item=example.id))
                else:
                    report.kept += 1
                    yield example


def _binarise(splits: list[str], layout: Layout, subwords: Subwords, workers: int) -> None:
    # The source dictionary keeps BART's ids. The target one holds the symbols of every split.
    symbols = {
        s for x in splits for line in read_lines(layout.text(x, TARGET)) for s in line.split()
    }
    for side, entries in ((SOURCE, subwords.pieces()[SPECIALS:]), (TARGET, sorted(symbols))):
        layout.dictionary(side).write_text("".join(f"{entry} 1\n" for entry in entries), "utf-8")
    # fairseq-preprocess names further splits by number, and takes a comma for a separator.
    others = [split for split in splits if split != "train"]
    command = [sys.executable, "-m", "fairseq_cli.preprocess", "--destdir", "bin"]
    command += ["--source-lang", SOURCE, "--target-lang", TARGET, "--workers", str(workers)]
    command += ["--srcdict", layout.dictionary(SOURCE).name, "--trainpref", "train"]
    command += ["--tgtdict", layout.dictionary(TARGET).name, "--validpref", ",".join(others)]
    result = subprocess.run(command, cwd=layout.folder, capture_output=True, text=True)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise Error(f"fairseq-preprocess failed with status {result.returncode}: {cause}")
    names = {f"valid{number or ''}": split for number, split in enumerate(others)}
    for path in list((layout.folder / "bin").iterdir()):
        name, _, rest = path.name.partition(".")
        path.replace(layout.folder / f"{names.get(name, name)}.{rest}")
    (layout.folder / "bin").rmdir()
    for split in splits:
        layout.text(split, SOURCE).unlink()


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
