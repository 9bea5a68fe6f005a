"""All that it takes to build a sequence network again from a checkpoint."""

from dataclasses import dataclass
from typing import Any

from fairseq_eds.networks.bart_decoder import WholeBartShape
from fairseq_eds.networks.lstm import Lstm, LstmShape
from fairseq_eds.networks.sequence import SequenceNetwork
from fairseq_eds.networks.transformer import Transformer
from fairseq_eds.networks.whole_bart import WholeBart
from fairseq_eds.notations.dictionary import SequenceDictionary

_KINDS: dict[str, tuple[type, type]] = {
    "bart": (WholeBart, WholeBartShape),
    "transformer": (Transformer, WholeBartShape),
    "lstm": (Lstm, LstmShape),
}


@dataclass(frozen=True)
class SequenceConfig:
    """With *full_softmax*, the network scores even the entries that no training target has."""

    kind: str
    shape: dict[str, Any]
    dropout: float
    full_softmax: bool

    def network(self, dictionary: SequenceDictionary) -> SequenceNetwork:
        network, shape = _KINDS[self.kind]
        copies = self.kind == "transformer" or self.shape.get("copies")
        written = sorted(set(dictionary.outputs) - set(dictionary.copied if copies else ()))
        outputs = range(self.shape["vocab_size"]) if self.full_softmax else written
        return network(shape(**self.shape), outputs, dictionary.inputs, self.dropout)
