"""Time each interface beside its peers, on the same input and cores. Run nothing else meanwhile."""

import argparse
import os
from pathlib import Path

from measuring import Table
from rows import Rows

GROUPS = [name for name in vars(Rows) if not name.startswith("_")]

parser = argparse.ArgumentParser(prog="python scripts/bench", description=__doc__)
parser.add_argument("treebank", type=Path, help="the ERG's folder")
parser.add_argument("--only", nargs="+", choices=GROUPS, help="default: all but gpu")
parser.add_argument("--rounds", type=int, default=3, help="default: 3")
parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for its inputs")
parser.add_argument("--counter", type=Path, help="counter.py of RikVN/DRS_parsing")
parser.add_argument("--clauses", type=Path, nargs=2, metavar=("GOLD", "SYSTEM"), help="for Counter")
options = parser.parse_args()

# An installed package has its bytecode, and so must ours and the peers' scripts.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
rows = Rows(options, Table(options.rounds))
for group in options.only or [name for name in GROUPS if name != "gpu"]:
    getattr(rows, group)()
