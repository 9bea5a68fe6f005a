"""Pictures and the HTML report."""

import random
from collections import Counter
from copy import deepcopy
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import pytest

from fairseq_eds import Edge, Error, Graph, Node, read_graphs, write_graphs
from fairseq_eds.drs import sbn
from fairseq_eds.drs.clauses import Clause, to_graph
from tests import toy, toy_drs
from tests.support import HOSTILE, INPUTS

SVG = "{http://www.w3.org/2000/svg}"


def drs(*lines, text=None):
    return to_graph([Clause.of(line) for line in lines], text)


def placed(element, x=0, y=0):
    """Yield each element with the origin of its coordinates."""
    dx, dy = map(int, element.get("transform", "translate(0 0)")[10:-1].split())
    yield element, x + dx, y + dy
    for child in element:
        yield from placed(child, x + dx, y + dy)


def labels(svg):
    return [
        (e.text, left := x + int(e.get("x")), left + int(e.get("textLength")), y + int(e.get("y")))
        for e, x, y in placed(ElementTree.fromstring(svg))
        if e.tag == SVG + "text"
    ]


def assert_legible(svg):
    root, found = ElementTree.fromstring(svg), labels(svg)
    for a, b in combinations(found, 2):
        assert a[2] <= b[1] or b[2] <= a[1] or abs(a[3] - b[3]) >= 16, (a, b)
    width, height = (int(root.get(side)) for side in ("width", "height"))
    assert all(left >= 0 and right <= width and 0 < y < height for _, left, right, y in found)


def test_nodes_stand_over_their_words():
    nodes = [Node("_dog_n_1", (0, 4)), Node("_bark_v_1", (5, 9))]
    svg = Graph(nodes, [Edge(1, "ARG1", 0)], 1, "Dogs bark.")._repr_svg_()
    found = {text: ((left + right) / 2, y) for text, left, right, y in labels(svg)}
    assert list(found) == ["ARG1", "TOP", "Dogs", "bark", ".", "_dog_n_1", "_bark_v_1"]
    for node, word in (("_dog_n_1", "Dogs"), ("_bark_v_1", "bark")):
        assert found[node][0] == found[word][0]
        assert found["ARG1"][1] < found[node][1] < found[word][1]


@pytest.mark.parametrize("seed", range(12))
def test_no_label_of_any_eds_overlaps_another_or_is_lost(seed):
    chance = random.Random(seed)
    graph, gold = (toy.random_graph(chance, chance.randint(1, 25), density=0.2) for _ in range(2))
    graph.text = chance.choice([None, "".join(chance.choices("ab 李\n", k=40))])
    for node in graph.nodes + gold.nodes:
        node.span = chance.choice(
            [None, (start := chance.randint(-2, 40), start + chance.randint(-1, 20))]
        )
    assert_legible(graph.to_svg(gold))
    assert_legible(svg := graph.to_svg())
    drawn = Counter(text for text, *_ in labels(svg))
    assert drawn >= Counter(edge.role for edge in graph.edges)
    assert svg.count('class="node') == len(graph.nodes)


def test_hard_graphs_and_drss_are_legible():
    others = [drs("b1 NOT b2", "b2 NOT b1", "b3 IMP b3 b9", '"a" X', "b4 Y a b c d"), Graph()]
    others += [
        drs(*(f"b{n} NOT b{n + 1}" for n in range(90))),
        sbn.to_graph("Agent -9 NEGATION <1 go.v.01"),
    ]
    for graph in [*read_graphs(INPUTS / "graphs.mrp"), *toy_drs.graphs(8), *others]:
        assert_legible(graph.to_svg())
        assert_legible(graph.to_svg(graph))


def test_boxes_nest():
    svg = drs("b2 REF e1", 'b2 rain "v.01" e1', "b1 NOT b2").to_svg()
    outer, inner = (
        (x, y, x + int(e.get("width")), y + int(e.get("height")))
        for e, x, y in placed(ElementTree.fromstring(svg))
        if e.tag == SVG + "rect" and e.get("stroke") == "#1c2430"
    )
    assert outer[0] < inner[0] < inner[2] < outer[2] and outer[1] < inner[1] < inner[3] < outer[3]
    assert [text for text, *_ in labels(svg)] == ["b1", "¬", "b2", "e1", "rain.v.01(e1)"]


