"""Write each split's texts, targets and gold graphs, and binarise them with fairseq-preprocess."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from fairseq_eds.data.binaries import binarise
from fairseq_eds.data.examples import Example, make_example
from fairseq_eds.data.layout import FORMAT_VERSION, TARGET, Layout
from fairseq_eds.data.splits import Splits
from fairseq_eds.errors import ErrorHandler, InputError
from fairseq_eds.files import writing
from fairseq_eds.formats.streams import read_as
from fairseq_eds.lexicon.grammar import Grammar
from fairseq_eds.lexicon.learning import LexiconLearner
from fairseq_eds.notations import ANCHORED
from fairseq_eds.notations.anchored import read_steps
from fairseq_eds.pretrained import TOKENIZER, bart_file
from fairseq_eds.resources import Resources
from fairseq_eds.sequences.dictionary import (
    MAX_TRAINING_LENGTH,
    Codec,
    fits_training,
    learn_dictionary,
)
from fairseq_eds.text.casing import learn_cases
from fairseq_eds.text.subwords import Subwords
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
    notation: str = ANCHORED
    sentencepieces: int | None = None

    def run(self, splits: Splits, out: Path) -> None:
        """Build everything aside, so that a failure leaves *out* as it was."""
        old_files = _own_files(Layout(out))
        subwords = Subwords(bart_file(self.bart, TOKENIZER).read_text("utf-8"))
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=out) as scratch:
            layout = Layout(Path(scratch))
            for split in splits:
                _refuse_strangers(out, {layout.gold(split).name}, old_files)
            reports = {split: SplitReport() for split in splits}
            resources = self._write_texts(splits, layout, subwords, reports)
            layout.resources.write_text(resources.to_json(), "utf-8")
            binarise(list(splits), layout, subwords, resources.dictionary, self.workers)
            manifest = {
                "format_version": FORMAT_VERSION,
                "notation": self.notation,
                "splits": {split: vars(report) for split, report in reports.items()},
                "files": sorted(path.name for path in layout.folder.iterdir()),
            }
            layout.manifest.write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
            _publish(layout, Layout(out), old_files)

    def _write_texts(
        self, splits: Splits, layout: Layout, subwords: Subwords, reports: dict[str, SplitReport]
    ) -> Resources:
        for split, paths in splits.items():
            examples = list(self._examples(paths, split == "train", reports[split]))
            if split == "train" and examples:
                resources = self._learn(examples, subwords)
                if resources.dictionary:
                    codec, count = Codec(resources.dictionary, subwords), len(examples)
                    examples = [x for x in examples if fits_training(codec, x.text, x.target)]
                    reason = f"more than {MAX_TRAINING_LENGTH} pieces"
                    reports[split].dropped += Counter({reason: count - len(examples)})
            reports[split].kept = len(examples)
            self.on_split(split, reports[split])
            if not examples:
                raise InputError(paths[0], f"no graph with a text for the {split} split")
            with (
                writing(layout.text(split, TARGET)) as targets,
                writing(layout.gold(split)) as golds,
                writing(layout.text(split, "txt")) as sentences,
            ):
                for example in examples:
                    print(example.target, file=targets)
                    print(example.gold, file=golds)
                    print(example.text, file=sentences)
        return resources

    def _learn(self, examples: list[Example], subwords: Subwords) -> Resources:
        learner = LexiconLearner()
        for example in examples:
            for observation in example.words:
                learner.observe(*observation)
        texts, lines = [x.text for x in examples], [x.target for x in examples]
        flat = self.notation != ANCHORED
        return Resources(
            str(Path(self.bart).resolve()) if Path(self.bart).is_dir() else self.bart,
            subwords.definition,
            learn_vocabulary([] if flat else map(read_steps, lines)),
            learner.lexicon(self.grammar),
            {} if flat else learn_cases(texts),
            self.notation,
            learn_dictionary(texts, lines, subwords, self.sentencepieces) if flat else None,
        )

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
                partial(make_example, self.notation),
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
                    yield example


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
