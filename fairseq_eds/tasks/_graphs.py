"""What the ``eds`` and the ``drs`` task share, which is nearly all."""

import atexit
import gc
import sys
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq import metrics
from fairseq.data import Dictionary
from fairseq.tasks import LegacyFairseqTask

import fairseq_eds.criterions
import fairseq_eds.optim  # noqa: F401  (fairseq imports only a plugin's tasks and models)
from fairseq_eds.anchored.drs_features import featurizer_for
from fairseq_eds.anchored.features import Featurizer
from fairseq_eds.data.dataset import GraphDataset, TextDataset
from fairseq_eds.data.layout import GOLD_FORMATS, TARGET, Layout
from fairseq_eds.data.loading import load_splits, sequence_pairs
from fairseq_eds.data.sequence_dataset import SequenceDataset
from fairseq_eds.errors import Error
from fairseq_eds.formats.streams import read_graphs
from fairseq_eds.graph import EDS, Graph
from fairseq_eds.metrics.counts import Counts
from fairseq_eds.networks import machine
from fairseq_eds.networks.precision import choose_precision, converted
from fairseq_eds.notations.dictionary import Codec
from fairseq_eds.notations.whole_words import WordCodec
from fairseq_eds.parallel import worker_cores
from fairseq_eds.resources import Resources
from fairseq_eds.sequences.engine import SequenceEngine
from fairseq_eds.storage.checkpoint import TaskState
from fairseq_eds.tasks._errors import report_in_one_line
from fairseq_eds.tasks._generation import (
    AnchoredGenerator,
    Generator,
    SequenceGenerator,
    TargetDictionary,
    TextDictionary,
)
from fairseq_eds.tasks._options import VARIANTS, add_options, complete_options, shard_note
from fairseq_eds.tasks._scoring import Scorer
from fairseq_eds.text.subwords import EOS

_COUNTS = ("_matched", "_system", "_gold")
_UNSUPPORTED = ("score_reference", "prefix_size", "constraints", "print_alignment", "lm_path")


