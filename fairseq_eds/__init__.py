"""Parse English into semantic graphs. Importing this loads neither torch nor fairseq."""

from fairseq_eds.errors import Error, InputError, ModelError
from fairseq_eds.files import PathLike
from fairseq_eds.formats.streams import read_graphs, write_graphs
from fairseq_eds.graph import Edge, Graph, Node
lazy from fairseq_eds.parser import Parser
lazy from fairseq_eds.storage.loading import read_model

__version__ = "0.8.0"
__all__ = [
    "Edge",
    "Error",
    "Graph",
    "InputError",
    "ModelError",
    "Node",
    "load",
    "read_graphs",
    "write_graphs",
]

DEFAULT_MODEL = "eds-en"
PRECISIONS = ("auto", "fp32", "int8", "fp16", "bf16")


def load(
    model: PathLike = DEFAULT_MODEL,
    *,
    device: str | None = None,
    bart: str | None = None,
    precision: str = "auto",
) -> Parser:
    """Return a parser for a shipped model's name, an exported file or a fairseq checkpoint.

    *device* defaults to a GPU if there is one. *bart* is a folder with BART's files, for machines
    that cannot reach the Hugging Face hub. *precision* is by default the device's fastest.
    """
    return Parser(read_model(model, bart), device, precision)
