import warnings

import pytest
from delphin import eds, itsdb
from delphin.codecs import simplemrs

from fairseq_eds import Error, read_graphs
from fairseq_eds.data.splits import standard_splits
from fairseq_eds.formats.pydelphin import from_eds
from tests import toy
from tests.support import ROOT, content, corpus, run


def as_pydelphin_gives(folder):
    rows = itsdb.TestSuite(folder)["result"]
    with warnings.catch_warnings(action="ignore"):
        return [content(from_eds(eds.from_mrs(simplemrs.decode(row["mrs"])))) for row in rows]


@pytest.mark.parametrize("compress", [False, True])
def test_a_profile_gives_pydelphins_graphs_with_ids_and_texts(tmp_path, compress):
    items = toy.items(150)
    folder = toy.write_profile(tmp_path / "p", items, compress=compress)
    graphs = list(read_graphs(folder, workers=2))
    assert list(map(content, graphs)) == as_pydelphin_gives(folder)
    assert [(g.id, g.text) for g in graphs] == [(str(n), t) for n, (t, _) in enumerate(items, 10)]


@pytest.mark.parametrize("name", ["mrs", "esd", "psk"])
def test_a_real_profile_gives_pydelphins_graphs(name):
    folder = corpus("erg-2025") / "tsdb/gold" / name
    assert list(map(content, read_graphs(folder))) == as_pydelphin_gives(folder)


def test_only_a_line_feed_ends_a_record(tmp_path):
    text = "The\rdog\u2028saw a@b \\ Kim."
    [graph] = read_graphs(toy.write_profile(tmp_path / "p", [(text, toy.items(1)[0][1])]))
    assert graph.text == text


def test_a_bad_mrs_is_reported_and_the_rest_convert(tmp_path, cli):
    items = toy.items(3)
    items[1] = ("Broken.", "[ TOP: h0 RELS: < [ ] ]")
    folder = toy.write_profile(tmp_path / "p", [*items, ("No analysis.", None)])
    result = cli("convert", folder, "--to", "mrp", status=1)
    assert len(result.stdout.splitlines()) == 2
    assert "result, line 2, item 11: the MRS does not parse" in result.stderr
    assert "converted 2, skipped 1" in result.stderr


def test_virtual_profiles(tmp_path):
    for first_id, name in enumerate("ab"):
        toy.write_profile(tmp_path / name, toy.items(1), first_id)
    (tmp_path / "v").mkdir()
    (tmp_path / "v/virtual").write_text('"b"\n"a"\n')
    assert [graph.id for graph in read_graphs(tmp_path / "v")] == ["1", "0"]
    for name, cause in (("gone", "line 2: the profile gone is missing"), ("v", "contains itself")):
        (tmp_path / "v/virtual").write_text(f'"a"\n"{name}"\n')
        with pytest.raises(Error, match=cause):
            list(read_graphs(tmp_path / "v"))


@pytest.mark.parametrize("part", ["", "a"])
def test_standard_splits_never_train_on_a_test_set(tmp_path, part):
    sections = [f"wsj{number}{part}" for number in ("00", "19", "20", "21", "23")]
    for name in [*sections, "csli", "ecpa", "cb", "rondane", "vm32", "ws214", "petet", "ecpr"]:
        toy.write_profile(tmp_path / "tsdb/gold" / name, [])
    splits, unused = standard_splits(tmp_path, all_domains=True, skip=[])
    assert {split: [path.name for path in paths] for split, paths in splits.items()} == {
        "train": ["csli", *sections[:2]],
        "valid": [sections[2]],
        "test": [sections[3]],
        "valid-other": ["ecpa"],
        "test-cb": ["cb"],
    }
    assert unused == ["ecpr", "petet", "rondane", "vm32", "ws214", sections[4]]


def test_the_script_gets_a_treebank_with_git(tmp_path):
    origin = tmp_path / "origin"
    toy.write_profile(origin / "tsdb/gold/wsj00", toy.items(2))
    for name in ("etc/surface.smi", "irregs.tab", "www/unwanted"):
        (origin / name).parent.mkdir(exist_ok=True)
        (origin / name).write_text("\n")
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.org"
    for step in ("init", "add .", "commit -m treebank", "tag 2025"):
        run(*git, *step.split(), cwd=origin)
    script, target = ROOT / "preprocess/get-treebank.sh", tmp_path / "my erg"
    failed = run(script, target, status=1, ERG_URL=origin.as_uri(), ERG_TAG="1066")
    assert "cannot get the tag 1066" in failed.stderr
    assert list(tmp_path.iterdir()) == [origin]
    run(script, target, ERG_URL=origin.as_uri())
    assert len(list(read_graphs(target / "tsdb/gold/wsj00"))) == 2
    assert {path.name for path in target.iterdir()} == {".git", "etc", "irregs.tab", "tsdb"}


def test_a_profile_that_an_editor_has_saved(tmp_path):
    toy.write_profile(folder := tmp_path / "My Profile", toy.items(3))
    clean = list(read_graphs(folder))
    for table in folder.iterdir():
        table.write_bytes(table.read_text().rstrip().replace("\n", "\r\n").encode("utf-8-sig"))
    assert list(read_graphs(folder)) == clean
