"""The ``eds`` task."""

from fairseq.tasks import register_task

from fairseq_eds.graph import EDS
from fairseq_eds.tasks._graphs import GraphTask


@register_task("eds")
class EdsTask(GraphTask):
    """Parse English into Elementary Dependency Structures."""

    frameworks = (EDS,)
    metric = "edm"
