"""The parse command and the API, with the tiny model."""

import json
import os
import pty
import random
import subprocess
import termios
from itertools import cycle, islice

import pytest

import fairseq_eds
from fairseq_eds import Error, read_graphs
from fairseq_eds.formats import FORMATS
from fairseq_eds.text.sentences import split_sentences
from tests.support import BIN, content, environment, run

SENTENCE = "The dog chased Kim."


@pytest.fixture(scope="module")
def parser(trained):
    return fairseq_eds.load(trained.checkpoint)


@pytest.fixture
def parse(trained, cli, tmp_path):
    def call(text, *options, status=0):
        (tmp_path / "in").write_bytes(text.encode())
        result = cli(
            "parse", tmp_path / "in", "--model", trained.checkpoint, *options, status=status
        )
        (tmp_path / "out").write_text(result.stdout, "utf-8")
        result.graphs = list(read_graphs(tmp_path / "out"))
        return result

    return call


@pytest.mark.parametrize("format", FORMATS["eds"])
def test_a_line_past_the_limit_gets_an_error_in_its_place(parse, parser, format):
    result = parse(f"{SENTENCE}\n{'word ' * 1025}\n\n{SENTENCE}", "--to", format, status=1)
    first, refused, blank, last = result.graphs
    assert content(first) == content(last) == content(parser.parse(SENTENCE))
    assert refused.error == "the sentence has more than 1024 tokens"
    assert not refused.nodes and not blank.nodes and not blank.error
    assert result.stderr.endswith(f"in, line 2: {refused.error}\n")


def test_a_file_from_windows_gives_the_same_graphs(parse):
    text = f"{SENTENCE}\n\nLee saw the cat.\n"
    saved = "\ufeff" + text.replace("\n", "\r\n")
    assert parse(saved, "--to", "mrp").stdout == parse(text, "--to", "mrp").stdout


@pytest.mark.parametrize("format", ["mrp", "eds-json"])
def test_confidence_comes_on_request(parse, format):
    assert "confidence" not in parse(SENTENCE, "--to", format).stdout
    [graph] = parse(SENTENCE, "--to", format, "--confidence").graphs
    assert graph.edges and all(0 < part.confidence <= 1 for part in graph.nodes + graph.edges)


def test_n_best_gives_ranked_alternatives(parse):
    graphs = parse(f"{SENTENCE}\n\n", "--n-best", "3", "--to", "mrp").graphs
    assert [graph.id for graph in graphs] == ["1.1", "1.2", "1.3", "2.1"]
    assert graphs[0].score >= graphs[1].score >= graphs[2].score
    assert content(graphs[0]) != content(graphs[1]) != content(graphs[2])


PROSE = """A heading
Zoë 😍 met Dr. Lee.  The dog chased the cat round the oven and then round
Kim. It was Mr.
lee.

Fin"""


def test_split_keeps_offsets_and_joins_wrapped_lines(parse, parser):
    graphs = parse(PROSE, "--split", "--to", "mrp").graphs
    assert [(graph.id, graph.offset, graph.text) for graph in graphs] == [
        ("1@0", 0, "A heading"),
        ("2@0", 0, "Zoë 😍 met Dr. Lee."),
        ("2@20", 20, "The dog chased the cat round the oven and then round\nKim."),
        ("3@5", 5, "It was Mr.\nlee."),
        ("6@0", 0, "Fin"),
    ]
    found = parser.parse_text(PROSE)
    assert [PROSE[g.offset :][: len(g.text)] for g in found] == [graph.text for graph in graphs]


def test_splitting_loses_no_character():
    chance = random.Random(0)
    parts = [
        "Dr. ",
        "It ran",
        " on" * 20,
        ". ",
        "? ",
        "\n",
        "\r\n",
        '"',
        "😍",
        "。",
        " ",
        "(",
        "3.",
    ]
    for _ in range(500):
        text = "".join(chance.choices(parts, k=15))
        lines = text.split("\n")
        found = list(split_sentences(lines))
        assert "".join("".join(s.text for s in found).split()) == "".join(text.split())
        assert all("\n".join(lines[s.line - 1 :])[s.offset :].startswith(s.text) for s in found)


def test_results_come_while_the_input_is_still_open_and_progress_shows_on_a_terminal(trained):
    terminal, far_end = pty.openpty()
    termios.tcsetwinsize(far_end, (24, 80))
    command = [BIN / "fairseq-eds", "parse", "--model", trained.checkpoint, "--to", "mrp"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": far_end}
    with subprocess.Popen(command, text=True, env=environment(), **pipes) as process:
        for text in (SENTENCE, "Lee saw Kim."):
            print(text, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["input"] == text
        process.terminate()
        assert process.wait() == 143
    assert b" sentences" in os.read(terminal, 10_000)


def test_nothing_but_results_is_printed_into_pipes(trained):
    result = run("fairseq-eds", "parse", "--model", trained.checkpoint, stdin=SENTENCE)
    assert result.stdout.startswith("{e") and not result.stderr


def test_bad_requests_name_their_cause(parse, tmp_path):
    for options, cause in [
        (["--confidence"], "needs --to mrp"),
        (["--device", "abacus"], "cannot use the device abacus"),
        (["--beam", "1000"], "between 1 and 64"),
        (["-o", tmp_path / "in"], "would overwrite"),
    ]:
        [line] = parse(SENTENCE, *options, status=1).stderr.splitlines()
        assert cause in line


def test_the_api_streams_an_endless_input_in_order(parser):
    texts = [SENTENCE, "", "Kim saw Lee."]
    assert [graph.text for graph in islice(parser.stream(cycle(texts)), 6)] == texts * 2


def test_the_api_refuses_what_is_no_sentence(parser):
    assert parser.parse([]) == []
    with pytest.raises(TypeError, match="not list"):
        parser.parse([["Kim", "saw"]])
    with pytest.raises(Error, match="between 1 and"):
        parser.parse(SENTENCE, beam=0)


def test_a_graph_converts_with_one_call(parser):
    graph = parser.parse(SENTENCE)
    eds = graph.to_delphin()
    assert eds[eds.top].predicate == "_chase_v_1"
    assert graph.to_penman().instances()[0].target == "_chase_v_1"
