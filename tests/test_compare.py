import itertools
import json
import random
from copy import deepcopy

import numpy as np
import pytest
from scipy import stats

from fairseq_eds import Edge, Graph, Node, write_graphs
from fairseq_eds.metrics.edm import PRESETS
from fairseq_eds.metrics.mistakes import mistakes
from fairseq_eds.metrics.significance import bootstrap_intervals, paired_p_values
from tests import toy


def spoiled(graphs, rate, seed):
    chance, graphs = random.Random(seed), deepcopy(graphs)
    for graph in graphs:
        graph.edges = [edge for edge in graph.edges if chance.random() > rate]
        for node in graph.nodes:
            if chance.random() < rate / 2:
                node.span = node.span[0], len(graph.text)
            if node.label == "_the_q" and chance.random() < 2 * rate:
                node.label = "udef_q"
    return graphs


@pytest.fixture
def files(tmp_path):
    golds = toy.graphs(60)
    bad = spoiled(golds, 0.3, 2)[1:]
    systems = {"gold": golds, "good": spoiled(golds, 0.05, 1), "a=b": bad}
    for name, graphs in systems.items():
        with (tmp_path / name).open("w") as file:
            write_graphs(graphs, file, "mrp")
    return [tmp_path / name for name in systems]


@pytest.mark.parametrize("preset", ["default", "chong"])
def test_the_columns_are_those_of_score(cli, files, preset):
    options = "--preset", preset, "--json"
    systems = json.loads(cli("compare", *files, *options).stdout)["systems"]
    for path, system in zip(files[1:], systems, strict=True):
        edm = json.loads(cli("score", files[0], path, *options).stdout)
        smatch = json.loads(cli("score", files[0], path, *options, "--metric", "smatch").stdout)
        parts = edm["breakdown"]
        starts = [parts["start names"], parts["start arguments"]]
        micro = 2 * sum(x["matched"] for x in starts) / sum(x["gold"] + x["system"] for x in starts)
        assert system["scores"] == pytest.approx(
            {
                "EDM": edm["f1"],
                "EDM_P": parts["names"]["f1"],
                "EDM_A": parts["arguments"]["f1"],
                "Start EDM": micro if preset == "default" else sum(x["f1"] for x in starts) / 2,
                "Start EDM_A": starts[1]["f1"],
                "Smatch": smatch["f1"],
            }
        )
        assert all(
            low < system["scores"][x] < high for x, (low, high) in system["intervals"].items()
        )


def test_the_report_tells_a_real_difference_from_none(cli, files):
    command = "compare", files[0], f"good={files[1]}", f"same={files[1]}", f"bad={files[2]}"
    result = json.loads(cli(*command, "--json").stdout)
    good, same, bad = result["systems"]
    assert (good["p_values"], same["p_values"]["EDM"]) == ({}, 1)
    assert bad["p_values"]["EDM"] < 0.01 and bad["empty_graphs"] == 1
    assert "udef_q for _the_q" in list(bad["errors"])[:2]
    assert result["graphs_by_length"] == {"1-5": 60}
    assert bad["edm_by_length"] == {"1-5": bad["scores"]["EDM"]}
    text = cli(*command)
    assert text.stdout == cli(*command).stdout
    assert f"| bad    | {100 * bad['scores']['EDM']:.2f} |" in text.stdout
    assert "bad: 1 gold graphs have no system graph" in text.stderr


def test_lengths_are_in_words_or_else_in_nodes(cli, tmp_path):
    graphs = [Graph([Node("a", (0, 1))] * 6, text="a " * words) for words in (5, 6, 10, 51)]
    for format, lengths in (("mrp", {"1-5": 1, "6-10": 2, "51+": 1}), ("eds", {"6-10": 4})):
        with (path := tmp_path / format).open("w") as file:
            write_graphs(graphs, file, format)
        assert (
            json.loads(cli("compare", path, path, "--json").stdout)["graphs_by_length"] == lengths
        )


def test_ambiguous_inputs_are_refused(cli, files):
    assert "same name" in cli("compare", files[0], files[1], files[1], status=1).stderr
    assert "standard input" in cli("compare", "-", "a=-", status=1).stderr


def test_each_mistake_is_named_once():
    nodes = [Node(label, (n, n + 1)) for n, label in enumerate("abcd")]
    gold = Graph(nodes, [Edge(0, "ARG1", 1), Edge(0, "ARG2", 2), Edge(1, "BV", 2), Edge(2, "X", 3)])
    edges = [Edge(0, "ARG3", 1), Edge(0, "ARG2", 0), Edge(2, "Y", 0)]
    system = Graph([*nodes[:3], Node("e", (7, 8))], edges)
    assert set(mistakes(gold, system, PRESETS["default"]).elements()) == {
        *("missing d", "extra e", "edge ARG3 for ARG1"),
        *("wrong target of ARG2", "missing edge BV", "extra edge Y"),
    }


def ratio(totals):
    return totals[..., :1] / totals[..., 1:]


def test_intervals_agree_with_scipy():
    chance = np.random.default_rng(0)
    counts = np.stack([chance.binomial(whole := chance.integers(5, 40, 80), 0.7), whole], 1)
    expected = stats.bootstrap(
        counts.T, lambda a, b, axis: a.sum(axis) / b.sum(axis), paired=True, method="percentile"
    ).confidence_interval
    assert bootstrap_intervals(counts, ratio, 9999, 1)[0] == pytest.approx(expected, abs=0.003)


def test_the_paired_test_agrees_with_trying_every_swap():
    chance = np.random.default_rng(4)
    both = np.stack([chance.integers(1, 9, (2, 9)), np.full((2, 9), 10)], 2)
    gaps = [
        abs(ratio(both[swaps, range(9)].sum(0)) - ratio(both[1 - swaps, range(9)].sum(0)))
        for swaps in np.array(list(itertools.product([0, 1], repeat=9)))
    ]
    exact = np.mean(np.array(gaps) >= gaps[0] - 1e-9)
    assert 0.02 < exact < 0.98
    assert paired_p_values(*both, ratio, 20_000, 1)[0] == pytest.approx(exact, abs=0.015)