class GraphTask(LegacyFairseqTask):
    """*metric* names the score of validation."""

    frameworks: tuple[str, ...]
    metric: str

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add_options(parser, cls.metric)

    @classmethod
    def complete_args(cls, args: Namespace) -> None:
        complete_options(args, cls.metric)

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        sys.excepthook = report_in_one_line
        machine.keep_freed_memory()
        machine.limit_threads(worker_cores())
        self.layout = Layout(Path(args.data))
        self.stored_network: dict[str, Any] | None = None
        self._golds: dict[str, list[Graph]] = {}
        self._scorer: Scorer | None = None
        self._greedy: Generator | None = None

    @cached_property
    def resources(self) -> Resources:
        return self._checked(self.layout.read_resources(), self.layout.folder)

    def _checked(self, resources: Resources, holder: object) -> Resources:
        if resources.framework not in self.frameworks:
            task = "eds" if resources.framework == EDS else "drs"
            raise Error(f"{holder} is for {resources.framework.upper()}; give --task {task}")
        return resources

    @cached_property
    def featurizer(self) -> Featurizer:
        return featurizer_for(self.resources)

    @cached_property
    def codec(self) -> Codec | WordCodec:
        assert self.resources.dictionary
        return self.resources.dictionary.codec(self.featurizer.subwords)

    @cached_property
    def source_dictionary(self) -> Dictionary:
        return TextDictionary(lambda ids: self.featurizer.subwords.decode(ids))

    @cached_property
    def target_dictionary(self) -> Dictionary:
        # fairseq asks for this before it loads a checkpoint, which alone says what pieces mean.
        return TargetDictionary(self.layout.dictionary(TARGET), self._spell_target)

    def _spell_target(self, ids: list[int]) -> str | None:
        return self.codec.line(ids) if self._has_subwords else None

    @property
    def _has_subwords(self) -> bool:
        return bool(self.resources.dictionary and not self.resources.dictionary.words)

    def remember_network(self, config: dict[str, Any]) -> None:
        self._network = config

    def state_dict(self) -> dict[str, Any]:
        return TaskState(self.resources, self._network).to_dict()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        state = TaskState.from_dict(state_dict, "the checkpoint")
        self.resources = self._checked(state.resources, "the checkpoint")
        self.stored_network = self._network = state.network

    def check_resumed(self, state_dict: dict[str, Any], path: str) -> None:
        if _symbols(TaskState.from_dict(state_dict, path).resources) != _symbols(self.resources):
            raise Error(
                f"{path} was trained on other labels than those of {self.layout.folder}; "
                "give a new --save-dir; an anchored model can start from it with --warm-start"
            )

    @property
    def _precision(self) -> str:
        return "fp32" if self.args.fp16 or self.args.amp else self.args.precision

    def autocast(self, device: torch.device) -> AbstractContextManager:
        return machine.autocast(device, machine.training_precision(device, self._precision))

    def load_dataset(self, split: str, epoch: int = 1, **_: object) -> None:
        texts, origins = load_splits(self.layout, split, self.featurizer.subwords)
        targets, symbols = texts.targets or [], self.target_dictionary.symbols

        def line(index: int) -> str:
            return " ".join(symbols[symbol] for symbol in targets[index][:-1].tolist())

        if hasattr(self.args, "beam"):
            prepared = self.layout.read_resources()
            if prepared.framework != self.resources.framework:
                raise Error(f"{self.layout.folder} and the checkpoint are of different frameworks")
            # A model of another notation can be scored here too, but cannot spell these targets.
            if self._has_subwords and _symbols(prepared) != _symbols(self.resources):
                texts.targets = [torch.tensor([EOS])] * len(texts)
            self.datasets[split] = texts
        elif self.resources.dictionary:
            pairs = sequence_pairs(texts, line, self.resources)
            self.datasets[split] = SequenceDataset(texts, pairs, self._built, split, self.args.seed)
        else:
            training = split == self.args.train_subset and hasattr(self.args, "max_epoch")
            rates = [getattr(self.args, f"{name}_rate") for name in VARIANTS if training]
            counted = [origin == "train" for origin in origins]
            self.datasets[split] = GraphDataset(
                self.featurizer, texts, line, counted, split, self.args.seed, *rates
            )
        _spare_from_collection()

    def build_model(self, args: Namespace, from_checkpoint: bool = False) -> Any:
        model = super().build_model(args, from_checkpoint)
        self._built = model.network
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
                raise Error(f"this task has no --{option.replace('_', '-')}")
        if not 1 <= args["nbest"] <= args["beam"]:
            raise Error("--nbest must be between 1 and --beam")
        precision = "fp32"  # With --fp16, fairseq has converted the weights itself.
        if not self.args.fp16:
            device, is_anchored = next(models[0].parameters()).device, not self.resources.dictionary
            precision = choose_precision(self.args.precision, device, is_anchored)
        _spare_from_collection()
        return self._generator([converted(model, precision) for model in models], args, precision)

    def _generator(self, models: list[Any], options: Any, precision: str) -> Generator:
        if self.resources.dictionary:
            engine = SequenceEngine(self.resources, models, precision)
            symbols = None if self._has_subwords else self.target_dictionary
            return SequenceGenerator(engine, symbols, options)
        dictionary = self.target_dictionary
        return AnchoredGenerator(self.featurizer, dictionary, models, options, precision)

    def build_scorer(self, split: str) -> Scorer:
        if split not in self._golds:
            framework = self.resources.framework
            paths = (self.layout.gold(name, framework) for name in split.split(","))
            self._golds[split] = [g for p in paths for g in read_graphs(p, GOLD_FORMATS[framework])]
        self._scorer = Scorer(
            self._golds[split], self.resources.release, shard_note(self.args, self.layout)
        )
        return self._scorer

    def inference_step(
        self, generator: Generator, models: list[Any], sample: dict[str, Any], **_: object
    ) -> list[list[dict[str, Any]]]:
        sources = sample["net_input"]["src_tokens"]
        outputs = generator(list(map(self.featurizer.subwords.decode, sources.tolist())))
        if self._scorer:
            self._scorer.add_outputs(sample["id"].tolist(), outputs)
        return [[output.hypothesis() for output in best] for best in outputs]

    def valid_step(
        self, sample: dict[str, Any], model: Any, criterion: Any
    ) -> tuple[torch.Tensor, int, dict[str, Any]]:
        loss, sample_size, log = super().valid_step(sample, model, criterion)
        if not self._greedy:
            precision = machine.training_precision(sample["id"].device, self._precision)
            self._greedy = self._generator([model], {"beam": 1, "nbest": 1}, precision)
        scorer = self.build_scorer(sample["split"])
        scorer.add_outputs(sample["id"].tolist(), self._greedy(sample["texts"]))
        counts = scorer.counts.matched, scorer.counts.system, scorer.counts.gold
        return loss, sample_size, log | dict(zip(_COUNTS, counts, strict=True))

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        if any(_COUNTS[0] in log for log in logging_outputs):
            for name in _COUNTS:
                metrics.log_scalar_sum(name, sum(int(log.get(name, 0)) for log in logging_outputs))
            metrics.log_derived(self.metric, _f1, priority=5)


def _symbols(resources: Resources) -> tuple:
    """Return all that gives a network's rows their meaning."""
    vocabulary = resources.vocabulary
    lists = vocabulary.labels, vocabulary.roles, vocabulary.bundles
    return resources.notation, resources.dictionary, *lists


def _f1(meters: dict[str, Any]) -> float:
    return round(100 * Counts(*(meters[name].sum for name in _COUNTS)).f1, 3)


def _spare_from_collection() -> None:
    """Each collection of garbage would walk all that has been loaded."""
    gc.freeze()
    if "triton" in sys.modules:  # torch's optimisers load it, and it reports what is left at exit.
        atexit.register(gc.unfreeze)
