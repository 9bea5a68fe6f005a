"""Imports point one way."""

import ast
from graphlib import TopologicalSorter

from tests.support import ROOT


def test_no_module_imports_itself_through_others():
    imports = {}
    for path in (ROOT / "fairseq_eds").rglob("*.py"):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        found = [
            node for node in ast.parse(path.read_bytes()).body if isinstance(node, ast.ImportFrom)
        ]
        imports[name] = [(node.module, alias.name) for node in found for alias in node.names]
    needs = {
        name: {
            f"{module}.{part}" if f"{module}.{part}" in imports else module
            for module, part in pairs
        }
        for name, pairs in imports.items()
    }
    assert len(list(TopologicalSorter(needs).static_order())) > len(imports)
