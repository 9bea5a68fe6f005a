"""Tokens that are fine enough for nearly every gold span to fall on their boundaries."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import regex

from fairseq_eds.errors import TooLongError

MAX_TOKENS = 1024
MAX_CHARACTERS = 100_000

_TOKEN = regex.compile(
    r"""
      (?P<address> (?:https?://|www\.) [^\s<>"“”]{0,2000} [\w/=]
        | [a-z0-9] [\w.+\-]{0,63}+ @ [\w\-]{1,63}+ (?:\.[\w\-]{1,63}){1,8} )
    | n['’ʼ]t\b
    | (?<=[\p{L}\p{M}\p{N}.]) ['’ʼ] (?:s|re|ve|ll|d|m)\b
    | (?: (?!n['’ʼ]t\b) [\p{L}--ʼ] [\p{M}\u00ad\u200c\u200d\u2060]* )+
    | \d+ (?:[.,:]\d+)*
    | (?![\s\p{Cc}\p{Cf}]) \X
    """,
    regex.IGNORECASE | regex.VERBOSE | regex.VERSION1,
)
_STRAIGHT_QUOTES = str.maketrans("‘’‚ʼ“”„", "''''\"\"\"")
_INVISIBLE = regex.compile(r"[\s\p{Cf}]")


class Token(NamedTuple):
    """*form* is the token's normalised text; *spaced* says that it is not glued to the last."""

    start: int
    end: int
    form: str
    spaced: bool
    is_address: bool = False


def tokenize(text: str) -> list[Token]:
    """Cut *text* into runs of letters, numbers, clitics, addresses and single other characters.

    >>> [token.form for token in tokenize("Kim’s stock-index fund didn't pay $3.50.")]
    ['Kim', "'s", 'stock', '-', 'index', 'fund', 'did', "n't", 'pay', '$', '3.50', '.']
    """
    if len(text) > MAX_CHARACTERS:
        raise TooLongError(f"the sentence has more than {MAX_CHARACTERS} characters")
    tokens: list[Token] = []
    for match in islice(_TOKEN.finditer(text), MAX_TOKENS + 1):
        start, end = match.span()
        spaced = not tokens or _has_space(text[tokens[-1].end : start])
        tokens.append(Token(start, end, normalize(match[0]), spaced, bool(match.lastindex)))
    if len(tokens) > MAX_TOKENS:
        raise TooLongError(f"the sentence has more than {MAX_TOKENS} tokens")
    return tokens


def _has_space(gap: str) -> bool:
    return gap == " " or any(map(str.isspace, gap))


def normalize(word: str) -> str:
    """Give one spelling to what differs only in quotes, composition or invisible characters."""
    return word if word.isascii() else _normalize_unicode(word)


def spelling(tokens: Sequence[Token], space: str = " ") -> str:
    """Return the normalised text of a run of tokens."""
    return "".join(space * (i > 0 and token.spaced) + token.form for i, token in enumerate(tokens))


@lru_cache(4096)
def _normalize_unicode(word: str) -> str:
    composed = unicodedata.normalize("NFKC", word.encode(errors="replace").decode())
    return _INVISIBLE.sub("", composed).translate(_STRAIGHT_QUOTES) or "?"
