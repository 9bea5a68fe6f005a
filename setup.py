"""Pack a fixed fairseq beside our own package. Metadata is in pyproject.toml."""

import sys
from pathlib import Path

from setuptools import find_namespace_packages, find_packages, setup

sys.path.insert(0, str(Path(__file__).parent))
from fairseq_fixes.pack import pack

PACKED = "build/packed"

pack(Path(PACKED))
setup(
    packages=[
        *find_packages(include=["fairseq_eds*"]),
        "fairseq_eds.checkpoints",
        *find_namespace_packages(PACKED, exclude=["*__pycache__"]),
    ],
    package_dir={
        "fairseq_eds": "fairseq_eds",
        "fairseq_eds.checkpoints": "checkpoints",
        "fairseq": f"{PACKED}/fairseq",
        "fairseq_cli": f"{PACKED}/fairseq_cli",
    },
    package_data={
        "": ["*.yaml", "*.safetensors", "*.md", "*.gz", "LICENSE*", "py.typed"],
        "fairseq_eds.server": ["static/*"],
    },
    include_package_data=False,
)
