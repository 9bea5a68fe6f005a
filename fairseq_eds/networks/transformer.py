"""A Transformer (Vaswani et al. 2017) with its norms first, and with copy attention."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairseq_eds.networks.bart import BartLayer
from fairseq_eds.networks.bart_decoder import DecoderLayers, WholeBartShape, steps_done
from fairseq_eds.networks.copying import CopyingOutput
from fairseq_eds.networks.layers import Dropout
from fairseq_eds.networks.sequence import Memory, SequenceNetwork, State, positions
from fairseq_eds.text.subwords import PAD, UNK


class Transformer(SequenceNetwork):
    copies = True

    def __init__(
        self, shape: WholeBartShape, outputs: Sequence[int], inputs: Sequence[int], dropout: float
    ) -> None:
        super().__init__(shape.vocab_size, outputs, inputs)
        width, self.max_length = shape.d_model, shape.max_position_embeddings - 1
        self.sources = nn.Embedding(len(inputs) + 1, width)
        self.encoder = nn.ModuleList(
            BartLayer(shape, dropout, norm_first=True) for _ in range(shape.encoder_layers)
        )
        self.encoder_norm = nn.LayerNorm(width)
        self.targets = nn.Embedding(len(outputs), width)
        self.decoder = DecoderLayers(shape, dropout, norm_first=True)
        self.decoder_norm = nn.LayerNorm(width)
        self.scores = CopyingOutput(width, len(outputs), width**-0.5)
        self.dropout = Dropout(dropout)

    def encode(self, source: Tensor) -> Memory:
        x, real = self._placed(self.sources(self.slots[self.known(source)] + 1), 0), source != PAD
        for layer in self.encoder:
            x = layer(x, real)
        words, copies = self.encoder_norm(x), positions(source, self.outputs, source)
        return self.decoder.remember(words) | {"real": real, "words": words, "copies": copies}

    def decode(self, previous: Tensor, memory: Memory, state: State | None) -> Tensor:
        vectors = self.targets(previous.where(previous < len(self.outputs), UNK))
        x = self.decoder(self._placed(vectors, steps_done(memory, state)), memory, state)
        return self.scores(self.decoder_norm(x), memory)

    def _placed(self, x: Tensor, first: int) -> Tensor:
        """Add sinusoids for the positions from *first* on."""
        places = torch.arange(first, first + x.shape[1], device=x.device)[:, None]
        columns = torch.arange(x.shape[2], device=x.device)
        angles = places * 1e-4 ** (columns // 2 * 2 / x.shape[2]) + columns % 2 * torch.pi / 2
        return self.dropout(x + angles.sin().to(x.dtype))
