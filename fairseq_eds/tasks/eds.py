"""The ``eds`` task."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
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
from fairseq_eds.errors import Error, InputError, describe
from fairseq_eds.features import Featurizer
from fairseq_eds.formats.streams import read_graphs
from fairseq_eds.graph import Graph
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.networks import machine
from fairseq_eds.resources import Resources
from fairseq_eds.storage.checkpoint import TaskState
from fairseq_eds.tasks._generation import EdmScorer, GraphGenerator, TextDictionary
from fairseq_eds.text.subwords import EOS

_COUNTS = ("_edm_matched", "_edm_system", "_edm_gold")
_UNSUPPORTED = ("sampling", "score_reference", "prefix_size", "constraints", "print_alignment")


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
        if parser.get_default("save_dir"):
            parser.set_defaults(
                criterion="anchored",
                optimizer="adamw",
                lr_scheduler="trapezoid",
                lr=[7e-4],
                clip_norm=1.0,
                best_checkpoint_metric="edm",
            )

    @staticmethod
    def complete_args(args: Namespace) -> None:
        if getattr(args, "best_checkpoint_metric", None) == "edm":
            args.maximize_best_checkpoint_metric = True
        # Flattened, the pretrained weights would lose their own learning rate.
        args.fp16_no_flatten_grads = True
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

    @cached_property
    def resources(self) -> Resources:
        return self.layout.read_resources()

    @cached_property
    def featurizer(self) -> Featurizer:
        return Featurizer(self.resources)

    @cached_property
    def source_dictionary(self) -> Dictionary:
        return TextDictionary(lambda ids: self.featurizer.subwords.decode(ids))

    @cached_property
    def target_dictionary(self) -> Dictionary:
        # fairseq-interactive needs no prepared data.
        path = self.layout.dictionary(TARGET)
        return Dictionary.load(str(path)) if path.exists() else Dictionary()

    def remember_network(self, config: dict[str, Any]) -> None:
        self._network = config

    def state_dict(self) -> dict[str, Any]:
        return TaskState(self.resources, self._network).to_dict()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        state = TaskState.from_dict(state_dict, "the checkpoint")
        self.resources = state.resources
        self.stored_network = self._network = state.network

    def check_resumed(self, state_dict: dict[str, Any], path: str) -> None:
        old, new = (
            TaskState.from_dict(state_dict, path).resources.vocabulary,
            self.resources.vocabulary,
        )
        if (old.labels, old.roles, old.bundles) != (new.labels, new.roles, new.bundles):
            raise Error(
                f"{path} was trained on other labels than those of {self.layout.folder}; "
                "start from it with --warm-start and a new --save-dir"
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
        training = split == self.args.train_subset and hasattr(self.args, "max_epoch")
        if hasattr(self.args, "beam"):
            self.datasets[split] = TextDataset(self.featurizer, sources, targets)
            return
        rates = (self.args.caseless_rate, self.args.stopless_rate) if training else ()
        self.datasets[split] = GraphDataset(
            self.featurizer, sources, targets, self.target_dictionary, split, self.args.seed, *rates
        )

    def build_dataset_for_inference(
        self, src_tokens: list[torch.Tensor], src_lengths: list[int], **_: object
    ) -> TextDataset:
        return TextDataset(self.featurizer, src_tokens)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: object
    ) -> tuple[list[torch.Tensor], list[int]]:
        for line in lines:
            line.encode()  # Bytes that are not UTF-8 can arrive as surrogates.
        sources = [torch.tensor([*self.featurizer.subwords.encode(line), EOS]) for line in lines]
        return sources, [len(source) for source in sources]

    def build_generator(self, models: list[Any], args: Any, **_: object) -> GraphGenerator:
        if len(models) > 1:
            raise Error("the anchored search takes one model, not an ensemble")
        for option in _UNSUPPORTED:
            if getattr(args, option, None):
                raise Error(f"the anchored search has no --{option.replace('_', '-')}")
        if not 1 <= args.nbest <= args.beam:
            raise Error("--nbest must be between 1 and --beam")
        precision = "bf16" if self.args.precision == "bf16" else "fp32"
        return GraphGenerator(
            self.featurizer,
            self.target_dictionary,
            args.beam,
            args.nbest,
            lambda device: machine.autocast(device, precision),
        )

    def build_scorer(self, split: str) -> EdmScorer:
        if split not in self._golds:
            self._golds[split] = list(read_graphs(self.layout.gold(split), "mrp"))
        self._scorer = EdmScorer(self._golds[split])
        return self._scorer

    def inference_step(
        self, generator: GraphGenerator, models: list[Any], sample: dict[str, Any], **_: object
    ) -> list[list[dict[str, Any]]]:
        found = generator.analyse(models[0], sample, self._scorer)
        return [[generator.hypothesis(analysis) for analysis in best] for best in found]

    def valid_step(
        self, sample: dict[str, Any], model: Any, criterion: Any
    ) -> tuple[torch.Tensor, int, dict[str, Any]]:
        loss, sample_size, log = super().valid_step(sample, model, criterion)
        scorer = self.build_scorer(sample["split"])
        greedy = GraphGenerator(self.featurizer, self.target_dictionary, 1, 1, self.autocast)
        greedy.analyse(model, sample, scorer)
        counts = scorer.counts.matched, scorer.counts.system, scorer.counts.gold
        return loss, sample_size, log | dict(zip(_COUNTS, counts, strict=True))

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        if any(_COUNTS[0] in log for log in logging_outputs):
            for name in _COUNTS:
                metrics.log_scalar_sum(name, sum(int(log.get(name, 0)) for log in logging_outputs))
            metrics.log_derived("edm", _edm, priority=5)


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
