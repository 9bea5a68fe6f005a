"""An LSTM encoder-decoder with general attention and input feeding (Luong et al. 2015)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils import rnn

from fairseq_eds.errors import Error
from fairseq_eds.networks.copying import CopyingOutput
from fairseq_eds.networks.layers import Dropout, hide
from fairseq_eds.networks.sequence import Memory, SequenceNetwork, State, positions
from fairseq_eds.text.subwords import PAD, UNK


@dataclass(frozen=True)
class LstmShape:
    vocab_size: int
    width: int
    layers: int
    copies: bool = False

    def __post_init__(self) -> None:
        if self.width < 2 or self.width % 2 or self.layers < 1:
            raise Error("an LSTM needs a layer, and an even width for its two directions")


class Lstm(SequenceNetwork):
    max_length = 4096

    def __init__(
        self, shape: LstmShape, outputs: Sequence[int], inputs: Sequence[int], dropout: float
    ) -> None:
        super().__init__(shape.vocab_size, outputs, inputs)
        width, layers, self.copies = shape.width, shape.layers, shape.copies
        # Row 0 is for all that training never shows.
        self.sources = nn.Embedding(len(inputs) + 1, width)
        self.encoder = nn.LSTM(
            width, width // 2, layers, True, True, dropout * (layers > 1), bidirectional=True
        )
        self.bridge = nn.Linear(2 * width, 2 * width)
        self.targets = nn.Embedding(len(outputs), width)
        self.cells = nn.ModuleList(
            nn.LSTMCell(width if layer else 2 * width, width) for layer in range(layers)
        )
        self.keys = nn.Linear(width, width, bias=False)
        self.mix = nn.Linear(2 * width, width)
        self.scores = (CopyingOutput if self.copies else nn.Linear)(width, len(outputs))
        self.dropout = Dropout(dropout)

    def encode(self, source: Tensor) -> Memory:
        real = source != PAD
        vectors, lengths = (
            self.dropout(self.sources(self.slots[self.known(source)] + 1)),
            real.sum(1).cpu(),
        )
        packed, last = self.encoder(rnn.pack_padded_sequence(vectors, lengths, True, False))
        words, _ = rnn.pad_packed_sequence(packed, True, total_length=source.shape[1])
        # [2, layers * directions, B, D / 2] to [B, layers, 2 * D]
        ends = torch.stack(last).unflatten(1, (-1, 2)).permute(3, 1, 0, 2, 4).flatten(2)
        return {
            "words": words,
            "keys": self.keys(words),
            "real": real,
            "copies": positions(source, self.outputs, source),
            "start": self.bridge(ends).tanh(),
        }

    def decode(self, previous: Tensor, memory: Memory, state: State | None) -> Tensor:
        sentences, state = len(memory["real"]), {} if state is None else state
        if not state:
            state["cells"] = memory["start"].repeat_interleave(len(previous) // sentences, 0)
            state["fed"] = torch.zeros_like(state["cells"][:, 0].chunk(2, 1)[0])
        pairs = [layer.chunk(2, 1) for layer in state["cells"].unbind(1)]
        steps = [state["fed"]]
        for vector in self.dropout(
            self.targets(previous.where(previous < len(self.outputs), UNK))
        ).unbind(1):
            x = torch.cat([vector, steps[-1]], 1)
            for layer, cell in enumerate(self.cells):
                pairs[layer] = cell(self.dropout(x) if layer else x, pairs[layer])
                x = pairs[layer][0]
            scores = x.view(sentences, -1, x.shape[1]) @ memory["keys"].mT
            context = hide(scores, memory["real"][:, None]).softmax(2) @ memory["words"]
            steps.append(self.dropout(self.mix(torch.cat([x, context.view(x.shape)], 1)).tanh()))
        state.update(cells=torch.stack([torch.cat(pair, 1) for pair in pairs], 1), fed=steps[-1])
        states = torch.stack(steps[1:], 1)
        return self.scores(states, memory) if self.copies else self.scores(states)
