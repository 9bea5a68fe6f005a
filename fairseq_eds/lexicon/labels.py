"""A label is a predicate less what the text can give back: an open-class lemma, or a constant.

>>> split_predicate("_look_v_up"), split_predicate("_in_p_temp")
(('_*_v_up', 'look'), ('_in_p_temp', 'in'))
>>> label_of(Node("named", constant="Kim"))
'named(*)'
"""

import re
from functools import lru_cache

from fairseq_eds.graph import Node

LEMMA = "_*"
CONSTANT = "(*)"
FAMILIES = ("abstract", "constant", "unknown", "n", "v", "a", "p", "q", "c", "x")

_UNKNOWN = re.compile(r"_(.+)(/[^/_]+_u_unknown)")
_SURFACE = re.compile(r"_(.+?)(_([a-z])(?:_[^_]*)?)")
_PREFIX = re.compile(r"_[a-z]+-_a_")


@lru_cache(65_536)
def split_predicate(predicate: str) -> tuple[str, str | None]:
    """Return the label and the lemma. An abstract predicate has no lemma."""
    if match := _UNKNOWN.fullmatch(predicate):
        return LEMMA + match[2], match[1]
    if match := _SURFACE.fullmatch(predicate):
        # A prefix, as in _un-_a_neg, is anchored at its whole word.
        is_open = match[3] in "nvau" and not _PREFIX.match(predicate)
        return LEMMA + match[2] if is_open else predicate, match[1]
    return predicate, None


def without_lemma(predicate: str) -> str:
    """Drop the lemma of a closed class too, as Chong (2022) does.

    >>> without_lemma("_in_p_temp"), without_lemma("udef_q")
    ('_*_p_temp', 'udef_q')
    """
    _, lemma = split_predicate(predicate)
    return predicate if lemma is None else LEMMA + predicate[1 + len(lemma) :]


def label_of(node: Node) -> str:
    return split_predicate(node.label)[0] + CONSTANT * (node.constant is not None)


@lru_cache(4096)
def family_of(label: str) -> str:
    """Return the class of labels with which a rare one shares what it learns."""
    if label.endswith(CONSTANT):
        return "constant"
    if label.endswith("_u_unknown"):
        return "unknown"
    if match := _SURFACE.fullmatch(label):
        return match[3] if match[3] in FAMILIES else "x"
    return "q" if label.endswith("_q") else "abstract"


def label_rank(label: str) -> tuple[int, str]:
    """Order the labels of one span: what the words say, what follows from it, its quantifier."""
    family = family_of(label)
    return {"abstract": 1, "q": 2}.get(family, 0), label
