"""Counter (van Noord et al. 2018): the most clauses that agree under a mapping of variables."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain, filterfalse, repeat
from operator import itemgetter

from fairseq_eds.drs import wordnet
from fairseq_eds.drs.checking import faults
from fairseq_eds.drs.clauses import (
    Clause,
    is_concept,
    is_constant,
    remembered,
    to_clauses,
    without_idle_refs,
)
from fairseq_eds.drs.signature import SYMMETRIC
from fairseq_eds.graph import Graph
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.metrics.matcher import exact_match
from fairseq_eds.metrics.triples import Triples

KINDS = ("operators", "roles", "concepts")
SYNSETS = {"n": "nouns", "v": "verbs", "a": "adjectives", "r": "adverbs"}
ILL_FORMED = "ill-formed"

_ROLE = re.compile(r"[A-Z](?=.*[a-z])[A-Za-z-]+")
_MEANING = itemgetter(0)

# The kinds that a clause counts as, what it says, and whether its two arguments may swap.
_Meaning = tuple[tuple[str, ...], Hashable, bool]
# With its variables, by their numbers.
Fact = tuple[_Meaning, tuple[int, ...]]


def count(gold: Graph, system: Graph, release: str) -> dict[str, Counts]:
    """An ill-formed DRS counts as one noun that matches nothing, and once under ``ILL_FORMED``."""
    sides = [to_clauses(gold), to_clauses(system)]
    broken = [bool(faults(clauses, release)) for clauses in sides]
    expected, found = (
        set([_unmatchable(side)] if broken[side] else _facts(without_idle_refs(clauses), {}))
        for side, clauses in enumerate(sides)
    )
    matched = found & expected
    # Variables are numbered as they come, which often matches all that can be matched.
    if len(matched) < (Counter(map(_MEANING, found)) & Counter(map(_MEANING, expected))).total():
        mapping = exact_match(_triples(found), _triples(expected)).mapping
        matched = {_moved(fact, mapping) for fact in found} & expected
    tallies = {kind: [0, 0, 0] for kind in (*KINDS, *SYNSETS.values())}
    for column, facts in enumerate((matched, found, expected)):
        for (kinds, _, _), _ in facts:
            for kind in kinds:
                tallies[kind][column] += 1
    counts = {kind: Counts(*tally) for kind, tally in tallies.items()}
    return counts | {ILL_FORMED: Counts(0, broken[1], broken[0])}


def differences(
    system: Sequence[Clause], gold: Sequence[Clause]
) -> tuple[set[Clause], list[Clause]]:
    """Return the system's clauses that match none, and gold's, with the system's variables."""

    def has_shape(clause: Clause) -> bool:
        return len(clause.terms) <= 3 and not is_constant(clause.box)

    def facts(clauses: Sequence[Clause], numbers: dict[str, int]) -> dict[Clause, Fact]:
        kept = without_idle_refs(list(filter(has_shape, clauses)))
        return dict(zip(kept, _facts(kept, numbers), strict=True))

    ours: dict[str, int] = {}
    theirs: dict[str, int] = {}
    found, expected = facts(system, ours), facts(gold, theirs)
    mapping = exact_match(_triples(set(found.values())), _triples(set(expected.values()))).mapping
    moved = {clause: _moved(fact, mapping) for clause, fact in found.items()}
    shared = set(moved.values()) & set(expected.values())
    partners = {mapping[number]: name for name, number in ours.items() if number in mapping}
    names = {name: partners.get(number, f"{name}′") for name, number in theirs.items()}
    extra = {c for c, fact in moved.items() if fact not in shared} | set(
        filterfalse(has_shape, system)
    )
    return extra, [clause.renamed(names) for clause, fact in expected.items() if fact not in shared]


def _unmatchable(side: int) -> Fact:
    return (("concepts", "nouns"), side, False), (0,)


def _moved(fact: Fact, mapping: dict[int, int]) -> Fact:
    return _fact(fact[0], tuple(map(mapping.get, fact[1], repeat(-1))))


def _facts(clauses: Sequence[Clause], numbers: dict[str, int]) -> list[Fact]:
    """Each variable is entered in *numbers*."""
    read = [_read(clause.operator, clause.terms) for clause in clauses]
    for name in dict.fromkeys(chain.from_iterable(names for _, names in read)):
        numbers[name] = len(numbers)
    return [_fact(meaning, tuple(map(numbers.__getitem__, names))) for meaning, names in read]


@remembered
def _read(operator: str, all_terms: tuple[str, ...]) -> tuple[_Meaning, list[str]]:
    kinds: tuple[str, ...] = ("operators",)
    name: Hashable = operator
    box, *terms = all_terms
    if is_concept(all_terms):
        pos, sense = terms.pop(0).strip('"').split(".")
        synset = wordnet.synset(operator, pos, int(sense))
        kinds = "concepts", SYNSETS[pos]
        name = (operator, sense) if synset is None else synset
    elif _ROLE.fullmatch(operator):
        kinds = ("roles",)
        if operator.endswith("Of") and operator != "Of":
            name, terms = operator[:-2], terms[::-1]
    elif name in SYMMETRIC:
        terms.sort(key=lambda term: (is_constant(term), term))
    constants = [term if is_constant(term) else None for term in terms]
    swaps = name in SYMMETRIC and constants == [None, None]
    return (kinds, (name, *constants), swaps), list(filterfalse(is_constant, (box, *terms)))


def _fact(meaning: _Meaning, numbers: tuple[int, ...]) -> Fact:
    return meaning, (numbers[0], *sorted(numbers[1:])) if meaning[2] else numbers


def _triples(facts: set[Fact]) -> Triples:
    count = max(chain.from_iterable(numbers for _, numbers in facts), default=-1) + 1
    triples = Triples(count, set(), set())
    for meaning, numbers in facts:
        nodes, pattern = _distinct(numbers)
        if len(nodes) == 1:
            triples.attributes.add((nodes[0], (meaning, pattern)))
        elif len(nodes) == 2:
            triples.relations.add((nodes[0], (meaning, pattern), nodes[1]))
        else:
            triples.ternaries.append(
                ((meaning, pattern), (nodes[0], nodes[1], nodes[2]), meaning[2])
            )
    return triples


@remembered
def _distinct(numbers: tuple[int, ...]) -> tuple[list[int], tuple[int, ...]]:
    """A clause with one variable in two places matches only another such clause."""
    nodes = list(dict.fromkeys(numbers))
    return nodes, tuple(map(nodes.index, numbers))
