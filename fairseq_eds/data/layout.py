"""The files in a folder of prepared data."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_eds.errors import InputError, check_version
from fairseq_eds.graph import DRS, EDS, SBN
from fairseq_eds.resources import Resources

# Version 2 added the flat notations and DRS.
FORMAT_VERSION = 2
SOURCE, TARGET = "text", "graph"
GOLD_FORMATS = {EDS: "mrp", DRS: "clauses", SBN: "sbn"}


@dataclass(frozen=True)
class Layout:
    folder: Path

    @property
    def manifest(self) -> Path:
        return self.folder / "prepared.json"

    @property
    def resources(self) -> Path:
        return self.folder / "resources.json"

    def dictionary(self, side: str) -> Path:
        return self.folder / f"dict.{side}.txt"

    def binaries(self, split: str, side: str) -> Path:
        return self.folder / f"{split}.{SOURCE}-{TARGET}.{side}"

    def gold(self, split: str, framework: str) -> Path:
        return self.folder / f"{split}.{GOLD_FORMATS[framework]}"

    def text(self, split: str, side: str) -> Path:
        return self.folder / f"{split}.{side}"

    def read_manifest(self) -> dict[str, Any]:
        if not self.manifest.is_file():
            raise InputError(self.folder, "no prepared data here; run fairseq-eds prepare first")
        try:
            manifest = json.loads(self.manifest.read_bytes())
        except ValueError as error:
            raise InputError(self.manifest, f"bad JSON: {error}") from None
        check_version(self.folder, manifest.get("format_version"), FORMAT_VERSION)
        return manifest

    def splits(self) -> list[str]:
        manifest = self.read_manifest()
        if "splits" not in manifest:
            raise InputError(self.folder, "fairseq-eds prepare was interrupted; run it again")
        return list(manifest["splits"])

    def read_resources(self) -> Resources:
        self.splits()
        return Resources.from_json(self.resources.read_text("utf-8"))
