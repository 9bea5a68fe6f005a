"""The ``eds`` task."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from types import TracebackType
from typing import Any

import torch
from fairseq import metrics
from fairseq.data import Dictionary, data_utils
from fairseq.tasks import LegacyFairseqTask, register_task

import fairseq_eds.criterions
import fairseq_eds.optim  # noqa: F401  (fairseq imports only a plugin's tasks and models)
from fairseq_eds.data.dataset import GraphDataset, TextDataset
from fairseq_eds.data.layout import SOURCE, TARGET, Layout
from fairseq_eds.data.sequence_dataset import SequenceDataset
from fairseq_eds.errors import Error, InputError, describe
from fairseq_eds.features import Featurizer
from fairseq_eds.formats.streams import read_graphs
from fairseq_eds.graph import Graph
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.networks import machine
from fairseq_eds.resources import Resources
from fairseq_eds.sequences.dictionary import Codec
from fairseq_eds.sequences.engine import SequenceEngine
from fairseq_eds.storage.checkpoint import TaskState
from fairseq_eds.tasks._generation import (
    AnchoredGenerator,
    EdmScorer,
    Generator,
    SequenceGenerator,
    TargetDictionary,
    TextDictionary,
)
from fairseq_eds.text.subwords import EOS

_COUNTS = ("_edm_matched", "_edm_system", "_edm_gold")
_UNSUPPORTED = ("score_reference", "prefix_size", "constraints", "print_alignment", "lm_path")


@register_task("eds")
class EdsTask(LegacyFairseqTask):
    """Parse English into Elementary Dependency Structures."""

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        if parser.get_default("destdir"):
            return  # fairseq-preprocess has no data folder to be told of.
        parser.add_argument("data", help="the folder that fairseq-eds prepare wrote")
        parser.add_argument(
            "--precision",
            choices=["auto", "fp32", "bf16"],
            default="auto",
            help="auto trains under bf16 autocast where that is fast, and generates in fp32",
        )
        for name, change in (("caseless", "in lower case"), ("stopless", "without a final stop")):
            parser.add_argument(
                f"--{name}-rate",
                type=float,
                default=0.0,
                metavar="SHARE",
                help=f"the share of training sentences to show {change}",
            )
        parser.set_defaults(num_workers=0, required_batch_size_multiple=1)
        if parser.get_default("max_len_b"):
            parser.set_defaults(max_len_b=0)  # The limit that training's targets suggest.
        if parser.get_default("save_dir"):
            parser.set_defaults(
                optimizer="adamw",
                lr_scheduler="trapezoid",
                clip_norm=1.0,
                best_checkpoint_metric="edm",
            )

    @staticmethod
    def complete_args(args: Namespace) -> None:
        if getattr(args, "best_checkpoint_metric", None) == "edm":
            args.maximize_best_checkpoint_metric = True
        # Flattened, the pretrained weights would lose their own learning rate.
        args.fp16_no_flatten_grads = True
        if getattr(args, "wandb_project", None) and not find_spec("wandb"):
            sys.exit("--wandb-project needs Weights & Biases: pip install wandb")
        if args.bf16 and hasattr(args, "precision"):
            args.bf16, args.precision = False, "bf16"

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        sys.excepthook = _report_in_one_line
        machine.keep_freed_memory()
        self.layout = Layout(Path(args.data))
        self.stored_network: dict[str, Any] | None = None
        self._golds: dict[str, list[Graph]] = {}
        self._scorer: EdmScorer | None = None
        self._greedy: Generator | None = None

    @cached_property
    def resources(self) -> Resources:
        return self.layout.read_resources()

    @cached_property
    def featurizer(self) -> Featurizer:
        return Featurizer(self.resources)

    @cached_property
    def codec(self) -> Codec:
        assert self.resources.dictionary
        return Codec(self.resources.dictionary, self.featurizer.subwords)

    @cached_property
    def source_dictionary(self) -> Dictionary:
        return TextDictionary(lambda ids: self.featurizer.subwords.decode(ids))

    @cached_property
    def target_dictionary(self) -> Dictionary:
        # fairseq asks for this before it loads a checkpoint, which alone says what pieces mean.
        return TargetDictionary(self.layout.dictionary(TARGET), self._spell_target)

    def _spell_target(self, ids: list[int]) -> str | None:
        return self.codec.line(ids) if self.resources.dictionary else None

    def remember_network(self, config: dict[str, Any]) -> None:
        self._network = config

    def state_dict(self) -> dict[str, Any]:
        return TaskState(self.resources, self._network).to_dict()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        state = TaskState.from_dict(state_dict, "the checkpoint")
        self.resources = state.resources
        self.stored_network = self._network = state.network

    def check_resumed(self, state_dict: dict[str, Any], path: str) -> None:
        if _symbols(TaskState.from_dict(state_dict, path).resources) != _symbols(self.resources):
            raise Error(
                f"{path} was trained on other labels than those of {self.layout.folder}; "
                "give a new --save-dir; an anchored model can start from it with --warm-start"
            )

    def autocast(self, device: torch.device) -> AbstractContextManager:
        if self.args.fp16 or self.args.amp:
            return nullcontext()
        return machine.autocast(device, self.args.precision)

    def load_dataset(self, split: str, epoch: int = 1, **_: object) -> None:
        if split not in (splits := self.layout.splits()):
            raise InputError(
                self.layout.folder, f"no split {split}; choose from {', '.join(splits)}"
            )
        sources, targets = (
            data_utils.load_indexed_dataset(str(self.layout.binaries(split, side)))
            for side in (SOURCE, TARGET)
        )
        if sources is None or targets is None:
            raise InputError(self.layout.folder, f"the binaries of {split} are missing")
        subwords, seed = self.featurizer.subwords, self.args.seed
        if hasattr(self.args, "beam"):
            # A model of another notation can be scored here too, but not shown these targets.
            if _symbols(self.layout.read_resources()) != _symbols(self.resources):
                targets = (
                    targets
                    if not self.resources.dictionary
                    else [torch.tensor([EOS])] * len(targets)
                )
            self.datasets[split] = TextDataset(subwords, sources, targets)
        elif self.resources.dictionary:
            self.datasets[split] = SequenceDataset(
                subwords, sources, targets, self.codec, *self._limits, split, seed
            )
        else:
            training = split == self.args.train_subset and hasattr(self.args, "max_epoch")
            rates = (self.args.caseless_rate, self.args.stopless_rate) if training else ()
            self.datasets[split] = GraphDataset(
                self.featurizer, sources, targets, self.target_dictionary, split, seed, *rates
            )

    def build_model(self, args: Namespace, from_checkpoint: bool = False) -> Any:
        model = super().build_model(args, from_checkpoint)
        if self.resources.dictionary:
            self._limits = model.network.outputs.tolist(), model.network.max_length
        return model

    def build_dataset_for_inference(
        self, src_tokens: list[torch.Tensor], src_lengths: list[int], **_: object
    ) -> TextDataset:
        return TextDataset(self.featurizer.subwords, src_tokens)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: object
    ) -> tuple[list[torch.Tensor], list[int]]:
        for line in lines:
            line.encode()  # Bytes that are not UTF-8 can arrive as surrogates.
        sources = [torch.tensor([*self.featurizer.subwords.encode(line), EOS]) for line in lines]
        return sources, [len(source) for source in sources]

    def build_generator(self, models: list[Any], args: Any, **_: object) -> Generator:
        for option in _UNSUPPORTED:
            if args.get(option):
                raise Error(f"--task eds has no --{option.replace('_', '-')}")
        if not 1 <= args["nbest"] <= args["beam"]:
            raise Error("--nbest must be between 1 and --beam")
        if self.resources.dictionary:
            return SequenceGenerator(SequenceEngine(self.resources, models), args)
        return AnchoredGenerator(self.featurizer, self.target_dictionary, models, args)

    def build_scorer(self, split: str) -> EdmScorer:
        if split not in self._golds:
            self._golds[split] = list(read_graphs(self.layout.gold(split), "mrp"))
        self._scorer = EdmScorer(self._golds[split])
        return self._scorer

    def inference_step(
        self, generator: Generator, models: list[Any], sample: dict[str, Any], **_: object
    ) -> list[list[dict[str, Any]]]:
        sources = sample["net_input"]["src_tokens"]
        with machine.autocast(sources.device, "bf16" if self.args.precision == "bf16" else "fp32"):
            outputs = generator(list(map(self.featurizer.subwords.decode, sources.tolist())))
        if self._scorer:
            self._scorer.add_outputs(sample["id"].tolist(), outputs)
        return [[output.hypothesis() for output in best] for best in outputs]

    def valid_step(
        self, sample: dict[str, Any], model: Any, criterion: Any
    ) -> tuple[torch.Tensor, int, dict[str, Any]]:
        loss, sample_size, log = super().valid_step(sample, model, criterion)
        self._greedy = self._greedy or self.build_generator([model], {"beam": 1, "nbest": 1})
        scorer = self.build_scorer(sample["split"])
        with self.autocast(sample["id"].device):
            scorer.add_outputs(sample["id"].tolist(), self._greedy(sample["texts"]))
        counts = scorer.counts.matched, scorer.counts.system, scorer.counts.gold
        return loss, sample_size, log | dict(zip(_COUNTS, counts, strict=True))

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        if any(_COUNTS[0] in log for log in logging_outputs):
            for name in _COUNTS:
                metrics.log_scalar_sum(name, sum(int(log.get(name, 0)) for log in logging_outputs))
            metrics.log_derived("edm", _edm, priority=5)


def _symbols(resources: Resources) -> tuple:
    """Return all that gives a network's rows their meaning."""
    vocabulary = resources.vocabulary
    lists = vocabulary.labels, vocabulary.roles, vocabulary.bundles
    return resources.notation, resources.dictionary, *lists


def _edm(meters: dict[str, Any]) -> float:
    return round(100 * Counts(*(meters[name].sum for name in _COUNTS)).f1, 3)


def _report_in_one_line(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    if isinstance(error, UnicodeError):
        error = Error(f"the input is not UTF-8 text ({error})")
    if isinstance(error, Error | OSError):
        print(f"{Path(sys.argv[0]).name}: {describe(error)}", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, traceback)
