import json
import random
from dataclasses import replace
from itertools import permutations

import pytest
import smatch as hill_climber
from delphin import edm as delphin_edm

from fairseq_eds import Edge, Error, Graph, Node, write_graphs
from fairseq_eds.metrics import edm, smatch
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.metrics.pairing import pair
from fairseq_eds.metrics.scores import score
from tests import toy
from tests.support import corpus


def random_pairs(count, largest, seed, **options):
    chance = random.Random(seed)
    for _ in range(count):
        yield [toy.random_graph(chance, chance.randint(1, largest), **options) for _ in range(2)]


def saved(path, graphs, format="eds"):
    with path.open("w") as file:
        write_graphs(graphs, file, format)
    return path


def brute_force(first, second):
    small, large = sorted(map(smatch.triples, (first, second)), key=lambda side: side.nodes)
    return max(
        len({(to[n], fact) for n, fact in small.attributes} & large.attributes)
        + len({(to[a], role, to[b]) for a, role, b in small.relations} & large.relations)
        for to in permutations(range(large.nodes), small.nodes)
    )


@pytest.mark.parametrize("options", [{}, {"labels": "a", "density": 0.9}])
def test_smatch_equals_brute_force(options):
    for gold, system in random_pairs(200, 6, 1, **options):
        assert smatch.count(gold, system).matched == brute_force(gold, system)


def test_smatch_is_never_below_hill_climbing():
    def lists(graph, prefix):
        triples = smatch.triples(graph)
        facts = [(kind, f"{prefix}{n}", value) for n, (kind, value) in sorted(triples.attributes)]
        return (
            [fact for fact in facts if fact[0] == "instance"],
            [fact for fact in facts if fact[0] != "instance"],
            [(role, f"{prefix}{a}", f"{prefix}{b}") for a, role, b in triples.relations],
        )

    better = 0
    for gold, system in random_pairs(60, 16, 2):
        # smatch counts a loop twice.
        for graph in (gold, system):
            graph.edges = [edge for edge in graph.edges if edge.source != edge.target]
        hill_climber.match_triple_dict.clear()
        _, theirs = hill_climber.get_best_match(*lists(gold, "a"), *lists(system, "b"), "a", "b")
        ours = smatch.count(gold, system).matched
        assert ours >= theirs
        better += ours > theirs
    assert better


@pytest.mark.parametrize("seed", range(3))
def test_a_large_graph_scores_one_against_itself_in_any_order(seed):
    chance = random.Random(seed)
    graph = toy.random_graph(chance, 140, "abcdefgh")
    order = chance.sample(range(140), 140)
    shuffled = Graph(
        [replace(graph.nodes[old], span=None) for old in order],
        [Edge(order.index(e.source), e.role, order.index(e.target)) for e in graph.edges],
        None if graph.top is None else order.index(graph.top),
    )
    assert smatch.count(graph, graph).f1 == smatch.count(graph, shuffled).f1 == 1


@pytest.mark.parametrize("metric", ["edm", "smatch"])
def test_a_repeated_triple_earns_nothing(tmp_path, cli, metric):
    (tmp_path / "gold").write_text("(a / x :ARG1 (b / y))")
    (tmp_path / "system").write_text("(a / x :ARG1 (b / y) :ARG1 b :ARG1 b)")
    result = cli("score", tmp_path / "gold", tmp_path / "system", "--metric", metric, "--json")
    assert json.loads(result.stdout)["f1"] == 1


@pytest.mark.parametrize("preset", ["default", "delphin"])
def test_edm_counts_as_pydelphin(preset):
    pairs = [*random_pairs(200, 8, 3), *zip(toy.graphs(30, 1), toy.graphs(30, 2), strict=True)]
    weights = dict.fromkeys(("property_weight", "constant_weight", "top_weight"), 0)
    sides = ([graph.to_delphin() for graph in side] for side in zip(*pairs, strict=True))
    expected = delphin_edm.compute(*sides, **(weights if preset == "default" else {}))
    total = score(pairs, "edm", preset).total()
    assert [total["precision"], total["recall"], total["f1"]] == pytest.approx(expected)


