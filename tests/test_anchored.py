"""The anchored notation, its tokens and its lexicon."""

import random
from dataclasses import replace

import pytest

from fairseq_eds import Graph, Node, read_graphs
from fairseq_eds.data.examples import make_example
from fairseq_eds.lexicon.grammar import Grammar, read_grammar
from fairseq_eds.lexicon.learning import LexiconLearner
from fairseq_eds.lexicon.lookup import Lexicon
from fairseq_eds.metrics.scores import score
from fairseq_eds.notations import anchored
from fairseq_eds.text.markup import strip_markup
from fairseq_eds.text.tokens import tokenize
from tests import toy
from tests.support import INPUTS, content, corpus


def learn(graphs, grammar=None):
    learner = LexiconLearner()
    for graph in graphs:
        for observation in make_example("anchored", "eds", None, graph).words:
            learner.observe(*observation)
    return learner.lexicon(grammar or Grammar())


def there_and_back(graph, lexicon):
    return anchored.decode(anchored.encode(graph), graph.text, lexicon)


def test_graphs_survive_whole():
    lexicon = learn(toy.graphs(50))
    for graph in toy.graphs(20, seed=1):
        assert content(there_and_back(graph, lexicon)) == content(graph)


def test_nodes_with_the_same_properties_do_not_share_them():
    line = ">1 _*_n_1 <1 {x|NUM=pl} >2 _*_n_1 <2 {x|NUM=pl}"
    dogs, cats = anchored.decode(line, "dogs cats", Lexicon()).nodes
    dogs.properties.clear()
    assert cats.properties == {"NUM": "pl"}


def test_hard_graphs_survive():
    graphs = list(read_graphs(INPUTS / "graphs.mrp"))
    lexicon = learn(graphs)
    for graph in graphs:
        assert content(there_and_back(graph, lexicon)) == content(graph)


def test_deepbank_dev_survives_with_the_training_lexicon():
    erg = corpus("erg-2025")
    sections = sorted(erg.glob("tsdb/gold/wsj[01]?"))
    lexicon = learn((g for s in sections for g in read_graphs(s, workers=2)), read_grammar(erg))
    pairs = [(g, there_and_back(g, lexicon)) for g in read_graphs(erg / "tsdb/gold/wsj20")]
    assert score(pairs).total()["f1"] >= 0.995


def test_any_sequence_decodes_to_a_valid_graph():
    chance, graphs = random.Random(0), toy.graphs(10)
    symbols = [s for graph in graphs for s in anchored.encode(graph).split()]
    symbols += [">0", ">99", "<99", "#0", "#99", "{", ":", "#", "%", "^"]
    for _ in range(1000):
        graph = chance.choice(graphs)
        line = anchored.encode(graph).split()
        for _ in range(chance.choice([1, 3, 50])):
            place = chance.randint(0, len(line))
            line[place : place + chance.randrange(2)] = chance.sample(symbols, chance.randrange(2))
        assert not anchored.decode(" ".join(line), graph.text, Lexicon()).problems()


def test_a_node_without_a_span_borrows_its_neighbours():
    graph = toy.graphs(1)[0]
    graph.nodes[0] = replace(graph.nodes[0], span=None)
    back = there_and_back(graph, Lexicon())
    assert len(back.nodes) == len(graph.nodes) and all(node.span for node in back.nodes)


@pytest.mark.parametrize(
    ("label", "words", "predicate"),
    [
        ("_*_v_1", "saw", "_see_v_1"),
        ("_*_v_1", "Chasing", "_chase_v_1"),
        ("_*_n_1", "bakeries", "_bakery_n_1"),
        ("_*_n_1", "ovens,", "_oven_n_1"),
        ("_*/nns_u_unknown", "Glorps", "_glorps/nns_u_unknown"),
    ],
)
def test_lemmas(label, words, predicate):
    assert learn(toy.graphs(50)).restore(label, words) == (predicate, None)


def test_tokens_cover_every_visible_character_once():
    chance = random.Random(0)
    parts = [*"ab1.,:'’ \t\u00a0\u2028李😍", "n't", "e\u0301", "'s"]
    for _ in range(500):
        text = "".join(chance.choices(parts, k=10))
        assert "".join(text[t.start : t.end] for t in tokenize(text)) == "".join(text.split())


def test_markup_goes_and_spans_move():
    text = "See ⌊>the ⌊/big/⌋ dog>⌋."
    plain = strip_markup(Graph([Node("big", (12, 15)), Node("all", (4, 23))], text=text))
    assert plain.text == "See the big dog."
    assert [plain.text[slice(*node.span)] for node in plain.nodes] == ["big", "the big dog"]


def test_an_address_is_one_token_without_the_punctuation_after_it():
    forms = [token.form for token in tokenize("(https://a.org/b?c=1&d), www.a.no. k.l@a.org. @a")]
    assert forms == [
        "(",
        "https://a.org/b?c=1&d",
        ")",
        ",",
        "www.a.no",
        ".",
        "k.l@a.org",
        ".",
        "@",
        "a",
    ]