def marked(graph, gold):
    return {text for text, *_ in labels(graph.to_svg(gold))[:-3] if text[0] in "+−≠"}


def test_differences_have_signs_as_well_as_colours():
    nodes = [Node("_dog_n_1", (0, 4)), Node("_bark_v_1", (5, 9)), Node("udef_q", (0, 4))]
    gold = Graph(nodes, [Edge(1, "ARG1", 0), Edge(2, "BV", 0)], 1, "Dogs bark loudly.")
    graph = deepcopy(gold)
    assert not marked(graph, gold)
    graph.nodes[1:] = Node("_bark_n_1", (5, 9)), Node("_loud_a_1", (10, 16))
    graph.edges = [Edge(1, "ARG2", 0), Edge(2, "ARG1", 1)]
    assert marked(graph, gold) == {
        *("≠ _bark_n_1 (gold: _bark_v_1)", "+ _loud_a_1", "− udef_q"),
        *("≠ ARG2 (gold: ARG1)", "+ ARG1", "− BV"),
    }


def test_differences_of_a_drs_ignore_the_names_of_variables():
    gold = drs('b1 dog "n.01" x1', 'b1 bark "v.04" e1', "b1 Agent e1 x1", 'b1 Time e1 "now"')
    graph = drs('b7 dog "n.01" x5', 'b7 bark "v.04" e9', "b7 Theme e9 x5", 'b7 Name x5 "rex"')
    expected = {"≠ Theme(e9, x5) (gold: Agent(e9, x5))", '+ Name(x5, "rex")', '− Time(e9, "now")'}
    assert marked(graph, gold) == expected
    with pytest.raises(Error, match="DRS cannot be marked against EDS"):
        graph.to_svg(Graph())


def hostile_graph(label="a"):
    node = Node(label + HOSTILE, (0, len(HOSTILE)), HOSTILE, properties={HOSTILE: HOSTILE})
    return Graph([node], [Edge(0, HOSTILE, 0)], 0, HOSTILE, HOSTILE)


def test_markup_stays_text_in_a_picture():
    broken = Graph(text="\x01\x0b\ud800\uffff", error=HOSTILE)
    for graph in (hostile_graph(), drs("b1 <script>]]> x1", text=HOSTILE), broken):
        root = ElementTree.fromstring(graph.to_svg())
        assert {e.tag.removeprefix(SVG) for e in root.iter()} <= {
            "svg",
            "g",
            "rect",
            "path",
            "text",
            "title",
        }
        assert all(word in "".join(root.itertext()) for word in HOSTILE.split())


def saved(path, graphs):
    with path.open("w", encoding="utf-8") as file:
        write_graphs(graphs, file, "mrp")
    return path


def test_the_report_is_one_page_in_which_markup_stays_text(tmp_path, cli):
    gold, system = (saved(tmp_path / name, [hostile_graph(name)]) for name in "ab")
    page = cli("compare", gold, f"<b>x</b>={system}", gold, "--html").stdout
    tags, texts, reader = [], [], HTMLParser()
    reader.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    reader.handle_data = texts.append
    reader.feed(page)
    assert not {"script", "b", "img", "link", "src", "href", "onerror"} & set(tags)
    assert (tags.count("table"), tags.count("svg")) == (4, 2)
    assert "<b>x</b>" in texts and f"{HOSTILE} " in texts
    assert "| System" in cli("compare", gold, system, "--html", tmp_path / "report").stdout
    assert "overwrite" in cli("compare", gold, system, "--html", gold, status=1).stderr


def test_the_command(tmp_path, cli):
    graphs = toy.graphs(3)
    path = saved(tmp_path / "graphs", graphs)
    assert cli("draw", path).stdout.count('class="node') == sum(len(g.nodes) for g in graphs)
    second = list(read_graphs(path))[1]
    assert (
        cli("draw", path, "--gold", path, "--item", second.id).stdout
        == second.to_svg(second) + "\n"
    )
    assert "has no graph nine" in cli("draw", path, "--item", "nine", status=1).stderr
    assert "overwrite" in cli("draw", path, "-o", path, status=1).stderr
