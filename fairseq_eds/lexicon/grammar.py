"""The English Resource Grammar's own lists of predicates and irregular forms."""

from dataclasses import dataclass, field
from pathlib import Path

from fairseq_eds.files import read_lines

PREDICATES = "etc/surface.smi"
IRREGULARS = "irregs.tab"


@dataclass
class Grammar:
    predicates: set[str] = field(default_factory=set)
    irregulars: set[tuple[str, str]] = field(default_factory=set)


def find_grammar(treebank: Path) -> Path | None:
    """Return the grammar's root, if *treebank* is that folder or its ``tsdb/gold``."""
    folders = [treebank.resolve(), *treebank.resolve().parents[:2]]
    return next((folder for folder in folders if (folder / PREDICATES).is_file()), None)


def read_grammar(root: Path) -> Grammar:
    entries = (line.split() for line in read_lines(root / PREDICATES))
    grammar = Grammar({words[0].lower() for words in entries if words and words[0][0] == "_"})
    if (root / IRREGULARS).is_file():
        rows = (line.lower().split() for line in read_lines(root / IRREGULARS))
        # Each row is a form, a rule and a stem.
        grammar.irregulars = {(r[0], r[2]) for r in rows if len(r) == 3 and r[0][0] != ";"}
    return grammar
