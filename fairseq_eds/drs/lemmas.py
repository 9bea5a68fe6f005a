"""The WordNet lemmas that some words may stand for."""

import re
from collections.abc import Sequence
from functools import lru_cache

from fairseq_eds.drs import wordnet
from fairseq_eds.lexicon.morphology import guess_stem, stems

_CONTRACTED = {"'s": ["be", "have"], "'m": ["be"], "'re": ["be"], "'ve": ["have"], "'d": ["have"]}


def lemmas(words: str, pos: str, following: Sequence[str] = ()) -> dict[str, str]:
    """Map each lemma to how it was found. A verb may take one of the *following* words.

    >>> lemmas("glasses", "n")
    {'glasses': 'same', 'glass': 'stem'}
    >>> lemmas("gave", "v", ["it", "up"]), lemmas("glorping", "v")
    ({'give': 'stem', 'give_up': 'particle'}, {'glorp': 'guess'})
    """
    found = dict(known_lemmas(words, pos))
    for lemma in list(found) if pos == "v" else ():
        for distance, word in enumerate(following):
            if wordnet.senses(phrasal := f"{lemma}_{word}", pos):
                found.setdefault(phrasal, "particle" if distance else "next")
    if " " in words or "-" in words:
        if not found:
            found[guess_stem(words, pos).replace(" ", "_")] = "guessed phrase"
        parts = re.split("[ -]", words)
        for part in filter(None, (parts[-1], parts[0])):
            found = dict.fromkeys(known_lemmas(part, pos), "part") | found
    return found or {guess_stem(words, pos): "guess"}


@lru_cache(65_536)
def known_lemmas(words: str, pos: str) -> dict[str, str]:
    first, space, rest = words.partition(" ")
    forms = [*_stems(words, pos), *(stem + space + rest for stem in _stems(first, pos))]
    found: dict[str, str] = {}
    for form in forms:
        for joiner in ("_", "-", ""):
            for lemma in (form.replace(" ", joiner), re.sub("[ -]", joiner, form)):
                if lemma and wordnet.senses(lemma, pos):
                    found.setdefault(lemma, "same" if form == words else "stem")
    return found


def _stems(word: str, pos: str) -> list[str]:
    irregular = wordnet.irregular_stems(word.replace(" ", "_"), pos)
    contracted = _CONTRACTED.get(word, []) if pos == "v" else []
    return [word, *irregular, *contracted, *stems(word, pos)[1:]]
