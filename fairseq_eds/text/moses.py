"""Moses tokens, in which Chong (2022) measures spans."""

from bisect import bisect_left, bisect_right
from functools import cache, lru_cache
from typing import Any

lazy from sacremoses import MosesTokenizer

from fairseq_eds.errors import Error
from fairseq_eds.graph import Graph, Span
from fairseq_eds.text.tokens import Token, normalize


@lru_cache(2048)
def moses_tokens(text: str) -> tuple[Token, ...]:
    """Cut *text* as Moses does, without its escapes.

    >>> [(token.start, token.form) for token in moses_tokens("It isn't.")]
    [(0, 'It'), (3, 'isn'), (6, "'t"), (8, '.')]
    """
    tokens: list[Token] = []
    end = 0
    for form in _tokenizer().tokenize(text, escape=False):
        # Moses deletes control characters, and a token that had one is not found.
        if (start := text.find(form, end)) >= 0:
            spaced, end = not tokens or start > end, start + len(form)
            tokens.append(Token(start, end, normalize(form), spaced))
    return tuple(tokens)


def moses_line(text: str) -> str:
    return " ".join(token.form for token in moses_tokens(text))


def token_places(gold: Graph, system: Graph) -> list[list[tuple]]:
    """Return the first and last token of each node, for both graphs."""
    text = gold.text or system.text
    if not text and (gold.nodes or system.nodes):
        raise Error("token spans need the sentences: give one side as a profile, MRP or EDS-JSON")
    tokens = moses_tokens(text or "")
    starts, ends = [token.start for token in tokens], [token.end for token in tokens]

    def place(span: Span | None) -> tuple:
        return (bisect_right(ends, span[0]), bisect_left(starts, span[1]) - 1) if span else (-1, -1)

    return [[place(node.span) for node in graph.nodes] for graph in (gold, system)]


@cache
def _tokenizer() -> Any:
    return MosesTokenizer("en")
