"""The constants that some words may stand for: names, numbers, dates, times and units."""

import re
from collections.abc import Iterator
from decimal import Decimal

from fairseq_eds.drs.lemmas import known_lemmas

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: n for n, word in enumerate(_SMALL.split())} | {"once": 1, "twice": 2}
_NUMBERS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_NUMBERS |= {"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9}
_NUMBERS["twelfth"] = 12
_FACTORS = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_HOURS = {"noon": 12, "midday": 12, "midnight": 0}
_PART = re.compile(r"[0-9]{1,15}(?:,[0-9]{3}){0,5}(?:\.[0-9]{1,15})?|[a-z]+")


def constants(words: str, operator: str) -> dict[str, str]:
    """Map each constant, without its quotes, to how it was found. *words* are in lower case.

    >>> constants("mike tyson", "Name"), list(constants("twenty-first", "Order"))[-1]
    ({'mike~tyson': 'name'}, '21')
    >>> list(constants("half past six", "ClockTime"))[1:], list(constants("1960s", "Decade"))[-1]
    (['06:30', '18:30'], '196X')
    """
    ways: dict[str, str] = {}
    for value, way in _readings(words, operator):
        ways.setdefault(value, way)
    return ways


def _readings(words: str, operator: str) -> Iterator[tuple[str, str]]:
    value = None if operator in ("Name", "ClockTime") else number(words)
    name = words.replace(" ", "~").replace('"', "'")
    yield name, "digits" if name == value else "name"
    yield name.rstrip(".") or name, "name without a stop"
    if operator == "ClockTime":
        yield from _times(words)
    elif operator != "Name":
        yield from ((lemma, "noun") for lemma in known_lemmas(words, "n") if "_" not in lemma)
        if words[:3] in _MONTHS:
            yield f"{_MONTHS.index(words[:3]) + 1:02}", "month"
    if value is not None:
        yield value, "number"
        yield value.zfill(2), "two digits"
        if words.startswith(("-", "minus")):
            yield f"-{value}", "negative"
        if words.endswith(("0s", "0's")):
            yield f"{value[:-1]:X>3}X", "decade"


def number(words: str) -> str | None:
    """Return the digits for a cardinal or an ordinal.

    >>> [number(words) for words in ("two hundred and five", "1.5 million", "1,200", "3rd", "dog")]
    ['205', '1500000', '1200', '3', None]
    """
    total, current, seen = Decimal(0), Decimal(0), False
    for part in _PART.findall(words)[:12]:
        word = part if part in _NUMBERS else re.sub("th$", "", re.sub("ieth$", "y", part))
        if part[0].isdigit() or word in _NUMBERS:
            current += Decimal(part.replace(",", "") if part[0].isdigit() else _NUMBERS[word])
        elif word in _FACTORS:
            current = (current or Decimal(1)) * _FACTORS[word]
            if _FACTORS[word] >= 1000:
                total, current = total + current, Decimal(0)
        else:
            continue
        seen = True
    return f"{(total + current).normalize():f}" if seen else None


def _times(words: str) -> list[tuple[str, str]]:
    if clock := re.search(r"([0-9]{1,2})[:.]([0-9]{2})", words):
        minutes = 60 * int(clock[1]) + int(clock[2])
    elif relative := re.fullmatch(r"(.+)[ -](past|after|to|before)[ -](.+)", words):
        amount, direction, hour = relative.groups()
        offset = 30 if "half" in amount else 15 if "quarter" in amount else _whole(amount)
        minutes = 60 * _whole(hour) + (offset if direction in ("past", "after") else -offset)
    else:
        hour, _, rest = words.replace("-", " ").partition(" ")
        minutes = 60 * _whole(hour) + _whole(rest)
    half = "pm" if re.search(r"p\.? ?m", words) else "am" if re.search(r"a\.? ?m\b", words) else ""
    kind = f"{half} {minutes // 60 % 24}" if not half or minutes // 60 == 12 else half
    times = (divmod(total % (24 * 60), 60) for total in (minutes, minutes + 12 * 60))
    return [(f"{h:02}:{m:02}", f"clock {late} {kind}") for late, (h, m) in enumerate(times)]


def _whole(words: str) -> int:
    return _HOURS.get(words, int(Decimal(number(words) or 0)))
