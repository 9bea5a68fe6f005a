"""Tell a file's format from its first lines."""

import re
from collections.abc import Iterator
from itertools import chain

CLAUSE = r'[a-z]\w*[ \t]+(?:[A-Z][\w-]+[ \t]+["a-z]|\S+[ \t]+"[nvar]\.\d\d")'
_SBN = r'[^\s"({\[]+\.[nvarx]\.\d+\s|[A-Z]+ [<>]\d'
_OPENINGS = {
    "fairseq": r"[STHDW]-\d+\t|\d{4}-\d\d-\d\d [\d:]+ \| ",
    # A sentence before the tab may begin with anything.
    "sbn": rf"p\d\d/d\d{{4}}\n|(?:[^\t\n]*\t)?(?:{_SBN})|[^\t\n]*\t%%%",
    "clauses": rf"%|{CLAUSE}",
    "eds-json": r'\[\s*[{\]]|\{\s*".*"nodes"\s*:\s*\{|\{\n\s*"(?:top|nodes)"',
    "mrp": r'\{\s*"',
    "simplemrs": r"\[",
    "eds": r"\{|#[^\s{]+\s*\{",
    "penman": r"\(",
}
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
        if line.strip() and not _COMMENT.match(line.lstrip()):
            opening += line.strip()[:_LOOKAHEAD] + "\n"
            if opening not in ("[\n", "{\n"):
                break
    names = (name for name, pattern in _OPENINGS.items() if re.match(pattern, opening))
    return next(names, None) if opening else "penman", chain(seen, lines)
