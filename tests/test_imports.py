"""The package's parts depend on each other one way."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter

from tests.support import ROOT

PACKAGE = ROOT / "fairseq_eds"
# The API and a graph's methods hand over to other parts, which they import only when called.
FACADES = {"__init__", "graph"}


def test_no_two_parts_import_each_other():
    imported = defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if not isinstance(node, ast.ImportFrom) or (node.is_lazy and part in FACADES):
                continue
            if node.module.startswith("fairseq_eds."):
                imported[part] |= {node.module.split(".")[1]} - {part}
    order = list(TopologicalSorter(imported).static_order())
    assert order.index("graph") < order.index("formats") < order.index("cli")
