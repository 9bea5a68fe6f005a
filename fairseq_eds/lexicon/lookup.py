"""The lexicon: which labels a word can have, and the predicate or constant for each."""

import re
from dataclasses import dataclass, field

from fairseq_eds.lexicon.labels import CONSTANT, LEMMA, family_of, without_lemma
from fairseq_eds.lexicon.morphology import guess_stem, split_prefix, stems

_SEPARATORS = str.maketrans("", "", " +-.")
_PUNCTUATION = ".,;:!?\"'()[]{}"
_INITIALS = re.compile(r"(?:[A-Z]\.){2,}")
_ORDINAL = re.compile(r"([0-9]+)(?:st|nd|rd|th)")


def lookup_key(words: str) -> str:
    """Return the key that ``cell phone``, ``cell-phone`` and the lemma ``cell+phone`` share."""
    return words.lower().translate(_SEPARATORS) or words


def bare(words: str) -> str:
    """ERG 1214 counts adjacent punctuation in a word's span."""
    return words.strip(_PUNCTUATION).strip() or words


@dataclass
class Lexicon:
    """Three tables, of plain strings so that they can be stored as JSON.

    *entries* maps the key of a lemma to its labels, and each of them to the lemma's spelling.
    *irregulars* maps the key of a form to the keys of its lemmas.
    *lemmas* and *constants* map a label and lower-case words to a value that the rules miss.
    *constants* has every label that takes one.
    """

    entries: dict[str, dict[str, str]] = field(default_factory=dict)
    irregulars: dict[str, list[str]] = field(default_factory=dict)
    lemmas: dict[str, dict[str, str]] = field(default_factory=dict)
    constants: dict[str, dict[str, str]] = field(default_factory=dict)

    def restore(self, label: str, words: str) -> tuple[str, str | None]:
        """Return the predicate and the constant of a node with *label* that spans *words*.

        >>> Lexicon().restore("_*_n_1", "Ovens"), Lexicon().restore("named(*)", "Kim")
        (('_oven_n_1', None), ('named', 'Kim'))
        """
        predicate, constant = label.removesuffix(CONSTANT), None
        if predicate != label:
            constant = self.constants.get(label, {}).get(words.lower())
            constant = constant or regular_constant(label, words)
        if predicate.startswith(LEMMA):
            lemma = self.lemmas.get(predicate, {}).get(words.lower())
            lemma = lemma or self.regular_lemma(predicate, words)
            predicate = f"_{lemma}{predicate.removeprefix(LEMMA)}"
        return predicate, constant

    def restore_bare(self, label: str, words: str) -> tuple[str, str | None]:
        """Like ``restore``, for a label that shows neither a closed-class lemma nor a constant."""
        if label.startswith(LEMMA) and words.lower() not in self.lemmas.get(label, ()):
            prefix = split_prefix(bare(words).lower())[0]
            prefixed = [x for x in self.entries.get(prefix, ()) if f"{prefix}-_" in x]
            candidates = [*self.entries.get(lookup_key(bare(words)), ()), *prefixed]
            label = next((x for x in candidates if without_lemma(x) == label), label)
        return self.restore(label + CONSTANT * (label + CONSTANT in self.constants), words)

    def labels(self, words: str, is_phrase: bool = False) -> set[str]:
        """Return the labels of every entry that *words* may be a form of."""
        found = set(self.entries.get(lookup_key(words), ())) | {
            label
            for family in ("n", "v", "a")
            for key in self._keys(words, family)
            for label in self.entries.get(key, ())
            if family_of(label) == family
        }
        prefix, rest = split_prefix(words.lower())
        if not found and not is_phrase and prefix and (found := self.labels(rest)):
            found |= {label for label in self.entries.get(prefix, ()) if f"{prefix}-_" in label}
        return found

    def regular_lemma(self, label: str, words: str) -> str:
        family, words = family_of(label), bare(words).lower()
        if family == "unknown":
            return _spelled(words)
        # A span may take in a prefix, a particle or a glued-on word beside the lemma's own.
        forms = [words, split_prefix(words)[1], *reversed(re.split("[/-]", words)), *words.split()]
        keys = [key for form in dict.fromkeys(forms) for key in self._keys(form, family)]
        entries = [self.entries[key] for key in keys if key in self.entries]
        for entry in entries:
            if label in entry:
                return entry[label]
        for entry in entries:
            for other, lemma in entry.items():
                if family_of(other) == family:
                    return lemma
        return guess_stem(words, family).replace(" ", "+").replace("_", "+")

    def _keys(self, words: str, family: str) -> list[str]:
        key, *regular = stems(lookup_key(words), family)
        return [key, *self.irregulars.get(key, ()), *regular]


def regular_constant(label: str, words: str) -> str:
    """Spell a name or a number as the grammar does.

    >>> [regular_constant("named(*)", words) for words in ("kim", "L.J.", "De Mille")]
    ['Kim', 'L.J.', 'De_Mille']
    >>> regular_constant("fraction(*)", "3 1/2"), regular_constant("ord(*)", "22nd")
    ('3 1/2', '22')
    """
    if label.startswith("named"):
        name = words if _INITIALS.fullmatch(words) else _spelled(words)
        return name.capitalize() if name.isalpha() and name.islower() else name
    if ordinal := _ORDINAL.fullmatch(bare(words)):
        return ordinal[1]
    return bare(words) if label.startswith("fraction") else _spelled(words)


def _spelled(words: str) -> str:
    return bare(words).replace(" ", "_").replace("'", "’")
