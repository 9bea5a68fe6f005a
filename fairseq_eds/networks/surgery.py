"""Remove the encoder's least useful heads and neurons, and let the others stand in for them.

This is the Optimal Brain Surgeon (Hassibi and Stork 1993) on the matrix that ends each half of a
layer. The loss's curvature is taken as that of the matrix's inputs times that of its outputs.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.bart import BartLayer, LayerSize
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.tensors import Source, Target

# The share of each input's variance that is taken for noise.
_DAMPING = 0.01


def pruned(
    network: AnchoredNetwork, batches: Iterable[tuple[Source, Target]], share: float
) -> tuple[NetworkConfig, dict[str, Tensor]]:
    """Return a network whose encoder has at most this *share* of BART's matrices, if any can."""
    shape, weights = network.config.encoder, dict(network.state_dict())
    unit = shape.d_model // shape.encoder_attention_heads
    layers = [layer for layer in network.encoder.layers if isinstance(layer, BartLayer)]
    pairs = [(_Half(x.inputs, x.output, unit), _Half(x.fc1, x.fc2, unit)) for x in layers]
    halves = [half for pair in pairs for half in pair]
    _observe(network, halves, batches)
    whole = shape.encoder_layers * (4 * shape.d_model + 2 * shape.encoder_ffn_dim)
    while sum(half.size for half in halves) > share * whole:
        if not (removable := [half for half in halves if len(half.kept) > unit]):
            break
        min(removable, key=lambda half: half.price).remove_cheapest()
    names = {module: name for name, module in network.named_modules()}
    for half in halves:
        for layer, (weight, bias) in half.result().items():
            weights |= {f"{names[layer]}.weight": weight, f"{names[layer]}.bias": bias}
    sizes = tuple(LayerSize(len(a.kept) // unit, len(b.kept)) for a, b in pairs)
    return replace(network.config, pruned_layers=sizes), weights


class _Half:
    """Attention or a feed-forward block. It loses *unit* inputs of its *last* matrix at a time."""

    def __init__(self, first: nn.Linear, last: nn.Linear, unit: int) -> None:
        self._first, self._last, self._unit = first, last, unit
        self._parts = first.out_features // last.in_features
        self._count, self._sums = 0, torch.zeros(last.in_features)
        self._products = torch.zeros(last.in_features, last.in_features)
        self._curvature = torch.zeros(last.out_features, last.out_features)
        self.kept = torch.arange(last.in_features)

    @property
    def size(self) -> int:
        return (self._parts + 1) * len(self.kept)

    def watch(self) -> RemovableHandle:
        return self._last.register_forward_hook(self._note)

    def _note(self, layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        x = inputs[0].detach()
        self._count += len(x)
        self._sums += x.sum(0)
        self._products.addmm_(x.T, x)
        output.requires_grad_().register_hook(self._note_gradient)

    def _note_gradient(self, gradient: Tensor) -> None:
        self._curvature.addmm_(gradient.T, gradient)

    def begin(self) -> None:
        """Once all has been watched, find what is cheapest to remove, and its ``price``."""
        self._means = self._sums.double() / self._count
        covariance = self._products.double() / self._count - self._means.outer(self._means)
        variances = covariance.diagonal()
        variances += _DAMPING * (variances + variances.median()) + 1e-12
        self._inverse = torch.cholesky_inverse(torch.linalg.cholesky(covariance)).float()
        self._weight = self._last.weight.detach().clone()
        self._find_cheapest()

    def _find_cheapest(self) -> None:
        weighted = self._curvature @ self._weight
        if self._parts > 1:  # A head's inputs go together.
            groups = torch.arange(len(self.kept)).view(-1, self._unit)
        else:
            costs = (weighted * self._weight).sum(0) / self._inverse.diagonal()
            groups = costs.topk(min(self._unit, len(costs)), largest=False).indices[None]
        blocks = self._inverse[groups[:, :, None], groups[:, None]]
        losses = weighted.T[groups] @ self._weight.T[groups].mT
        cost, best = torch.linalg.solve(blocks, losses).diagonal(0, 1, 2).sum(1).min(0)
        self._cheapest, self.price = groups[best], float(cost) / (self._parts + 1)

    def remove_cheapest(self) -> None:
        gone = self._cheapest
        rest = torch.ones_like(self.kept).index_fill_(0, gone, 0).nonzero()[:, 0]
        across = self._inverse[gone][:, rest]
        shift = torch.linalg.solve(self._inverse[gone][:, gone], across)
        self._weight = self._weight[:, rest] - self._weight[:, gone] @ shift
        self._inverse = self._inverse[rest][:, rest] - across.T @ shift
        self.kept = self.kept[rest]
        self._find_cheapest()

    def result(self) -> dict[nn.Linear, tuple[Tensor, Tensor]]:
        first, last, means = self._first, self._last, self._means.float()
        rows = torch.cat([self.kept + part * last.in_features for part in range(self._parts)])
        bias = last.bias + last.weight @ means - self._weight @ means[self.kept]
        return {first: (first.weight[rows], first.bias[rows]), last: (self._weight, bias)}


def _observe(
    network: AnchoredNetwork, halves: list[_Half], batches: Iterable[tuple[Source, Target]]
) -> None:
    with ExitStack() as hooks:
        for half in halves:
            hooks.enter_context(half.watch())
        for source, target in batches:
            torch.stack(list(network(source, target).values())).sum().backward()
    for half in halves:
        half.begin()
