"""The shipped model, on text as people write it."""

import sys

import pytest

from fairseq_eds import load, read_graphs
from fairseq_eds.storage.paths import shipped_models
from fairseq_eds.text.tokens import tokenize
from fairseq_eds.validity import problems
from tests.support import INPUTS, content, run

LINES = (INPUTS / "sentences.txt").read_text("utf-8").split("\n")[:-1]


@pytest.fixture(scope="module")
def graphs(english, tmp_path_factory):
    """One graph for each of LINES, from the command."""
    folder = tmp_path_factory.mktemp("english")
    run("fairseq-eds", "parse", INPUTS / "sentences.txt", "--to", "mrp", "-o", "out", cwd=folder)
    return list(read_graphs(folder / "out"))


def without_offsets(graph):
    nodes = [(node.label, node.constant, node.type, node.properties) for node in graph.nodes]
    return nodes, graph.edges, graph.top


def words(graph):
    return {node.label: graph.text[slice(*node.span)] for node in graph.nodes}


def arguments(graph):
    return {(graph.nodes[e.source].label, e.role, graph.nodes[e.target].label) for e in graph.edges}


def test_every_line_gives_one_valid_graph_in_order(english, graphs):
    assert [graph.text for graph in graphs] == LINES
    assert not any(graph.problems() or graph.error for graph in graphs)
    for graph in graphs:
        assert graph.nodes or not any(map(str.isalpha, graph.text))
    assert not graphs[2].nodes
    assert list(map(content, english.parse(LINES))) == list(map(content, graphs))


def test_curly_quotes_and_combining_accents_change_nothing(graphs):
    assert content(graphs[0]) == content(graphs[1])
    assert without_offsets(graphs[8]) == without_offsets(graphs[9])


def test_offsets_count_the_line_as_given(graphs):
    assert "stay" in words(graphs[3]).values()
    assert "opened" in words(graphs[9]).values()
    assert "Zoe\u0308" in [graphs[9].text[slice(*node.span)] for node in graphs[9].nodes]
    assert "李明" in words(graphs[10]).values()
    assert words(graphs[11])["mofy"].startswith("Oct")
    assert "end" in words(graphs[17]).values()


def test_no_word_acts_as_a_special_token_or_as_notation(graphs):
    assert words(graphs[6])["_here_a_1"] == "here"
    assert "node" in words(graphs[7]).values()
    assert not any(node.span == (0, 3) for node in graphs[7].nodes)


def test_case_does_not_matter(graphs):
    assert without_offsets(graphs[12]) == without_offsets(graphs[13])
    assert ("_chase_v_1", "ARG1", "_dog_n_1") in arguments(graphs[12])


def test_questions_fragments_and_commands(english):
    graphs = english.parse(["Did the dog bark?", "A very old oven", "Close the door!"])
    tops = [graph.nodes[graph.top] for graph in graphs]
    assert (tops[0].label, tops[0].properties["SF"]) == ("_bark_v_1", "ques")
    assert tops[1].label == "unknown"
    assert tops[2].properties["SF"] == "comm"


@pytest.mark.parametrize(
    "clause", ["The dog chased the cat. ", "the baker sold every loaf, and the cat slept, and "]
)
def test_a_line_at_the_limit_is_parsed_to_its_end(english, clause):
    times = 1024 // len(tokenize(clause))
    graph = english.parse(clause * times)
    assert not graph.error and not graph.problems()
    assert sum(node.label.startswith("_cat_n") for node in graph.nodes) == times


@pytest.mark.parametrize("name", ["eds-en", "drs-en"])
def test_the_model_is_small_enough_for_git(name):
    assert shipped_models()[name].stat().st_size <= 50_000_000


def test_parsing_imports_nothing_that_is_slow_and_needless(english):
    program = f"""
import sys, fairseq_eds
for model in ("eds-en", "drs-en"):
    fairseq_eds.load(model, device="cpu").parse({[*LINES, "It rains."]!r})
print(sorted({{"fairseq", "scipy", "sympy"}} & set(sys.modules)))
"""
    assert run(sys.executable, "-c", program).stdout == "[]\n"


def test_an_address_is_one_node(graphs):
    spans = {graphs[16].text[slice(*node.span)] for node in graphs[16].nodes}
    assert {"https://example.org/a?b=1&c=2", "kim@example.org"} <= spans


def test_a_name_in_lower_case_is_still_a_name(english):
    graph = english.parse("she works for the world bank in new york")
    assert {"World", "Bank", "York"} <= {node.constant for node in graph.nodes}


def test_drs_en_gives_every_line_a_well_formed_aligned_drs(english):
    for line, drs in zip(LINES, load("drs-en").parse(LINES), strict=True):
        assert not problems(drs, "2.2.0") and not drs.error
        assert drs.nodes or not any(map(str.isalpha, line))
        assert all(line[a:b].strip() for clause in drs.clauses() for [(a, b)] in [clause.spans])


def test_drs_en_has_negation_names_and_senses(english):
    drs = load("drs-en").parse("Zelda didn't buy the piano.")
    words = {(c.operator, *c.terms[1:]): drs.text[slice(*c.spans[0])] for c in drs.clauses()}
    found = {(key[0], next((t for t in key if t[0] == '"'), None)): w for key, w in words.items()}
    assert found["NOT", None] == "n't" and found["Name", '"zelda"'] == "Zelda"
    assert found["buy", '"v.01"'] == "buy" and found["piano", '"n.01"'] == "piano"
