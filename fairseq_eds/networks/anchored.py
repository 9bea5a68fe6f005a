"""The anchored network: BART's encoder, a decoder for the nodes, and a linker for the edges."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_eds.networks.bart import BartEncoder
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.decoder import Decoder
from fairseq_eds.networks.embeddings import WordEmbedding
from fairseq_eds.networks.linker import Linker
from fairseq_eds.networks.tensors import IGNORED, Nodes, Source, Target, Words
from fairseq_eds.networks.values import ValueChooser
from fairseq_eds.vocabulary import Vocabulary


class AnchoredNetwork(nn.Module):
    def __init__(self, config: NetworkConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.config, self.vocabulary = config, vocabulary
        labels = vocabulary.labels
        self.encoder = BartEncoder(config.encoder, config.dropout, config.pruned_layers)
        self.words = WordEmbedding(labels, config.encoder.d_model, config.width, config.dropout)
        self.decoder = Decoder(config, labels)
        self.linker = Linker(config, vocabulary)
        self.values = ValueChooser(config.width) if vocabulary.kinds else None

    def encode(self, source: Source) -> Words:
        return self.words(self.encoder(source.pieces), source)

    def forward(self, source: Source, target: Target) -> dict[str, Tensor]:
        """Return the summed cross-entropy of each kind of decision."""
        words = self.encode(source)
        nodes = Nodes(target.end, target.label, target.start)
        numbers = torch.arange(nodes.end.shape[1], device=nodes.end.device).expand_as(nodes.end)
        visible = numbers[:, None] <= numbers[..., None]
        prefixes = self.decoder(words, nodes, numbers, visible, self.decoder.begin(words))
        end, label, start = (tensor.roll(-1, 1) for tensor in nodes)
        counts = target.counts[:, None]
        goes_on, is_node = numbers < counts, (numbers > 0) & (numbers <= counts)
        end_or_stop = torch.where(goes_on, end, source.counts[:, None] + 1)
        links = self.linker(words, nodes, prefixes.state, target.counts)
        if self.values and target.choice is not None:
            logits = self.values(links.vectors.flatten(0, 1)[target.chooser], target.choices)
            # A dev target loses the nodes whose labels training never saw.
            possible = links.edges.gather(3, target.edges[..., None])[..., 0].isfinite()
            others = {"value": _loss(logits, target.choice, target.choice >= 0)}
        else:
            possible = is_node[:, None].expand_as(target.edges)
            others = {
                "top": _loss(links.top, target.top, target.top >= 0),
                "bundle": _loss(links.bundle, target.bundle, is_node),
            }
        return {
            "end": _loss(self.decoder.end(words, prefixes), end_or_stop, numbers <= counts),
            "label": _loss(self.decoder.label(words, prefixes, end), label, goes_on),
            "start": _loss(self.decoder.start(words, prefixes, end, label), start, goes_on),
            "edges": _loss(links.edges, target.edges, is_node[:, None] & possible),
            **others,
        }


def _loss(logits: Tensor, gold: Tensor, counted: Tensor) -> Tensor:
    # A row of padding may allow nothing, and its softmax would be NaN.
    logits = torch.where(counted[..., None], logits, 0.0).flatten(0, -2)
    gold = torch.where(counted, gold, IGNORED).flatten()
    return functional.cross_entropy(logits, gold, ignore_index=IGNORED, reduction="sum")
