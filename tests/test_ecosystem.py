"""PyDelphin, spaCy and mtool, the real ones."""

import json
import os
import sys

import pytest
import spacy
from delphin import interface, itsdb
from spacy.tokens import DocBin

from fairseq_eds import write_graphs
from fairseq_eds.ecosystem import delphin
from fairseq_eds.formats.pydelphin import from_eds
from tests import toy
from tests.support import content, run

TEXTS = ["Abrams chased Browne.", "It rains."]


def test_code_for_ace_runs_with_our_parser(english):
    expected = list(map(content, english.parse(TEXTS)))
    responses = list(delphin.parse_from_iterable("eds-en", [*TEXTS, "\n", "word " * 2000]))
    found = delphin.parse("eds-en", TEXTS[0]), responses[1]
    assert [content(from_eds(response.result(0).eds())) for response in found] == expected
    assert not responses[2].results() and "1024 tokens" in responses[3]["error"]
    with delphin.EDSParser(results=3) as parser:
        assert isinstance(parser, interface.Processor)
        assert parser.process_item(TEXTS[0], {"i-id": 1})["readings"] == 3


def test_a_test_suite_takes_it_as_its_processor(english, tmp_path):
    toy.write_profile(folder := tmp_path / "profile", items := toy.items(3))
    found = []
    itsdb.TestSuite(folder).process(delphin.EDSParser(), callback=found.append)
    assert [response["input"] for response in found] == [text for text, _ in items]
    assert all(response.result(0).eds().nodes for response in found)


@pytest.mark.parametrize("sentencizer", [False, True])
def test_spacy_puts_graphs_on_sentences(english, sentencizer):
    nlp = spacy.blank("en")
    if sentencizer:
        nlp.add_pipe("sentencizer")
    nlp.add_pipe("fairseq_eds")
    docs = list(nlp.pipe([" ".join(TEXTS), ""]))
    [doc, empty] = (
        DocBin(store_user_data=True)
        .from_bytes(DocBin(docs=docs, store_user_data=True).to_bytes())
        .get_docs(nlp.vocab)
    )
    expected = english.parse_text(doc.text)
    assert [sentence._.graph for sentence in doc.sents] == doc._.graphs == expected
    assert list(doc.sents)[1].char_span(*expected[1].nodes[0].span).text == "rains"
    assert empty._.graphs == [] and doc[:1]._.graph is None


def test_mrp_has_every_key_that_mtool_demands():
    assert {"time", "flavor", "framework"} <= json.loads(toy.graphs(1)[0].encode("mrp")).keys()


@pytest.mark.skipif("MTOOL" not in os.environ, reason="MTOOL names no main.py of cfmrp/mtool")
def test_mtool_validates_and_scores_our_mrp(english, tmp_path, cli):
    golds = toy.graphs(20)
    for gold in golds:
        gold.id = None
    for name, graphs in (("gold", golds), ("system", english.parse(g.text for g in golds))):
        with (tmp_path / name).open("w") as file:
            write_graphs(graphs, file, "mrp")
    mtool = sys.executable, os.environ["MTOOL"], "--read", "mrp"
    assert not run(*mtool, "--validate", "all", tmp_path / "system").stderr
    files = tmp_path / "gold", tmp_path / "system"
    theirs = json.loads(run(*mtool, "--score", "edm", "--gold", *files).stdout)
    ours = json.loads(cli("score", *files, "--preset", "mtool", "--json").stdout)["breakdown"]
    assert theirs["n"] == 20
    assert all(theirs[kind]["c"] == ours[kind]["matched"] > 0 for kind in ("names", "arguments"))
