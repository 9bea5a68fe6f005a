"""Tell a file's format from its first lines."""

import re
from collections.abc import Iterator
from itertools import chain

CLAUSE = r"[a-z]{1,3}\d+[ \t]+\S"
_SYNSET = r"\.[nvarx]\.\d+\s"
_OPENINGS = [
    ("fairseq", r"[STHDW]-\d+\t|\d{4}-\d\d-\d\d [\d:]+ \| "),
    # A sentence before the tab may begin with anything.
    ("sbn", rf'p\d\d/d\d{{4}}\n|[^\t\n]*\t(?:[^\s"(]+{_SYNSET}|[A-Z]+ <\d|%%%)'),
    ("clauses", rf"%|{CLAUSE}"),
    ("eds-json", r'\[\s*[{\]]|\{\s*".*"nodes"\s*:\s*\{|\{\n\s*"(?:top|nodes)"'),
    ("mrp", r'\{\s*"'),
    ("simplemrs", r"\["),
    ("eds", r"\{|#[^\s{]+\s*\{"),
    ("penman", r"\("),
    ("sbn", rf".*\S{_SYNSET}"),
]
EMPTY_SBN = "%%%"
_COMMENT = re.compile(r"#(?![^\s{]+\s*\{)")
_LOOKAHEAD = 100_000


def detect(lines: Iterator[str]) -> tuple[str | None, Iterator[str]]:
    """Return the format's name, or None if it is unknown, and all the lines.

    >>> detect(iter(["", "# ::snt Rain.", "(e2 / _rain_v_1)"]))[0]
    'penman'
    """
    seen = []
    opening = ""
    for line in lines:
        seen.append(line)
        # An empty line of SBN is a comment in clauses too.
        if line.strip() and not line.startswith(EMPTY_SBN) and not _COMMENT.match(line.lstrip()):
            opening += line.strip()[:_LOOKAHEAD] + "\n"
            if opening not in ("[\n", "{\n"):
                break
    names = (name for name, pattern in _OPENINGS if re.match(pattern, opening))
    otherwise = "sbn" if any(line.startswith(EMPTY_SBN) for line in seen) else "penman"
    return next(names, None) if opening else otherwise, chain(seen, lines)
