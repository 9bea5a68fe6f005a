import io
import signal
import subprocess
import sys
import time

import pytest
from delphin import eds
from delphin.codecs import simplemrs

from fairseq_eds.cli import COMMANDS
from fairseq_eds.formats import reader
from fairseq_eds.formats.pydelphin import from_eds
from tests import toy
from tests.support import BIN, INPUTS, run

LINE = toy.graphs(1)[0].encode("mrp") + "\n"


def test_a_pipe_through_every_format_loses_nothing():
    steps = " | ".join(f"fairseq-eds convert - --to {f}" for f in ("eds-json", "mrp", "eds", "mrp"))
    text = (INPUTS / "graphs.mrp").read_text("utf-8")
    result = run(
        "bash", "-c", f"{steps} | fairseq-eds score $0 -", INPUTS / "graphs.mrp", stdin=text
    )
    assert result.stdout.splitlines()[1].split()[:4] == ["EDM", *["100.00"] * 3]


def test_simplemrs_converts(tmp_path, cli):
    (tmp_path / "in").write_text("\n".join(mrs for _, mrs in toy.items(3)))
    assert cli("convert", tmp_path / "in").stdout.count("_v_1<") == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "in: No such file"),
        ("Only prose.", "in: this is none of the formats"),
        ("{e2:\n e2:a<0:1>[]\n x:b<[]\n}", "in, line 3: expected a node"),
        ("#7 {e2: e2:a[ARG1 x9]}", "in, line 1, item 7: the edge ARG1 names x9"),
        ("(a / b" + " :ARG1 (a / b" * 5000 + ")" * 5001, "in, line 1: this graph is nested too"),
    ],
    ids=["missing", "prose", "syntax", "dangling", "deep"],
)
def test_bad_input_names_its_place_and_cause(tmp_path, cli, text, cause):
    if text:
        (tmp_path / "in").write_text(text)
    assert cause in cli("convert", tmp_path / "in", status=1).stderr.splitlines()[0]


def test_converting_in_place_never_loses_a_graph(tmp_path, cli):
    path = tmp_path / "graphs"
    path.write_text(LINE + "{broken\n")
    cli("convert", path, "-o", path, status=1)
    assert path.read_text() == LINE + "{broken\n"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_the_old_file(tmp_path, stop):
    (old := tmp_path / "out").write_text("whole")
    command = [BIN / "fairseq-eds", "convert", "-", "-o", old]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(LINE.encode() * (io.DEFAULT_BUFFER_SIZE // 10))
        process.stdin.flush()
        while not any(path.stat().st_size for path in tmp_path.glob(".partial-*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        assert (process.wait(), process.stderr.read()) == (128 + stop, b"")
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(old, "whole")]


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "in").write_text(LINE * 3000)
    result = run("bash", "-c", "fairseq-eds convert in | head -n 1", cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("#toy0\n", "")


def test_scoring_and_converting_import_neither_torch_nor_fairseq():
    program = f"""
import sys
from fairseq_eds.cli import main
path = {str(INPUTS / "graphs.mrp")!r}
assert main(["convert", path]) == main(["score", path, path, "--metric", "smatch"]) == 0
print(sorted({{"torch", "fairseq"}} & set(sys.modules)))
"""
    assert run(sys.executable, "-c", program).stdout.endswith("\n[]\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert f"fairseq-eds {command}" in run("fairseq-eds", command, "-h").stdout.split("example:")[1]


@pytest.mark.parametrize("indent", [False, True])
def test_an_mrs_reads_as_pydelphin_reads_it(indent):
    odd = r"""[ <0:9> "a \"b\"" LTOP: h0 INDEX: e2 [ e SF: PROP ]
        RELS: < [ "_Sell_v_1_rel"<0:4> "sell" LBL: H1 ARG0: e2 [ TENSE: past ] arg1: x3 [ x ] ]
        [ named<5:9> LBL: h4 ARG0: x3 ] [ _a~b/NN_u_unknown<4:5> LBL: h1 ARG0: i9 ]
        [ 'card LBL: h4 CARG: "] \\" ARG0: i7 ] >
        HCONS: < h0 qeq h1 > ICONS: < e2 topic x3 [ x NUM: sg ] > ]""".replace("~", "\xa0")
    for source in [odd, *(mrs for _, mrs in toy.items(20))]:
        expected = from_eds(eds.from_mrs(theirs := simplemrs.decode(source)))
        source = simplemrs.encode(theirs, indent=True) if indent and source != odd else source
        assert reader("simplemrs").decode(source) == expected
