"""Counter (van Noord et al. 2018): the most clauses that agree under a mapping of variables."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import filterfalse

from fairseq_eds.drs import wordnet
from fairseq_eds.drs.checking import faults
from fairseq_eds.drs.clauses import Clause, is_constant, to_clauses, without_idle_refs
from fairseq_eds.drs.signature import SYMMETRIC
from fairseq_eds.graph import Graph
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.metrics.matcher import Triples, exact_match

KINDS = ("operators", "roles", "concepts")
SYNSETS = {"n": "nouns", "v": "verbs", "a": "adjectives", "r": "adverbs"}
ILL_FORMED = "ill-formed"

_ROLE = re.compile(r"[A-Z](?=.*[a-z])[A-Za-z-]+")

# The kinds that a clause counts as, what it says, and its variables by their numbers.
Fact = tuple[tuple[str, ...], Hashable, tuple[int, ...]]


def count(gold: Graph, system: Graph, release: str) -> dict[str, Counts]:
    """An ill-formed DRS counts as one noun that matches nothing, and once under ``ILL_FORMED``."""
    sides = [to_clauses(gold), to_clauses(system)]
    broken = [bool(faults(clauses, release)) for clauses in sides]
    expected, found = (
        {_fact(("concepts", "nouns"), side, [0])}
        if broken[side]
        else set(_facts(clauses, {}).values())
        for side, clauses in enumerate(sides)
    )
    mapping = exact_match(_triples(found), _triples(expected)).mapping
    moved = {_moved(fact, mapping) for fact in found}
    tallies = [
        Counter(k for kinds, *_ in x for k in kinds) for x in (moved & expected, found, expected)
    ]
    counts = {k: Counts(*(tally[k] for tally in tallies)) for k in (*KINDS, *SYNSETS.values())}
    return counts | {ILL_FORMED: Counts(0, broken[1], broken[0])}


def differences(
    system: Sequence[Clause], gold: Sequence[Clause]
) -> tuple[set[Clause], list[Clause]]:
    """Return the system's clauses that match none, and gold's, with the system's variables."""

    def has_shape(clause: Clause) -> bool:
        return len(clause.terms) <= 3 and not is_constant(clause.box)

    ours: dict[str, int] = {}
    theirs: dict[str, int] = {}
    found = _facts(list(filter(has_shape, system)), ours)
    expected = _facts(list(filter(has_shape, gold)), theirs)
    mapping = exact_match(_triples(set(found.values())), _triples(set(expected.values()))).mapping
    moved = {clause: _moved(fact, mapping) for clause, fact in found.items()}
    shared = set(moved.values()) & set(expected.values())
    partners = {mapping[number]: name for name, number in ours.items() if number in mapping}
    names = {name: partners.get(number, f"{name}′") for name, number in theirs.items()}
    extra = {c for c, fact in moved.items() if fact not in shared} | set(
        filterfalse(has_shape, system)
    )
    return extra, [clause.renamed(names) for clause, fact in expected.items() if fact not in shared]


def _moved(fact: Fact, mapping: dict[int, int]) -> Fact:
    kinds, key, numbers = fact
    return _fact(kinds, key, [mapping.get(number, -1) for number in numbers])


def _facts(clauses: Sequence[Clause], numbers: dict[str, int]) -> dict[Clause, Fact]:
    """Each variable is entered in *numbers*."""
    facts = {}
    for clause in without_idle_refs(clauses):
        kinds: tuple[str, ...] = ("operators",)
        name: Hashable = clause.operator
        box, *terms = clause.terms
        if clause.is_concept:
            pos, sense = terms.pop(0).strip('"').split(".")
            synset = wordnet.synset(clause.operator, pos, int(sense))
            kinds = "concepts", SYNSETS[pos]
            name = (clause.operator, sense) if synset is None else synset
        elif _ROLE.fullmatch(clause.operator):
            kinds = ("roles",)
            if clause.operator.endswith("Of") and clause.operator != "Of":
                name, terms = clause.operator[:-2], terms[::-1]
        elif name in SYMMETRIC:
            terms.sort(key=lambda term: (is_constant(term), term))
        variables = [
            numbers.setdefault(t, len(numbers)) for t in (box, *terms) if not is_constant(t)
        ]
        key = name, *(term if is_constant(term) else None for term in terms)
        facts[clause] = _fact(kinds, key, variables)
    return facts


def _fact(kinds: tuple[str, ...], key: Hashable, variables: list[int]) -> Fact:
    box, *others = variables
    return kinds, key, (box, *(sorted(others) if _is_symmetric(key) else others))


def _is_symmetric(key: Hashable) -> bool:
    return isinstance(key, tuple) and key[0] in SYMMETRIC and key[1:] == (None, None)


def _triples(facts: set[Fact]) -> Triples:
    triples = Triples(max((max(numbers) + 1 for *_, numbers in facts), default=0), set(), set())
    for kinds, key, numbers in facts:
        nodes = list(dict.fromkeys(numbers))
        # A clause with one variable in two places matches only another such clause.
        label = kinds, key, *map(nodes.index, numbers)
        if len(nodes) == 1:
            triples.attributes.add((nodes[0], label))
        elif len(nodes) == 2:
            triples.relations.add((nodes[0], label, nodes[1]))
        else:
            triples.ternaries.append((label, (nodes[0], nodes[1], nodes[2]), _is_symmetric(key)))
    return triples
