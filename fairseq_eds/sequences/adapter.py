"""A sequence network as the encoder and decoder that fairseq's search and criterions expect."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from fairseq.models import BaseFairseqModel, FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor

from fairseq_eds.networks.sequence import Memory, SequenceNetwork

Autocast = Callable[[torch.device], AbstractContextManager]


class SequenceModel(BaseFairseqModel):
    def __init__(self, network: SequenceNetwork, autocast: Autocast = nullcontext) -> None:
        super().__init__()
        self.network, self.autocast = network, autocast
        self.encoder, self.decoder = _Encoder(network.encode), _Decoder(network.decode)

    def forward(
        self, src_tokens: Tensor, prev_output_tokens: Tensor, **_: object
    ) -> tuple[Tensor, None]:
        with self.autocast(src_tokens.device):
            return self.network(src_tokens, prev_output_tokens), None

    def get_normalized_probs(
        self, net_output: tuple[Tensor, None], log_probs: bool, sample: object = None
    ) -> Tensor:
        logits = net_output[0].float()
        return logits.log_softmax(-1) if log_probs else logits.softmax(-1)

    def max_decoder_positions(self) -> int:
        return self.network.max_length


class _Encoder(FairseqEncoder):
    """fairseq asks for a copy of the memory for each hypothesis. ``rows`` stands in for those."""

    def __init__(self, encode: Callable[[Tensor], Memory]) -> None:
        super().__init__(None)
        self._encode = encode

    def forward(self, src_tokens: Tensor, **_: object) -> tuple[Memory, Tensor]:
        return self._encode(src_tokens), torch.arange(len(src_tokens), device=src_tokens.device)

    def reorder_encoder_out(
        self, encoder_out: tuple[Memory, Tensor], new_order: Tensor
    ) -> tuple[Memory, Tensor]:
        memory, rows = encoder_out
        if len(new_order) == len(rows):
            return encoder_out  # No sentence has finished.
        kept, rows = rows[new_order].unique_consecutive(return_inverse=True)
        return {name: tensor[kept] for name, tensor in memory.items()}, rows


class _Decoder(FairseqIncrementalDecoder):
    def __init__(self, decode: Callable[..., Tensor]) -> None:
        super().__init__(None)
        self._decode = decode

    def forward(
        self, tokens: Tensor, encoder_out: tuple[Memory, Tensor], incremental_state: dict[str, Any]
    ) -> tuple[Tensor, None]:
        return self._decode(tokens[:, -1:], encoder_out[0], incremental_state), None

    def reorder_incremental_state(self, state: dict[str, Any], new_order: Tensor) -> None:
        for name, tensor in state.items():
            state[name] = tensor.index_select(0, new_order)
