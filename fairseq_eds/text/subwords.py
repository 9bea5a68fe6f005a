"""BART's subwords."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from tokenizers import Tokenizer

from fairseq_eds.text.casing import is_caseless, known_spellings
from fairseq_eds.text.tokens import Token

BOS, PAD, EOS, UNK = 0, 1, 2, 3
SPECIALS = 4

# The encoder sees the two ends of a monstrous token, such as a line of base64.
_MAX_WORD_CHARACTERS = 64
_MAX_WORD_PIECES = 12


class Subwords:
    """Cut text into the pieces of a ``tokenizer.json``. No text ever becomes a special token."""

    def __init__(self, definition: str) -> None:
        self.definition = definition
        tokenizer: Any = Tokenizer.from_str(definition)
        if hasattr(tokenizer, "compile"):
            tokenizer = tokenizer.compile()
            self._encode = partial(tokenizer.encode, encode_special_tokens=True)
        else:  # transformers holds tokenizers below 1.0.
            tokenizer.encode_special_tokens, self._encode = True, tokenizer.encode
        self._decode = tokenizer.decode
        self._word = lru_cache(100_000)(self._encode_word)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Subwords, (self.definition,)

    def pieces(self) -> list[str]:
        """Return all pieces in the order of their ids."""
        ids = json.loads(self.definition)["model"]["vocab"]
        return sorted(ids, key=ids.__getitem__)

    def encode(self, text: str) -> list[int]:
        """Return ids from which ``decode`` gives back exactly *text*."""
        return list(self._encode(text, add_special_tokens=False).ids)

    def decode(self, ids: Sequence[int]) -> str:
        return self._decode([piece for piece in ids if piece >= SPECIALS])

    def encode_tokens(
        self, tokens: Sequence[Token], cases: Mapping[str, str]
    ) -> tuple[list[tuple[int, ...]], bool]:
        """Return each token's pieces, and whether their case is a guess.

        A sentence that is all in one case says nothing about names. BART reads it better with
        each word as *cases* has it, or else in the case that is most frequent for BART.
        """
        if not is_caseless(tokens):
            return [self._word(token.form, token.spaced) for token in tokens], False
        words = []
        known = known_spellings(tokens, cases)
        for position, (token, usual) in enumerate(zip(tokens, known, strict=True)):
            form = token.form.lower()
            guesses = [form] if position else []
            guesses += [form.capitalize(), form.upper()] if token.spaced else []
            spellings = [usual] if usual else guesses
            words.append(min((self._word(s, token.spaced) for s in spellings), key=_rarity))
        return words, True

    def _encode_word(self, form: str, spaced: bool) -> tuple[int, ...]:
        if len(form) > _MAX_WORD_CHARACTERS:
            form = form[: _MAX_WORD_CHARACTERS // 2] + form[-_MAX_WORD_CHARACTERS // 2 :]
        pieces = self.encode(" " * spaced + form)
        del pieces[_MAX_WORD_PIECES - 1 : -1]
        return tuple(pieces)


def _rarity(pieces: tuple[int, ...]) -> float:
    """BART numbers its pieces by frequency, so Zipf's law turns an id into a log-probability."""
    return sum(math.log(10 * piece) for piece in pieces)
