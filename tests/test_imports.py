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


def test_no_module_imports_itself_through_others():
    imports = {}
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        body = ast.parse(path.read_bytes()).body
        found = [node for node in body if isinstance(node, ast.ImportFrom) and not node.is_lazy]
        imports[name] = [(node.module, alias.name) for node in found for alias in node.names]
    needs = {
        name: {
            f"{module}.{part}" if f"{module}.{part}" in imports else module
            for module, part in pairs
        }
        for name, pairs in imports.items()
    }
    assert len(list(TopologicalSorter(needs).static_order())) > len(imports)
