"""The anchored network: BART's encoder, a decoder for the nodes, and a linker for the edges."""

from typing import NamedTuple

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


class Decisions(NamedTuple):
    logits: Tensor  # [..., choices]
    gold: Tensor
    counted: Tensor

    def cross_entropy(self) -> Tensor:
        # A row of padding may allow nothing, and its softmax would be NaN.
        logits = torch.where(self.counted[..., None], self.logits, 0.0).flatten(0, -2)
        gold = torch.where(self.counted, self.gold, IGNORED).flatten()
        return functional.cross_entropy(logits, gold, ignore_index=IGNORED, reduction="sum")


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
        made = self.decisions(self.encoder(source.pieces), source, target)
        return {kind: decisions.cross_entropy() for kind, decisions in made.items()}

    def decisions(self, subwords: Tensor, source: Source, target: Target) -> dict[str, Decisions]:
        """Score each choice, given the encoder's *subwords* and the gold choices before it."""
        words = self.words(subwords, source)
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
            others = {"value": Decisions(logits, target.choice, target.choice >= 0)}
        else:
            possible = is_node[:, None].expand_as(target.edges)
            others = {
                "top": Decisions(links.top, target.top, target.top >= 0),
                "bundle": Decisions(links.bundle, target.bundle, is_node),
            }
        return {
            "end": Decisions(self.decoder.end(words, prefixes), end_or_stop, numbers <= counts),
            "label": Decisions(self.decoder.label(words, prefixes, end), label, goes_on),
            "start": Decisions(self.decoder.start(words, prefixes, end, label), start, goes_on),
            "edges": Decisions(links.edges, target.edges, is_node[:, None] & possible),
            **others,
        }
