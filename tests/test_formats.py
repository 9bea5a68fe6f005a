import gzip
import io
import json
import random

import penman
import pytest
from delphin.codecs import eds as native
from delphin.codecs import edsjson, edspenman

from fairseq_eds import Edge, Graph, InputError, Node, read_graphs, write_graphs
from fairseq_eds.formats import FORMATS, reader
from fairseq_eds.formats.pydelphin import from_eds
from fairseq_eds.metrics.scores import score
from tests import toy
from tests.support import INPUTS, content

HARD = list(read_graphs(INPUTS / "graphs.mrp"))
PYDELPHIN = {"eds": native, "eds-json": edsjson, "penman": edspenman}
each_format = pytest.mark.parametrize("format", FORMATS["eds"])


def dumped(graphs, format):
    write_graphs(graphs, file := io.StringIO(), format)
    return file.getvalue()


def loaded(tmp_path, data, name="graphs", **options):
    (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return list(read_graphs(tmp_path / name, **options))


@each_format
def test_hard_graphs_survive_and_score_one(tmp_path, format):
    back = loaded(tmp_path, dumped(HARD, format))
    assert [(g.id, content(g)) for g in back] == [(g.id, content(g)) for g in HARD]
    for metric in ("edm", "smatch"):
        assert score(list(zip(HARD, back, strict=True)), metric).total()["f1"] == 1


@each_format
def test_random_graphs_with_any_characters_survive(tmp_path, format):
    chance = random.Random(1)
    parts = [*'a"\\/:<>,()[]{}#|~%^ \t\n\u2028é😍', "%3A", "-of", "::", "_1", '")']

    def junk():
        return "".join(chance.choices(parts, k=chance.randint(1, 4)))

    graphs = []
    for _ in range(300):
        labels = [junk() for _ in range(3)]
        graphs.append(graph := toy.random_graph(chance, chance.randrange(7), labels))
        graph.id, graph.text = junk(), junk()
        for node in graph.nodes[::2]:
            node.type, node.properties = "x", {"NUM": junk()}
    back = loaded(tmp_path, dumped(graphs, format))
    for graph, found in zip(graphs, back, strict=True):
        assert (found.id, content(found)) == (graph.id, content(graph))
        assert found.text == (None if format == "eds" else graph.text)


@each_format
def test_a_long_chain_survives(tmp_path, format):
    nodes = [Node("a", (n, n + 1)) for n in range(3000)]
    edges = [Edge(n, "ARG1", n + 1) for n in range(2999)]
    graph = Graph(nodes, edges, 1500)
    assert content(*loaded(tmp_path, dumped([graph], format))) == content(graph)


@each_format
def test_a_refusal_and_an_empty_file_survive(tmp_path, format):
    assert loaded(tmp_path, dumped([Graph(error="too long")], format))[0].error == "too long"
    assert loaded(tmp_path, dumped([], format)) == []


@pytest.mark.parametrize("format", PYDELPHIN)
def test_pydelphin_reads_our_files(format):
    graphs = toy.graphs(10)
    theirs = PYDELPHIN[format].loads(dumped(graphs, format))
    assert [content(from_eds(graph)) for graph in theirs] == list(map(content, graphs))


@pytest.mark.parametrize("indent", [True, None])
@pytest.mark.parametrize("format", PYDELPHIN)
def test_we_read_pydelphins_files(tmp_path, format, indent):
    graphs = toy.graphs(10)
    text = PYDELPHIN[format].dumps([graph.to_delphin() for graph in graphs], indent=indent)
    assert list(map(content, loaded(tmp_path, text))) == list(map(content, graphs))


def test_penman_reads_every_hard_graph():
    theirs = penman.loads(dumped(HARD, "penman"))
    for ours, graph in zip(HARD[:-1], theirs[:-1], strict=True):
        assert len(graph.instances()) == len(ours.nodes)
        assert graph == ours.to_penman()
    assert HARD[-1].to_penman().triples == []


SAVED = {
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}


@each_format
@pytest.mark.parametrize("way", SAVED)
def test_files_as_editors_save_them(tmp_path, format, way):
    text = dumped(HARD, format)
    assert loaded(tmp_path, SAVED[way](text)) == loaded(tmp_path, text)


def test_gzip_and_other_encodings(tmp_path):
    graphs = [Graph([Node("_café_n_1", (0, 4))], id="1")]
    text = dumped(graphs, "eds")
    assert loaded(tmp_path, gzip.compress(text.encode()), "My Graphs.EDS.GZ") == graphs
    for encoding in ("latin-1", "utf-16"):
        with pytest.raises(InputError, match=r"line \d.*--encoding"):
            loaded(tmp_path, text.encode(encoding))
        assert loaded(tmp_path, text.encode(encoding), encoding=encoding) == graphs


@each_format
def test_a_file_that_is_cut_short_is_an_error(tmp_path, format):
    with pytest.raises(InputError, match="line"):
        loaded(tmp_path, dumped(toy.graphs(2), format)[:-2].rstrip())


def test_a_top_that_names_no_node_is_found_in_a_last_line_without_newline(tmp_path):
    bad = json.dumps({"id": "lost", "tops": [7], "nodes": [{"id": 0, "label": "a"}]})
    with pytest.raises(InputError, match="graphs, line 2, item lost: the top names 7"):
        loaded(tmp_path, dumped(HARD[:1], "mrp") + bad)


@pytest.mark.parametrize("format", [*FORMATS["eds"], "simplemrs"])
def test_damage_gives_our_error_and_no_other(tmp_path, format):
    chance = random.Random(2)
    text = toy.items(1)[0][1] if format == "simplemrs" else dumped(toy.graphs(1), format)
    errors = []
    for _ in range(400):
        place = chance.randrange(len(text))
        damaged = text[:place] + chance.choice(["", *'"()[]{}:/,~0 ']) + text[place + 2 :]
        loaded(tmp_path, damaged, format=format, on_error=errors.append)
    assert len(errors) > 50


def test_fairseq_output_is_put_in_order_and_gives_the_best_graph(tmp_path):
    lines = [
        "2026-01-01 10:00:00 | INFO | fairseq_cli.generate | loading",
        "S-10\t Rain\tfalls",
        "D-10\t-0.1\t{e2: e2:best<1:5>[]}",
        "D-10\t-0.9\t{e2: e2:second<1:5>[]}",
        "S-9\t",
        "D-9\t0.0\t{}",
    ]
    empty, rain = loaded(tmp_path, "\n".join(lines))
    assert empty == Graph(text="")
    assert rain == Graph([Node("best", (1, 5))], top=0, text=" Rain\tfalls")
    with pytest.raises(InputError, match="line 5: this sentence has no D- line"):
        loaded(tmp_path, "\n".join(lines[:-1]))


@pytest.mark.parametrize("format", ["mrp", "eds-json"])
def test_json_keeps_confidences(format):
    graph = Graph([Node("a", confidence=0.5), Node("b")], [Edge(0, "ARG1", 1, 0.25)])
    back = reader(format).decode(graph.encode(format))
    assert [node.confidence for node in back.nodes] == [0.5, None]
    assert back.edges[0].confidence == 0.25
