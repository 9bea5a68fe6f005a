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
        tree = ast.parse(path.read_text("utf-8"))
        for node in tree.body if part in FACADES else ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("fairseq_eds."):
                imported[part] |= {node.module.split(".")[1]} - {part}
    order = list(TopologicalSorter(imported).static_order())
    assert order.index("graph") < order.index("formats") < order.index("cli")
