"""Run the real commands, and find the inputs."""

import os
import re
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
INPUTS = ROOT / "tests/inputs"
BIN = Path(sys.executable).parent
HOSTILE = """<script>alert(1)</script> "a" 'b' ]]> &amp; <img/src=x/onerror=alert(2)>"""
TASK = ["--user-dir", "fairseq_eds", "--task", "eds"]
TINY_BART = [
    "--embed-dim",
    "16",
    "--layers",
    "1",
    "--attention-heads",
    "2",
    "--ffn-embed-dim",
    "16",
]
TINY = [
    *("--decoder-embed-dim", "32", "--decoder-attention-heads", "2"),
    *("--decoder-ffn-embed-dim", "32", "--decoder-layers", "1", "--graph-layers", "1"),
]
HALF = "--decoder-embed-dim", "16", "--decoder-attention-heads", "1"


def environment(**variables):
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "OMP_NUM_THREADS": "1"} | variables


def run(*command, stdin="", status=0, cwd=None, **variables):
    result = subprocess.run(
        list(map(str, command)),
        input=stdin.encode(),
        capture_output=True,
        cwd=cwd,
        env=environment(**variables),
        timeout=600,
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    assert result.returncode == status, result.stderr[-3000:] + result.stdout[-1000:]
    assert "Traceback" not in result.stderr
    assert "nanobind: leaked" not in result.stderr
    return result


def corpus(name):
    """Return a public data set, which is not part of this repository."""
    path = Path(os.environ.get("FAIRSEQ_EDS_DATA", ROOT / "data")) / name
    if not path.exists():
        pytest.skip(f"FAIRSEQ_EDS_DATA has no {name}")
    return path


def content(graph):
    """Return what a graph says, whatever the order of its nodes."""
    nodes = [
        (n.label, n.span, n.constant, n.type, tuple(sorted(n.properties.items())))
        for n in graph.nodes
    ]
    edges = Counter((nodes[e.source], e.role, nodes[e.target]) for e in graph.edges)
    return Counter(nodes), edges, None if graph.top is None else nodes[graph.top]


@contextmanager
def serving(*options, log=""):
    """Yield a server's address. In the end it must have said no more than *log*."""
    command = ["fairseq-eds", "serve", "--port", "0", *options]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.fullmatch(r".*serving at (\S+)\n", process.stderr.readline())[1]
        finally:
            process.terminate()
        assert process.communicate(timeout=60)[1] == log