def test_what_each_preset_forgives():
    def names(label, span, preset, kind="names"):
        gold = Graph([Node("_dog_n_1", (0, 4))], text="Dogs, go.")
        system = Graph([Node(label, span)], text=gold.text)
        return edm.count(gold, system, edm.PRESETS[preset])[kind].matched

    assert [names("_dog_n_1", (0, 5), preset) for preset in edm.PRESETS] == [0, 0, 1, 0]
    assert [names("_cat_n_1", (0, 3), preset) for preset in edm.PRESETS] == [0, 0, 0, 1]
    assert names("_dog_n_1", (0, 8), "default", "start names") == 1


def test_chongs_total_is_the_mean_of_nodes_and_edges():
    gold = toy.graphs(1)[0]
    assert score([(gold, replace(gold, edges=[]))], "edm", "chong").total()["f1"] == 0.5


REFERENCE = {
    ("eds", "delphin"): {
        "names": (2407, 2508, 2598),
        "arguments": (2283, 2439, 2529),
        "constants": (257, 261, 278),
        "top": (84, 87, 89),
    },
    ("mrp", "mtool"): {
        "names": (2398, 2498, 2589),
        "arguments": (2272, 2425, 2518),
        "all": (5011, 5271, 5474),
    },
}


@pytest.mark.parametrize(("format", "preset"), REFERENCE)
def test_reference_counts_of_the_mrp_2019_sample(cli, format, preset):
    files = (corpus("mrp-2019") / f"{side}.{format}" for side in ("gold", "pet"))
    result = json.loads(cli("score", *files, "--preset", preset, "--json").stdout)
    found = result["breakdown"] | {"all": result}
    for kind, counts in REFERENCE[format, preset].items():
        assert tuple(found[kind][name] for name in ("matched", "system", "gold")) == counts


def test_graphs_pair_by_id_and_a_missing_one_is_empty():
    first, second, third = toy.graphs(3)
    notes = []
    pairs = pair([first, second], [third, second], notes.append)
    assert pairs == [(first, Graph(text=first.text, id=first.id)), (second, second)]
    assert len(notes) == 2


def test_ids_that_only_count_lines_do_not_pair_the_wrong_graphs():
    def with_ids(ids):
        return [replace(g, id=str(n)) for g, n in zip(toy.graphs(3), ids, strict=True)]

    pairs = pair(with_ids([1, 3, 4]), with_ids([1, 2, 3]), pytest.fail)
    assert score(pairs).total()["f1"] == 1
    pairs = pair(with_ids([1, 2, 3]), with_ids([1, 2, 3])[::-1], pytest.fail)
    assert score(pairs).total()["f1"] == 1
    with pytest.raises(Error, match="no id is on both sides"):
        pair(with_ids("abc"), with_ids("xyz"), pytest.fail)
    with pytest.raises(Error, match="2 system graphs have the id a"):
        pair(with_ids("abc"), with_ids("aab"), pytest.fail)


def test_gold_markup_is_stripped_when_the_system_had_none():
    gold = Graph([Node("rain", (2, 6))], text="⌊>Rain>⌋")
    system = Graph([Node("rain", (0, 4))], text="Rain")
    assert pair([gold], [system], pytest.fail) == [(system, system)]


def test_different_lengths_without_ids_are_an_error(tmp_path, cli):
    graphs = [replace(graph, id=None) for graph in toy.graphs(3)]
    files = saved(tmp_path / "gold", graphs), saved(tmp_path / "system", graphs[:2])
    result = cli("score", *files, status=1)
    assert not result.stdout
    [line] = result.stderr.splitlines()
    assert "3 gold and 2 system graphs" in line and str(files[1]) in line


def test_counts():
    counts = Counts(1, 2, 4) + Counts(2, 2, 2)
    assert (counts.precision, counts.recall, counts.f1) == (0.75, 0.5, 0.6)
    assert Counts(0, 0, 3).f1 == Counts(0, 0, 3).precision == 0
