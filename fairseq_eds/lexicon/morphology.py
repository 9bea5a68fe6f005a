"""English suffix rules."""

import re
from functools import lru_cache

# Endings of a word, and of its stem, by part of speech.
_PLURAL = [("s", ""), ("ies", "y"), ("es", ""), ("men", "man"), ("'s", "")]
_SUFFIXES = {
    "n": [*_PLURAL, ("ves", "f"), ("ves", "fe")],
    "v": [*_PLURAL, ("ed", "e"), ("ed", ""), ("ied", "y"), ("ing", "e"), ("ing", "")],
    "a": [
        *[(suffix, stem) for suffix in ("er", "est") for stem in ("e", "")],
        *[("ier", "y"), ("iest", "y"), ("ly", ""), ("ily", "y"), ("ly", "le"), ("ally", "")],
        *[("lly", "ll"), ("ly", "e"), ("ed", "e"), ("ed", "")],
    ],
}
_DOUBLED = re.compile(r"(.*([bdfgklmnprstvz]))\2(?:ed|ing|er|est)")
_PREFIXED = re.compile(r"(counter|under|over|mini|mis|pre|non|out|re|un|co)-?(.{3,40})")
_SILENT_E = re.compile(r"(?:[^aeiou](?:at|in|ur|ut|id|ud)|[cvuz]|[^n]g|[^s]s|[bdgkpt]l)$")


@lru_cache(16_384)
def stems(word: str, family: str) -> tuple[str, ...]:
    """Return what *word* may be a form of, likelier stems first.

    >>> stems("stopped", "v")
    ('stopped', 'stoppe', 'stopp', 'stop')
    """
    found = [word]
    for suffix, ending in _SUFFIXES.get(family, ()):
        if word.endswith(suffix) and len(word) > len(suffix) + 1:
            found.append(word.removesuffix(suffix) + ending)
    if family in ("v", "a") and (match := _DOUBLED.fullmatch(word)):
        found.append(match[1])
    return tuple(found)


def split_prefix(word: str) -> tuple[str, str]:
    match = _PREFIXED.fullmatch(word)
    return (match[1], match[2]) if match else ("", word)


def guess_stem(word: str, family: str) -> str:
    """Return the likeliest stem of a word that no list holds.

    >>> [guess_stem(word, "v") for word in ("glorps", "glorpified", "glorpizing", "glopped")]
    ['glorp', 'glorpify', 'glorpize', 'glop']
    """
    if family == "v" and (match := re.fullmatch("(.{2,}?)(ied|ed|ing)", word)):
        if match[2] == "ied":
            return match[1] + "y"
        if re.search(r"([bdgmnprt])\1$", match[1]):
            return match[1][:-1]
        return match[1] + "e" * bool(_SILENT_E.search(match[1]))
    if family in ("n", "v") and len(word) > 3:
        stem = re.sub("(?<=[^aeiou])ies$", "y", word)
        return re.sub("(?:(?<=ss|sh|ch|.x)es|(?<![sui])s)$", "", stem)
    return word
