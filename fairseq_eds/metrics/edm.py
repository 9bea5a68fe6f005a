"""Elementary Dependency Match (Dridan and Oepen 2011), as each of the field's scorers counts it."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from fairseq_eds.graph import Graph, Span
from fairseq_eds.lexicon.labels import without_lemma
from fairseq_eds.metrics.counts import Counts
lazy from fairseq_eds.text.moses import token_places

KINDS = ("names", "arguments", "properties", "constants", "top", "start names", "start arguments")

_SPACE = " \t\n\f"
_TRIMMED = ".?!;,:“\"”‘'’()[]{}" + _SPACE


@dataclass(frozen=True)
class Preset:
    """*counted* are the kinds of tuple in the total; *spans* is exact, trimmed or tokens."""

    counted: tuple[str, ...] = KINDS[:2]
    spans: str = "exact"
    lemmas: bool = True
    multisets: bool = True
    lower_case: bool = False
    micro: bool = True


PRESETS = {
    "default": Preset(),
    "delphin": Preset(KINDS[:5]),
    "mtool": Preset(KINDS[:5], spans="trimmed", multisets=False, lower_case=True),
    "chong": Preset(spans="tokens", lemmas=False, micro=False),
}


def count(gold: Graph, system: Graph, preset: Preset = PRESETS["default"]) -> dict[str, Counts]:
    """Return the counts for each of ``KINDS``."""
    expected, found = both_tuples(gold, system, preset)
    return {kind: Counts.of(found[kind], expected[kind]) for kind in KINDS}


def both_tuples(gold: Graph, system: Graph, preset: Preset) -> list[dict[str, Counter]]:
    places = _places(gold, system, preset.spans)
    return [tuples(*side, preset) for side in zip((gold, system), places, strict=True)]


def tuples(graph: Graph, places: list[tuple], preset: Preset) -> dict[str, Counter]:
    """Return the tuples of each kind, where *places* identify the nodes and begin at their starts.

    As in all DELPH-IN formats, the case of predicates, roles and properties does not matter.
    """
    nodes = list(zip(places, graph.nodes, strict=True))
    labels = (node.label.lower() for node in graph.nodes)
    names = [x if preset.lemmas else without_lemma(x) for x in labels]
    edges = [(places[e.source], e.role.upper(), places[e.target]) for e in graph.edges]
    kinds: list[list[Hashable]] = [
        list(zip(places, names, strict=True)),
        list(edges),
        [(p, key.upper(), v.lower()) for p, node in nodes for key, v in node.properties.items()],
        [
            (p, n.constant.lower() if preset.lower_case else n.constant)
            for p, n in nodes
            if n.constant
        ],
        [] if graph.top is None else [places[graph.top]],
        [(place[:1], name) for place, name in zip(places, names, strict=True)],
        [(source[:1], role, target[:1]) for source, role, target in edges],
    ]
    return {
        kind: Counter(found if preset.multisets else set(found))
        for kind, found in zip(KINDS, kinds, strict=True)
    }


def _places(gold: Graph, system: Graph, spans: str) -> list[list[tuple]]:
    if spans == "tokens":
        return token_places(gold, system)
    if spans == "trimmed" and gold.text and system.text:
        return [[_trim(n.span, g.text or "") for n in g.nodes] for g in (gold, system)]
    return [[node.span or (-1, -1) for node in graph.nodes] for graph in (gold, system)]


def _trim(span: Span | None, text: str) -> tuple[int, ...]:
    """Return the span's characters, less white space and the punctuation at its ends."""
    start, end = span or (0, 0)
    words = text[max(start, 0) : end]
    start += len(words) - len(words.lstrip(_TRIMMED))
    return tuple(i for i, c in enumerate(words.strip(_TRIMMED), start) if c not in _SPACE)
