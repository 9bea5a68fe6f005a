"""Learn how words and two-word names are capitalised, to restore text that is all in one case."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from fairseq_eds.text.tokens import Token, tokenize

_MIN_WORD_COUNT = 2


def is_caseless(tokens: Sequence[Token]) -> bool:
    letters = "".join(token.form for token in tokens)
    return letters.islower() or letters.isupper()


def learn_cases(sentences: Iterable[str]) -> dict[str, str]:
    """Map lower-case words, and pairs that are mostly capitalised, to their usual spelling."""
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tokens in map(tokenize, sentences):
        # The first word has a capital whatever it is.
        forms = [] if is_caseless(tokens) else [token.form for token in tokens[1:]]
        for spelling in (*forms, *map(" ".join, pairwise(forms))):
            seen[spelling.lower()][spelling] += 1
    cases = {}
    for key, counts in seen.items():
        usual = max(counts, key=counts.__getitem__)
        if " " in key:
            if all(word[0].isupper() for word in usual.split(" ")):
                cases[key] = usual
        elif key.islower() and counts.total() >= _MIN_WORD_COUNT:
            cases[key] = usual
    return cases


def known_spellings(tokens: Sequence[Token], cases: Mapping[str, str]) -> list[str | None]:
    """Return each token's usual spelling in this context, where *cases* has one.

    >>> cases = learn_cases(["At the World Bank, the world met the world."])
    >>> known_spellings(tokenize("so the world bank runs the world"), cases)
    [None, 'the', 'World', 'Bank', None, 'the', 'world']
    """
    forms = [token.form.lower() for token in tokens]
    spellings = [None, *map(cases.get, forms[1:])]
    for position, pair in enumerate(pairwise(forms)):
        if name := cases.get(" ".join(pair)):
            spellings[position : position + 2] = name.split(" ")
    return spellings
