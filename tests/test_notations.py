"""The flat notations: there and back, and the repair of anything at all."""

import random
import re
from collections import Counter
from types import SimpleNamespace

import penman
import pytest

from fairseq_eds import Edge, Graph, Node, read_graphs
from fairseq_eds.data.examples import make_example
from fairseq_eds.formats import eds
from fairseq_eds.lexicon.grammar import Grammar
from fairseq_eds.lexicon.learning import LexiconLearner
from fairseq_eds.lexicon.lookup import Lexicon
from fairseq_eds.metrics.scores import score
from fairseq_eds.notations import BUILT_IN, Mended, find_notation
from fairseq_eds.notations.restoring import FAILED, restore
from tests import toy
from tests.support import INPUTS, content, corpus

FLAT = [name for name in BUILT_IN["eds"] if name != "anchored"]
LETTERS = "a b c d e f g h i"
LABELS = ["pron", "a", "q!", "7up", "_odd_", "(x) y", "<v0>", ":ARG1", "-", "generic", "é%41"]
ROLES = ("ARG1", "L-INDEX", "made-of", "a b)", "_x_", "-")
JUNK = [*"()<>:_-%!", "<v>", "-of", ":-of", "v_", "_1", "9" * 5000, "99", "<no-top>", "\t", "猫"]


def random_graph(chance, labels=LABELS, roles=ROLES):
    graph = toy.random_graph(chance, chance.randint(1, 9), labels, roles, chance.random() / 3)
    for node in graph.nodes:
        node.span, node.constant = (2 * node.span[0], 2 * node.span[1] - 1), None
    graph.text = LETTERS
    return graph


def back(name, line, text=LETTERS, lexicon=None):
    return restore(find_notation(name), line, text, lexicon or Lexicon())


def mutate(line, pool, chance):
    symbols = line.split()
    place = chance.randrange(len(symbols))
    symbols[place : place + 1] = chance.choice([[], [symbols[place]] * 2, [chance.choice(pool)]])
    return " ".join(symbols)


def part_with_the_top(graph):
    part = {graph.top}
    for _ in graph.nodes:
        part |= {
            n for e in graph.edges if {e.source, e.target} & part for n in (e.source, e.target)
        }
    places = {node: place for place, node in enumerate(part)}
    edges = [
        Edge(places[e.source], e.role, places[e.target]) for e in graph.edges if e.source in part
    ]
    return Graph([graph.nodes[node] for node in part], edges, places[graph.top], graph.text)


@pytest.mark.parametrize("name", FLAT)
def test_any_graph_comes_back_and_needs_no_repair(name):
    chance = random.Random(name)
    for _ in range(400):
        graph = expected = random_graph(chance)
        if name == "penman":
            graph.top = graph.top or 0
            expected = part_with_the_top(graph)
        line = find_notation(name).encode(graph)
        assert find_notation(name).repair(line, LETTERS) == (line, {})
        assert content(back(name, line)[0]) == content(expected), line


@pytest.mark.parametrize("name", ["dfs", "bfs", "transition"])
def test_twins_keep_their_own_edges(name):
    chance = random.Random(0)
    pairs = []
    for _ in range(40):
        graph = random_graph(chance, ["pron"], ROLES[:3])
        graph.nodes = [Node("pron", (0, 1)) for _ in graph.nodes]
        pairs.append((graph, back(name, find_notation(name).encode(graph))[0]))
    assert score(pairs, "smatch").total()["f1"] == 1


def test_the_penman_library_reads_our_lines_as_we_do():
    for graph in toy.graphs(20):
        line = find_notation("penman").encode(graph)
        read = penman.decode(re.sub(r"< (\d+) (\d+) > ", r"\1-\2-", line))
        assert read.top.endswith("v_1") and len(read.variables()) == len(graph.nodes)
        assert Counter(e.role[1:] for e in read.edges()) == Counter(e.role for e in graph.edges)
        assert all(re.search("q$", edge.source) for edge in read.edges(role=":BV"))


@pytest.mark.parametrize("name", FLAT)
def test_the_order_of_a_files_nodes_does_not_change_the_line(name):
    for graph in toy.graphs(10):
        last = len(graph.nodes) - 1
        edges = [Edge(last - e.source, e.role, last - e.target) for e in graph.edges]
        turned = Graph(graph.nodes[::-1], edges, last - graph.top, graph.text)
        assert find_notation(name).encode(turned) == find_notation(name).encode(graph)


def test_the_lexicon_restores_lemmas_of_all_classes_and_constants():
    words = {"An": "_a_q", "unhappy": "_happy_a_1", "Kim": "named", "saw": "_see_v_1"}
    text = " ".join(words)
    nodes = [Node(words[m[0]], m.span()) for m in re.finditer(r"\S+", text)]
    nodes[2].constant = "Kim"
    graph = Graph([*nodes, Node("_un-_a_neg", nodes[1].span)], [], 3, text)
    learner = LexiconLearner()
    for observation in make_example("dfs", "eds", None, graph).words * 2:
        learner.observe(*observation)
    line = find_notation("dfs").encode(graph)
    assert not re.search("happy|see|Kim|un-|_a_q", line)
    assert content(back("dfs", line, text, learner.lexicon(Grammar()))[0]) == content(graph)


