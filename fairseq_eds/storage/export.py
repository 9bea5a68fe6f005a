"""An exported model: one safetensors file that holds its difference from a pretrained BART."""

import hashlib
import json
import lzma
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from fairseq_eds.errors import ModelError, check_version
from fairseq_eds.files import PathLike, digest_of, replacing
from fairseq_eds.networks.bart_weights import pretrained_encoder
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.pretrained import REVISIONS
from fairseq_eds.resources import Resources
from fairseq_eds.storage import cache
from fairseq_eds.storage.quantization import dequantize, quantize
from fairseq_eds.storage.stored import StoredModel

# Version 2 added DRS, and version 3 pruned encoders.
FORMAT_VERSION = 3
_HEADER, _RESOURCES, _SCALES = "fairseq-eds", "resources.json.xz", ":scales"


def write_export(model: StoredModel, path: PathLike, bart: str | None = None) -> None:
    """*bart* is where the pretrained model is now, if it has moved since training."""
    base = _base(bart or model.resources.bart)
    tensors = {_RESOURCES: _as_tensor(lzma.compress(model.resources.to_json().encode()))}
    shapes, fingerprint = {}, _fingerprint(base)
    base = _comparable(base, model.config)
    for name, weight in model.weights.items():
        if name in base and base[name].shape != weight.shape:
            raise ModelError(f"the model was not trained from {bart or model.resources.bart}")
        change = weight - base[name] if name in base else weight
        if name in base and not change.any():
            continue
        if weight.dim() < 2:
            tensors[name] = change.contiguous()
        else:
            tensors[name], tensors[name + _SCALES] = quantize(change, 4 if name in base else 8)
            shapes[name] = list(weight.shape)
    header = {
        "format_version": FORMAT_VERSION,
        "network": asdict(model.config),
        "bart_revision": REVISIONS.get(model.resources.bart),
        "bart_sha256": fingerprint,
        "shapes": shapes,
    }
    with replacing(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, {_HEADER: json.dumps(header)}))


def read_export(path: Path, bart: str | None = None) -> StoredModel:
    file = _ExportFile.open(path, digest := digest_of(path))
    config = NetworkConfig.from_dict(file.header["network"])
    bart = bart or file.resources.bart
    weights = cache.cached("merged", digest, lambda: file.merge(bart, config))
    return StoredModel(file.resources, config, weights, digest)


@dataclass
class _ExportFile:
    path: Path
    header: dict
    resources: Resources

    @classmethod
    def open(cls, path: Path, digest: str) -> _ExportFile:
        try:
            with safe_open(path, "pt") as file:
                header = json.loads((file.metadata() or {})[_HEADER])
                check_version(path, header["format_version"], FORMAT_VERSION)
                packed = file.get_tensor(_RESOURCES)
            [plain] = cache.cached("resources", digest, lambda: _unpacked(packed)).values()
            return cls(path, header, Resources.from_json(plain.numpy().tobytes().decode()))
        except SafetensorError, KeyError, ValueError, lzma.LZMAError:
            raise ModelError(f"{path}: this is no whole checkpoint or exported model") from None

    def merge(self, bart: str, config: NetworkConfig) -> dict[str, Tensor]:
        weights = _base(bart)
        if _fingerprint(weights) != self.header["bart_sha256"]:
            revision = self.header["bart_revision"]
            wanted = self.resources.bart + (f" at revision {revision}" if revision else "")
            raise ModelError(f"{self.path} needs the weights of {wanted}, and those found differ")
        weights, tensors = _comparable(weights, config), safetensors.torch.load_file(self.path)
        del tensors[_RESOURCES]
        for name, shape in self.header["shapes"].items():
            tensors[name] = dequantize(tensors[name], tensors.pop(name + _SCALES), shape)
        return weights | {name: change + weights.get(name, 0) for name, change in tensors.items()}


def _as_tensor(data: bytes) -> Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)


def _unpacked(packed: Tensor) -> dict[str, Tensor]:
    return {"json": _as_tensor(lzma.decompress(packed.numpy().tobytes()))}


def _base(bart: str) -> dict[str, Tensor]:
    return {f"encoder.{name}": weight for name, weight in pretrained_encoder(bart).items()}


def _comparable(base: dict[str, Tensor], config: NetworkConfig) -> dict[str, Tensor]:
    """Pruned layers no longer line up with BART's, and are stored whole."""
    if not config.pruned_layers:
        return base
    return {name: x for name, x in base.items() if not name.startswith("encoder.layers.")}


def _fingerprint(weights: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(weights[name].contiguous().numpy().data)
    return digest.hexdigest()
