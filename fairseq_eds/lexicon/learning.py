"""Learn a lexicon from training graphs, and from the grammar's lists where there are any."""

from collections import Counter, defaultdict
from collections.abc import Callable

from fairseq_eds.lexicon.grammar import Grammar
from fairseq_eds.lexicon.labels import CONSTANT, LEMMA, family_of, split_predicate, without_lemma
from fairseq_eds.lexicon.lookup import Lexicon, bare, lookup_key, regular_constant

# The network is told which labels a word can have. Entries for words seen once would make that
# hint perfect in training, which it is not on new text.
_MIN_COUNT = 2

# How often a label on some words had some lemma or constant.
Observations = Counter[tuple[str, str, str]]


class LexiconLearner:
    def __init__(self) -> None:
        self._lemmas: Observations = Counter()
        self._constants: Observations = Counter()

    def observe(self, predicate: str, constant: str | None, words: str) -> None:
        label, lemma = split_predicate(predicate)
        if lemma is not None:
            self._lemmas[label, words, lemma] += 1
        if constant is not None:
            self._constants[label + CONSTANT, words, constant] += 1

    def lexicon(self, grammar: Grammar) -> Lexicon:
        lexicon = Lexicon()
        counts: Counter[tuple[str, str | None]] = Counter()
        for (label, _, seen), count in self._lemmas.items():
            counts[label, seen] += count
        frequent = [entry for entry, count in counts.most_common() if count >= _MIN_COUNT]
        for label, lemma in [*frequent, *map(split_predicate, sorted(grammar.predicates))]:
            if lemma and family_of(label) != "unknown":
                lexicon.entries.setdefault(lookup_key(lemma), {}).setdefault(label, lemma)
        for form, stem in sorted(grammar.irregulars):
            _add_irregular(lexicon, form, stem)
        for (label, words, lemma), count in self._lemmas.most_common():
            known = label.startswith(LEMMA) and family_of(label) != "unknown"
            if known and count >= _MIN_COUNT and label not in lexicon.labels(bare(words)):
                _add_irregular(lexicon, bare(words), lemma)
        lexicon.lemmas = _exceptions(self._without_lemmas(), lexicon.regular_lemma)
        lexicon.constants = {label: {} for label, _, _ in sorted(self._constants)}
        lexicon.constants |= _exceptions(self._constants, regular_constant)
        return lexicon

    def _without_lemmas(self) -> Observations:
        found: Observations = Counter()
        for (label, words, lemma), count in self._lemmas.items():
            found[without_lemma(label), words, lemma] += count
        return found


def _add_irregular(lexicon: Lexicon, form: str, stem: str) -> None:
    stems = lexicon.irregulars.setdefault(lookup_key(form), [])
    if lookup_key(stem) not in stems:
        stems.append(lookup_key(stem))


def _exceptions(
    observations: Observations, rule: Callable[[str, str], str]
) -> dict[str, dict[str, str]]:
    """Keep a value wherever it is right more often than *rule*."""
    values: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    regular: Counter[tuple[str, str]] = Counter()
    for (label, words, value), count in observations.items():
        values[label, words.lower()][value] += count
        regular[label, words.lower()] += count * (rule(label, words) == value)
    table: dict[str, dict[str, str]] = {}
    for (label, words), counts in sorted(values.items()):
        [(value, count)] = counts.most_common(1)
        if count > regular[label, words]:
            table.setdefault(label, {})[words] = value
    return table