@pytest.mark.parametrize("name", BUILT_IN["eds"])
def test_repair_is_total(name):
    chance, notation = random.Random(name), find_notation(name)
    graphs = [random_graph(chance) for _ in range(60)]
    graphs += [g for g in read_graphs(INPUTS / "graphs.mrp") if g.text and g.nodes]
    pool = " ".join(map(notation.encode, graphs)).split()
    outcomes = Counter()
    for _ in range(1500):
        graph = chance.choice(graphs)
        line = notation.encode(graph)
        if chance.random() < 0.3:
            symbols = chance.choices([*pool[:200], *JUNK * 2], k=chance.randrange(40))
            line = chance.choice([" ", " ", ""]).join(symbols)
        for _ in range(chance.choice([1, 1, 3, 10])):
            line = mutate(line, chance.choice([pool, JUNK]), chance) if line.split() else line
        text = chance.choice([graph.text] * 8 + ["one", ""])
        repaired, _ = notation.repair(line, text)
        assert not notation.repair(repaired, text)[1], line
        found, _ = back(name, line, text)
        assert not found.problems() and bool(found.nodes) != (found.error == FAILED)
        # Only a line without any node may fail.
        assert bool(found.nodes) == bool(notation.decode(repaired, text, Lexicon()).nodes), line
        assert content(eds.decode(found.encode())) == content(found)
        outcomes[found.error] += 1
    assert outcomes[None] > 2 * outcomes[FAILED] > 0


@pytest.mark.parametrize("name", ["penman", "dfs"])
def test_endless_nesting_is_repaired(name):
    node = {"penman": "( < 0 0 > n_1 :ARG1 ", "dfs": "( <v0> 0 n_1 :ARG1 "}[name]
    for line in (node * 3000, "( " * 3000 + node, node + ":ARG1 ( " * 3000):
        graph, mended = back(name, line)
        assert graph.nodes and mended and not graph.problems()


VERB, NOUN = "< 1 1 > v_1", "< 0 0 > n_1"
WHOLE = f"( {VERB} :ARG1 ( {NOUN} ) )"


@pytest.mark.parametrize(
    ("line", "repaired", "kinds"),
    [
        (WHOLE[:-4], WHOLE, {"missing bracket": 2}),
        (f"( {VERB} ) :ARG1 ( {NOUN} ) )", WHOLE, {"surplus bracket": 1}),
        (f"( {VERB} :ARG1 {NOUN} ) )", WHOLE, {"missing bracket": 1}),
        (WHOLE.replace("v_1", "v _1").replace(":", ": "), WHOLE, {"rejoined label": 2}),
        (WHOLE.replace("( < 0", "( <stop> < 0"), WHOLE, {"dropped token": 1}),
        (WHOLE.replace("0 0 >", "0"), WHOLE, {"malformed name": 1}),
        (WHOLE.replace(":ARG1", ""), WHOLE.replace("ARG1", "ARG"), {"generic role": 1}),
        (
            f"( {VERB} :ARG1 )",
            f"( {VERB} :ARG1 ( < 1 1 > generic ) )",
            {"generic node": 1},
        ),
        (f"{WHOLE[:-1]} :ARG2", WHOLE, {"trailing role": 1, "missing bracket": 1}),
        (f"{WHOLE} {NOUN}", WHOLE, {"dropped token": 1}),
        (WHOLE.replace("1 1", "7 1"), WHOLE, {"span": 1}),
    ],
)
def test_each_step_of_the_papers_repair(line, repaired, kinds):
    assert find_notation("penman").repair(line, "Dogs bark") == (repaired, kinds)


@pytest.mark.parametrize("name", FLAT)
@pytest.mark.parametrize("line", ["", "( )", "( :ARG1 ( ) )", "<shift> <v0> 1 <stop>", ") > 3"])
def test_a_line_without_a_label_fails_and_invents_nothing(name, line):
    graph, _ = back(name, line)
    assert graph == Graph(text=LETTERS, error=FAILED)
    graph.id = "7:a"
    assert eds.decode(graph.encode()) == Graph(id="7:a", error=FAILED)


def test_a_notation_of_a_users_cannot_yield_an_invalid_graph():
    def through(graph):
        notation = SimpleNamespace(repair=lambda *_: ("", Mended()), decode=lambda *_: graph)
        return restore(notation, "", "ab", Lexicon())

    nodes = [Node("a", (0, 1)), Node("b", (1, 2))]
    graph, mended = through(Graph(nodes, [Edge(0, "ARG1", 1), Edge(0, "ARG1", 0)]))
    assert graph.edges == [Edge(0, "ARG1", 1)] and mended == {"repeated role": 1}
    assert through(Graph(nodes, top=5))[0].error == FAILED


@pytest.fixture(scope="module")
def wsj20():
    return list(read_graphs(corpus("erg-2025/tsdb/gold/wsj20"), workers=2))


@pytest.mark.parametrize("name", FLAT)
def test_wsj20_survives_the_round_trip_and_one_wrong_token(wsj20, name):
    lines, chance = list(map(find_notation(name).encode, wsj20)), random.Random(0)
    pool = " ".join(lines).split()

    def edm(targets):
        pairs = [(g, back(name, line, g.text)[0]) for g, line in zip(wsj20, targets, strict=True)]
        return 100 * score(pairs, preset="chong").total()["f1"]

    assert edm(lines) >= (98.5 if name == "penman" else 99.5)
    assert edm([mutate(line, pool, chance) for line in lines]) >= 90
