"""Percent-escapes for characters that a notation keeps for itself."""

import re
lazy from urllib.parse import unquote

_CODES = re.compile(r"(?:%[0-9a-fA-F]{2})+")
LINE_BREAKS = r"\x00-\x1f\x85\u2028\u2029"


class Escapes:
    """Escape only what matches *unsafe*, so that ordinary text is written as it is.

    >>> escapes = Escapes("[:<]")
    >>> escapes.apply("a:b 5% %3A")
    'a%3Ab 5% %253A'
    >>> escapes.undo(_)
    'a:b 5% %3A'
    """

    def __init__(self, unsafe: str) -> None:
        self._unsafe = re.compile(f"{unsafe}|%(?=[0-9a-fA-F]{{2}})")

    def apply(self, text: str) -> str:
        return self._unsafe.sub(_codes, text)

    def undo(self, text: str) -> str:
        if "%" not in text:
            return text
        plain = _CODES.sub(lambda match: unquote(match[0]), text)
        # Other tools do not escape: what we would not have written is meant literally.
        return plain if self.apply(plain).lower() == text.lower() else text


def _codes(match: re.Match[str]) -> str:
    return "%" + match[0].encode().hex("%").upper()


LINE = Escapes(f"[{LINE_BREAKS}]")


def quote(text: str) -> str:
    return '"' + LINE.apply(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquote_string(string: str) -> str:
    return LINE.undo(re.sub(r'\\(["\\])', r"\1", string[1:-1]))
