"""Counter, and Smatch on SBN."""

import json
import random
from itertools import permutations

import pytest

from fairseq_eds import read_graphs
from fairseq_eds.drs import sbn
from fairseq_eds.drs.clauses import Clause, to_graph, variable_kinds, without_idle_refs
from fairseq_eds.drs.repair import repair
from fairseq_eds.metrics.scores import score
from tests.support import corpus
from tests.toy_drs import clauses


def counts(gold, system):
    total = score([(to_graph(gold), to_graph(system))], release="2.2.0").total()
    return total["matched"], total["system"], total["gold"]


@pytest.mark.parametrize(
    ("gold", "system", "expected"),
    [
        ('b1 auto "n.01" x1', 'b1 car "n.01" x2', (1, 1, 1)),
        ('b1 auto "n.01" x1', 'b1 car "n.02" x1', (0, 1, 1)),
        ('b1 glorp "n.01" x1', 'b1 glorp "n.01" x1; b1 glorp "n.01" x1', (1, 1, 1)),
        ('b1 PartOf x1 "speaker"', 'b1 Part "speaker" x1', (1, 1, 1)),
        ('b1 EQU x1 "now"', 'b1 EQU "now" x1', (1, 1, 1)),
        ('b1 TPR x1 "now"', 'b1 TPR "now" x1', (0, 1, 1)),
        ('b1 EQU "3" "4"', 'b1 EQU "3" "5"', (0, 1, 1)),
        ("b1 Agent x1 x1", "b1 Agent x1 x2", (0, 1, 1)),
        ('b1 REF x1; b2 dog "n.01" x1', 'b1 dog "n.01" x1', (1, 1, 2)),
    ],
)
def test_what_counter_counts(gold, system, expected):
    assert counts(*(repair(clauses(text), "2.2.0")[0] for text in (gold, system))) == expected


def test_an_ill_formed_drs_is_one_wrong_clause_even_at_the_end_of_a_file(tmp_path, cli):
    good = 'b1 REF x1\nb1 dog "n.01" x1\nb1 Agent x1 x1'
    (tmp_path / "gold").write_text(f"{good}\n\n{good}\n")
    (tmp_path / "system").write_text(f"{good}\n\n{good}\nb1 NOT b1")
    result = json.loads(cli("score", tmp_path / "gold", tmp_path / "system", "--json").stdout)
    assert [result[key] for key in ("matched", "system", "gold")] == [2, 3, 4]
    assert result["ill_formed"] == {"system": 1, "gold": 0}
    assert result["breakdown"]["roles"]["recall"] == result["breakdown"]["nouns"]["f1"] == 0.5
    (tmp_path / "system").write_text(good)
    assert (
        "2 gold and 1 system"
        in cli("score", tmp_path / "gold", tmp_path / "system", status=1).stderr
    )


def test_the_count_is_the_best_of_all_mappings():
    chance = random.Random(0)
    boxes, referents = ["b1", "b2", "b3"], ["x1", "x2", "x3", "x4"]

    def draw():
        found = [Clause("IMP", tuple(chance.sample(boxes, 3)))]
        for operator in chance.choices(["Agent", "Theme", "EQU", "EQU"], k=7):
            found.append(Clause(operator, (chance.choice(boxes), *chance.choices(referents, k=2))))
        return repair(found, "2.2.0")[0]

    def facts(found, names):
        renamed = (clause.renamed(names) for clause in without_idle_refs(found))
        return {
            (c.operator, c.box, *(sorted if c.operator == "EQU" else list)(c.terms[1:]))
            for c in renamed
        }

    for _ in range(40):
        gold, system = draw(), draw()
        assert set(variable_kinds(system)) <= {*boxes, *referents}
        expected = facts(gold, {})
        best = max(
            len(expected & facts(system, dict(zip(boxes + referents, b + x, strict=True))))
            for b in permutations(boxes)
            for x in permutations(referents)
        )
        assert counts(gold, system) == (best, len(facts(system, {})), len(expected))


def test_sbn_is_a_mean_over_documents_in_which_the_ill_formed_score_nothing():
    gold = sbn.to_graph('male.n.02 Name "Kim Lee" go.v.01 Theme -1')
    lines = 'male.n.02 Name "Kim" go.v.01 Theme -1', "go.v.01 Theme -1"
    pairs = [(gold, sbn.to_graph(line)) for line in lines]
    assert score(pairs).total()["f1"] == 0.5
    assert score(pairs, preset="plain").total()["f1"] == pytest.approx(3 / 7)


@pytest.mark.parametrize(
    ("gold", "system", "expected"),
    [
        ("2.2.0/gold/dev.txt", "2.2.0/outputs/boxer.dev.txt", (4395, 6066, 6103)),
        ("2.2.0/gold/test.txt", "2.2.0/outputs/boxer.test.txt", (4411, 6115, 6103)),
        # The official scorer climbs to 5,265.
        ("2.2.0/gold/test.txt", "2.2.0/outputs/bert.test.txt", (5266, 5872, 6103)),
        ("3.0.0/dev.txt", "3.0.0/outputs/bert.dev.txt", (7953, 8941, 9185)),
    ],
)
def test_the_counts_of_the_official_scorer(cli, gold, system, expected):
    result = json.loads(
        cli("score", corpus(f"pmb-{gold}"), corpus(f"pmb-{system}"), "--json").stdout
    )
    assert (result["matched"], result["system"], result["gold"]) == expected


def test_the_official_counts_of_each_drs():
    sides = (
        read_graphs(corpus(f"pmb-3.0.0/{name}")) for name in ("dev.txt", "outputs/bert.dev.txt")
    )
    lines = corpus("pmb-3.0.0/outputs/bert.dev.counts").read_text().splitlines()
    for *pair, line in zip(*sides, lines, strict=True):
        total = score([tuple(pair)], release="3.0.0").total()
        assert f"{total['matched']} {total['system']} {total['gold']}" == line


def test_the_official_score_of_sbn(cli):
    files = corpus("pmb-5.1.0/test.sbn"), corpus("pmb-5.1.0/outputs/byt5.test.sbn")
    result = json.loads(cli("score", *files, "--json").stdout)
    assert (round(100 * result["f1"], 1), result["ill_formed"]["system"]) == (93.4, 9)
