"""The ``drs`` task."""

from fairseq.tasks import register_task

from fairseq_eds.graph import DRS, SBN
from fairseq_eds.tasks._graphs import GraphTask


@register_task("drs")
class DrsTask(GraphTask):
    """Parse English into Discourse Representation Structures, as clauses or as SBN."""

    frameworks = (DRS, SBN)
    metric = "f1"
