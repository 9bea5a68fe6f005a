"""Whatever a file holds, each command gives a result or one of our errors."""

import gzip
import random
import shutil
from contextlib import suppress

import pytest

from fairseq_eds import Edge, Error, Graph, InputError, Node, read_graphs
from fairseq_eds.corpus.items import read_items
from fairseq_eds.drs import sbn
from fairseq_eds.formats import FORMATS
from fairseq_eds.formats.streams import as_file
from fairseq_eds.lexicon.grammar import read_grammar
from fairseq_eds.metrics import programming
from fairseq_eds.metrics.scores import score
from fairseq_eds.sequences.glove import read_vectors
from fairseq_eds.validity import problems, repaired
from tests import toy, toy_drs

EDS, DRS = toy.graphs(1)[0], toy_drs.graphs(1)[0]
SBN = 'male.n.02 Name "Kim Lee" NEGATION <1 time.n.08 TPR now snore.v.01 Agent -2 Time -1'
SAMPLES = {
    **{name: as_file(EDS, name).encode() for name in FORMATS["eds"]},
    "simplemrs": toy.items(1)[0][1].encode(),
    "clauses": as_file(DRS, "clauses").encode(),
    "sbn": f"p00/d0001\nKim Lee did not snore.\n{SBN}\n\nGo.\tgo.v.01\n".encode(),
    "fairseq": f"S-0\tHi.\nH-0\t-1\tx\nD-0\t-1\t{EDS.encode().replace(chr(10), '')}\n".encode(),
}
PIECES = [
    *(bytes([c]) for c in b'"()[]{}<>:/,~%#@\\ \n\r\t-0\0\xff'),
    b"null",
    b"9" * 30,
    b"[" * 3000,
]
PIECES += ["é李²\u2028".encode(), b"1e999", b"\\ud800", b"b1", b"NOT", b"-1", b"<2"]


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(data) + 1)
        other = chance.randrange(len(data) + 1)
        piece = chance.choice([b"", chance.choice(PIECES), data[other : other + 12]])
        data = data[:start] + piece + data[start + chance.choice([0, 1, 2, 9]) :]
    return data


@pytest.mark.parametrize("name", SAMPLES)
def test_what_a_damaged_file_still_holds_can_be_used(tmp_path, name):
    chance, errors, count = random.Random(name), [], 0
    for _ in range(250):
        (tmp_path / "file").write_bytes(damaged(SAMPLES[name], chance))
        graphs = []
        with suppress(InputError):
            graphs += read_graphs(
                tmp_path / "file", chance.choice([name, None]), on_error=errors.append
            )
        for graph in graphs:
            count += 1
            with suppress(Error):
                for format in FORMATS[graph.framework]:
                    as_file(graph, format).encode()
                graph.to_svg(graph)
                score([(graph, graph)])
            if graph.framework != "eds":
                assert not problems(repaired(graph, "2.2.0")[0], "2.2.0")
    assert count > 10


def test_damaged_profiles(tmp_path):
    chance, count = random.Random(1), 0
    toy.write_profile(clean := tmp_path / "clean", toy.items(2))
    for number in range(150):
        folder = shutil.copytree(clean, tmp_path / str(number))
        table = chance.choice(sorted(folder.iterdir()))
        table.write_bytes(damaged(table.read_bytes(), chance))
        with suppress(InputError):
            count += len(list(read_graphs(folder, on_error=lambda error: None)))
    assert 50 < count < 300


def test_damaged_text_vectors_and_grammars(tmp_path):
    chance, refused = random.Random(2), 0
    (tmp_path / "etc").mkdir()
    readers = {
        "text.gz": (
            gzip.compress(b"It rains. " * 9),
            lambda p: list(read_items([p], "utf-8", True)),
        ),
        "text": (b"Dr. Lee left. She\nran.\n\nEnd", lambda p: list(read_items([p], "utf-8", True))),
        "glove": (b"dog 1 2\ncat 0.5 -1\n", lambda p: read_vectors(p, {"dog", "cat"}, 2)),
        "etc/surface.smi": (
            b"predicates:\n  _dog_n_1 : ARG0 x.\n",
            lambda p: read_grammar(tmp_path),
        ),
    }
    for name, (data, read) in readers.items():
        for _ in range(100):
            (tmp_path / name).write_bytes(damaged(data, chance))
            try:
                read(tmp_path / name)
            except Error:
                refused += 1
    assert 50 < refused < 350


def alike(chance, size, degree=3):
    """All nodes have one label and all edges one role, which is the hardest case for matching."""
    edges = {Edge(a, "ARG1", chance.randrange(size)) for a in range(size) for _ in range(degree)}
    return Graph([Node("a")] * size, list(edges), id="hard")


@pytest.mark.parametrize(
    ("size", "cause"),
    [(40, r"between \d+ and \d+"), (300, "between"), (4000, "could agree"), (6000, "5,000 nodes")],
)
def test_a_hostile_pair_is_named_with_its_bounds_or_refused(monkeypatch, size, cause):
    monkeypatch.setattr(programming, "SECONDS_PER_PAIR", 0.5)
    chance = random.Random(size)
    with pytest.raises(Error, match=f"item hard: .*{cause}"):
        score([(alike(chance, size), alike(chance, size))], "smatch")


def test_sbn_spells_out_as_clauses():
    clauses = list(map(str, sbn.to_clauses(sbn.to_graph(SBN))))
    assert {'b1 Name x1 "Kim Lee"', "b1 NEGATION b2", 'b2 TPR x2 "now"', "b2 Agent x3 x1"} < set(
        clauses
    )
