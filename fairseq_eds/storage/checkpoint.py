"""What the task adds to a fairseq checkpoint, so that the checkpoint parses alone."""

from dataclasses import dataclass
from typing import Any

from fairseq_eds.errors import ModelError, check_version
from fairseq_eds.resources import Resources

FORMAT_VERSION = 1


@dataclass
class TaskState:
    resources: Resources
    network: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        resources = self.resources.to_json()
        return {"format_version": FORMAT_VERSION, "resources": resources, "network": self.network}

    @classmethod
    def from_dict(cls, state: dict[str, Any], where: object) -> "TaskState":
        if "format_version" not in state:
            raise ModelError(f"{where} was not trained with --task eds")
        check_version(where, state["format_version"], FORMAT_VERSION)
        return cls(Resources.from_json(state["resources"]), state["network"])
