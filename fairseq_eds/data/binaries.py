"""Run fairseq-preprocess on the sentences and targets of each split."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from fairseq_eds.data.examples import Example
from fairseq_eds.data.layout import SOURCE, TARGET, Layout
from fairseq_eds.errors import Error
from fairseq_eds.files import writing
from fairseq_eds.resources import Resources
from fairseq_eds.text.subwords import SPECIALS, Subwords

_PIECES = "pieces"


def binarise(
    examples: dict[str, list[Example]], layout: Layout, resources: Resources, workers: int
) -> None:
    """A source is BART's pieces of the raw text, which give it back exactly.

    A target is pieces of the dictionary, if that has subwords, and else its own symbols.
    """
    subwords, dictionary = Subwords(resources.tokenizer), resources.dictionary
    codec = dictionary.codec(subwords) if dictionary and not dictionary.words else None
    scratch, pieces = Layout(layout.folder / _PIECES), subwords.pieces()
    scratch.folder.mkdir()
    symbols: set[str] = set()
    for split, members in examples.items():
        sources = ([pieces[i] for i in subwords.encode(example.text)] for example in members)
        _write(scratch.text(split, SOURCE), sources)
        lines = (example.target for example in members)
        targets = [
            [codec.pieces[i] for i in codec.target(x)] if codec else x.split() for x in lines
        ]
        _write(scratch.text(split, TARGET), targets)
        symbols.update(*targets)
    # fairseq's dictionaries begin with these, and would refuse them a second time.
    symbols -= set(pieces[:SPECIALS])
    entries = {
        SOURCE: pieces[SPECIALS:],
        TARGET: codec.pieces[SPECIALS:] if codec else sorted(symbols),
    }
    for side in entries:
        _write(scratch.dictionary(side), ([entry, "1"] for entry in entries[side]))
    _preprocess(list(examples), scratch, layout, workers)
    shutil.rmtree(scratch.folder)


def _preprocess(splits: list[str], scratch: Layout, layout: Layout, workers: int) -> None:
    # fairseq-preprocess names further splits by number, and takes a comma for a separator.
    others = [split for split in splits if split != "train"]
    command = [sys.executable, "-m", "fairseq_cli.preprocess", "--destdir", "bin"]
    command += ["--source-lang", SOURCE, "--target-lang", TARGET, "--workers", str(workers)]
    command += ["--srcdict", scratch.dictionary(SOURCE).name, "--trainpref", "train"]
    command += ["--tgtdict", scratch.dictionary(TARGET).name, "--validpref", ",".join(others)]
    result = subprocess.run(command, cwd=scratch.folder, capture_output=True, text=True)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise Error(f"fairseq-preprocess failed with status {result.returncode}: {cause}")
    names = {f"valid{number or ''}": split for number, split in enumerate(others)}
    for path in list((scratch.folder / "bin").iterdir()):
        name, _, rest = path.name.partition(".")
        path.replace(layout.folder / f"{names.get(name, name)}.{rest}")


def _write(path: Path, rows: Iterable[list[str]]) -> None:
    with writing(path) as file:
        file.writelines(" ".join(row) + "\n" for row in rows)
