"""Every change made to fairseq 0.12.2, with its reason. See test_fairseq and tests/cluster."""

from typing import NamedTuple


class Fix(NamedTuple):
    """A regular-expression substitution in one file; a dot also matches a newline."""

    file: str
    pattern: str
    replacement: str


_CHECKPOINTS = "fairseq/checkpoint_utils.py"
_CONFIGS = "fairseq/dataclass/configs.py"
_DATACLASS_UTILS = "fairseq/dataclass/utils.py"
_DATACLASSES = _CONFIGS, _DATACLASS_UTILS
_DISTRIBUTED = "fairseq/distributed/utils.py"
_GENERATE = "fairseq_cli/generate.py"
_INTERACTIVE = "fairseq_cli/interactive.py"
_ITERATORS = "fairseq/data/iterators.py"
_LAYER = "fairseq/modules/transformer_layer.py"
_OPTIONS = "fairseq/options.py"
_TRAIN = "fairseq_cli/train.py"
_TRANSFORMER_CONFIG = "fairseq/models/transformer/transformer_config.py"

# Python refuses dataclass instances as defaults, which would be shared anyway.
_MUTABLE_DEFAULTS = [
    *(
        Fix(file, r"(\n    \w+: \w+ = )(\w+Config)\(\)", r"\1field(default_factory=\2)")
        for file in (_CONFIGS, _TRANSFORMER_CONFIG)
    ),
    Fix(_TRANSFORMER_CONFIG, r"default=(QuantNoiseConfig)\(\)", r"default_factory=\1"),
    Fix(
        "fairseq/dataclass/initialize.py",
        r"v = (FairseqConfig.__dataclass_fields__\[k\]).default",
        r"f = \1\n        v = f.default_factory() if callable(f.default_factory) else f.default",
    ),
]

# Python has dropped the type of dataclasses.MISSING, and writes Optional[int] as "int | None".
_TYPES = [
    *(Fix(file, "import _MISSING_TYPE, ", "import ") for file in _DATACLASSES),
    *(
        Fix(file, r"not isinstance\((\S+), _MISSING_TYPE\)", r"callable(\1)")
        for file in _DATACLASSES
    ),
    Fix(_DATACLASS_UTILS, r'startswith\("typing.Optional"\)', 'endswith(" | None")'),
]

# Python no longer forks by default. A command's workers would each import torch and be sent all the
# data, and every lock would start a process that a scheduler's signal kills.
_FORKED_WORKERS = [
    Fix(
        "fairseq_cli/__init__.py",
        r"\Z",
        """import multiprocessing
import sys

if sys.platform == "linux":
    multiprocessing.set_start_method("fork", force=True)
""",
    ),
]

# torch.load runs no code from a checkpoint. Old-style configurations need one more class.
_SAFE_LOADING = [
    Fix(
        _CHECKPOINTS,
        r'(        )state = torch.load\(f, map_location=torch.device\("cpu"\)\)',
        r"""\1from argparse import Namespace
\1try:
\1    with torch.serialization.safe_globals([Namespace]):
\1        state = torch.load(f, map_location="cpu", weights_only=True)
\1except Exception as error:
\1    raise OSError(f"{path}: this is no whole checkpoint of fairseq-train") from error""",
    ),
    # Workers pass each other configurations, which torch.load would refuse.
    Fix(
        _DISTRIBUTED,
        r"    if get_rank\(group\) == src_rank:\n        # Emit data.*?    return obj\n",
        "    box = [obj]\n"
        "    dist.broadcast_object_list(box, src=src_rank, group=group, device=dist_device)\n"
        "    return box[0]\n",
    ),
]

# The fixes below call cluster.py, beside this file.
_IMPORTS = [
    Fix(file, r"\nimport torch\n", r"\g<0>import fairseq.cluster as cluster\n")
    for file in (_CHECKPOINTS, _DISTRIBUTED, _OPTIONS, _TRAIN)
]

# A kill left half a checkpoint_last.pt, which is a copy, and a full disk a temporary file.
_WHOLE_CHECKPOINTS = [
    Fix(
        "fairseq/file_io.py",
        r"(        )return shutil.copyfile\(src_path, dst_path\)",
        r"""\1from fairseq.cluster import write_whole
\1with open(src_path, "rb") as source:
\1    write_whole(dst_path, lambda file: shutil.copyfileobj(source, file, 1 << 22))
\1return True""",
    ),
    Fix(
        _CHECKPOINTS,
        r"# do atomic save\n(\s+).*?PathManager.rename\(filename \+ \".tmp\", filename\)",
        r"\n\1cluster.write_whole(filename, lambda file: torch.save(obj, file))",
    ),
]

# SIGTERM and SIGUSR1 killed training, and all since the last save was lost.
_PREEMPTION = [
    Fix(_TRAIN, r"    add_defaults\(cfg\)\n", r"\g<0>    cluster.listen()\n"),
    Fix(
        _TRAIN,
        r"(        if should_stop:\n            break\n)(\n    # log end-of-epoch)",
        r"""\1        cluster.exit_if_asked(
            trainer.device,
            lambda: checkpoint_utils.save_checkpoint(cfg.checkpoint, trainer, epoch_itr, None),
        )
\2""",
    ),
    Fix(_DISTRIBUTED, r"torch.multiprocessing.spawn\(\n", r"cluster.spawn(\n"),
]

# A resumed run forgot its patience, and one that had ended trained on.
_EXACT_RESUMING = [
    Fix(
        _TRAIN, r'getattr\(should_stop_early, "best", None\)', 'cluster.early_stopping.get("best")'
    ),
    Fix(_TRAIN, r"should_stop_early\.(best|num_runs)", r'cluster.early_stopping["\1"]'),
    Fix(
        _CHECKPOINTS,
        r'("val_loss": val_loss)\}',
        r'\1, "early_stopping": dict(cluster.early_stopping)}',
    ),
    Fix(
        _CHECKPOINTS,
        r'(        )save_checkpoint.best = extra_state\["best"\]\n',
        r'\g<0>\1cluster.early_stopping.update(extra_state.get("early_stopping", {}))\n',
    ),
    Fix(
        _TRAIN,
        r"    while epoch_itr.next_epoch_idx <= max_epoch:\n",
        r"""\g<0>        if (
            0 < cfg.optimization.max_update <= trainer.get_num_updates()
            or 0 < cfg.checkpoint.patience <= cluster.early_stopping.get("num_runs", 0)
        ):
            break
""",
    ),
]

# The tasks of srun each trained alone, into one folder, unless they were given a port and a count.
_SRUN = [
    Fix(
        _TRAIN,
        r"modify_parser=modify_parser\)\n",
        r"\g<0>    cluster.join_slurm_tasks(args)\n",
    ),
]

# --num-shards was ignored, so that each shard generated everything. An empty one divided by zero.
_GENERATION_SHARDS = [
    Fix(
        _GENERATE,
        r"num_shards=cfg.distributed_training.distributed_world_size,(\s+)"
        r"shard_id=cfg.distributed_training.distributed_rank,",
        r"num_shards=cfg.dataset.num_shards,\1shard_id=cfg.dataset.shard_id,",
    ),
    Fix(_GENERATE, r"/ gen_timer.sum,", "/ (gen_timer.sum or 1),"),
    Fix(_GENERATE, r"1.0 / gen_timer.avg,", "gen_timer.n / (gen_timer.sum or 1),"),
]

# Log lines stood between the results, and two speech tasks set up logging so that LOGLEVEL failed.
_LOGS_APART = [
    *(
        Fix(f"fairseq/tasks/{task}.py", r"logging.basicConfig\(.*?\n\)\n", "")
        for task in ("text_to_speech", "frm_text_to_speech")
    ),
    Fix(_GENERATE, "stream=output_file", "stream=sys.stderr"),
    Fix(_INTERACTIVE, "stream=sys.stdout", "stream=sys.stderr"),
]

# The BetterTransformer path keeps an untrained copy of every encoder layer, crashes on left
# padding, and cannot read torch versions such as 2.11.0a0.
_NO_FAST_PATH = [
    Fix(_LAYER, r"        self.load_to_BT = False\n.*?(\n    def build_fc1)", r"\1"),
    Fix(
        _LAYER,
        r"        if self.training:\n            self.ever_training = True\n"
        r".*?return output\n\s*else:\n",
        "        if True:\n",
    ),
    Fix(
        "fairseq/models/transformer/transformer_encoder.py",
        r"        # nested tensor and BT enable\n.*?(        # encoder layers\n)",
        r"        BT_flag = NT_flag = False\n\1",
    ),
]

# torch 2.16 has no torch.jit.script, and these functions run as they are.
_NO_TORCHSCRIPT = [Fix("fairseq/models/model_utils.py", r"@torch.jit.script\n", "")]

# NumPy has dropped these names.
_NUMPY = [
    Fix("fairseq/data/data_utils.py", "interpolation=", "method="),
    Fix("fairseq/data/data_utils.py", r"np\.int\b", "int"),
    Fix("fairseq/modules/dynamic_crf_layer.py", r"np\.float\b", "float"),
]

# The default scorer needs a compiled library; sacreBLEU does not.
_NO_LIBBLEU = [Fix("fairseq/scoring/__init__.py", r'default="bleu"', 'default="sacrebleu"')]

# --bf16 asked for a TPU; --fp16 without a GPU failed deep inside the trainer; several processes
# without a GPU used NCCL, or were never started while the command exited with 0.
_DEVICES = [
    Fix(
        _OPTIONS,
        r"    if args.bf16:\n        args.tpu = True\n",
        """\
    if not args.tpu and (getattr(args, "cpu", False) or not torch.cuda.is_available()):
        args.cpu = True
        args.distributed_backend = "gloo"
    if not args.tpu and (cause := cluster.impossible_setting(args)):
        parser.exit(2, f"{parser.prog}: {cause}\\\\n")
""",
    ),
    Fix(
        "fairseq/models/distributed_fairseq_model.py",
        r"(device_ids|output_device)=(\[?args.device_id\]?),",
        r'\1=\2 if device.type == "cuda" else None,',
    ),
    Fix(
        _DISTRIBUTED,
        r"if torch.cuda.is_available\(\):(\s+dist.all_reduce)",
        r"if not cfg.common.cpu:\1",
    ),
    Fix(
        _DISTRIBUTED,
        r"nprocs=min\(\s*torch.cuda.device_count\(\),",
        "nprocs=cfg.distributed_training.distributed_world_size if cfg.common.cpu else min(\n"
        "                    torch.cuda.device_count(),",
    ),
    Fix(
        _DISTRIBUTED,
        r"cfg.distributed_world_size <= torch.cuda.device_count\(\)",
        r'cfg.distributed_backend == "gloo" or \g<0>',
    ),
]

# --user-dir took only a path, and registered nothing if the package was already imported.
_USER_DIR = [
    Fix(
        "fairseq/utils.py",
        r"(        )module_path = os.path.abspath\(args.user_dir\)\n",
        r"""\g<0>\1if not os.path.exists(module_path) and args.user_dir.isidentifier():
\1    from importlib.util import find_spec
\1    spec = find_spec(args.user_dir)
\1    if spec is not None and spec.submodule_search_locations:
\1        module_path = list(spec.submodule_search_locations)[0]
""",
    ),
    Fix(
        "fairseq/utils.py",
        r"if module_name not in sys.modules:",
        "if module_name not in sys.modules or module_path in sys.modules[module_name].__path__:",
    ),
]

# A task may choose the default criterion, optimiser and schedule, and derive settings from others.
_TASK_DEFAULTS = [
    Fix(
        _OPTIONS,
        r"(        )TASK_REGISTRY\[args.task\].add_args\(parser\)\n",
        r"\g<0>\1args, _ = parser.parse_known_args(input_args)\n",
    ),
    Fix(
        _OPTIONS,
        r"    # Apply architecture configuration.\n",
        r"""    if hasattr(args, "task") and hasattr(TASK_REGISTRY[args.task], "complete_args"):
        TASK_REGISTRY[args.task].complete_args(args)

\g<0>""",
    ),
]

# A schedule that ends with --max-epoch must know how long an epoch is.
_EPOCH_LENGTH = [
    Fix(
        _TRAIN,
        r"    trainer.begin_epoch\(epoch_itr.epoch\)\n",
        r"    trainer.lr_scheduler.updates_per_epoch = len(itr)\n\g<0>",
    ),
]

# A run could resume on data whose labels are numbered otherwise, and go on with nonsense.
_RESUME_CHECK = [
    Fix(
        "fairseq/trainer.py",
        r"(            )# load model parameters\n",
        r"""\1if hasattr(self.task, "check_resumed"):
\1    self.task.check_resumed(state.get("task_state") or {}, filename)
\g<0>""",
    ),
]

# A graph is made from the hypothesis and the source together, and scored against gold graphs.
# fairseq's own hooks see only the hypothesis.
_GENERATION_HOOKS = [
    *(
        Fix(file, r"= decode_fn\(hypo_str\)", '= hypo.get("decoded") or decode_fn(hypo_str)')
        for file in (_GENERATE, _INTERACTIVE)
    ),
    Fix(
        _GENERATE,
        r"scorer = (scoring.build_scorer\(cfg.scoring, tgt_dict\))",
        r'scorer = task.build_scorer(cfg.dataset.gen_subset) if hasattr(task, "build_scorer") '
        r"else \1",
    ),
]

# Character offsets count the line as typed, leading spaces included and a byte-order mark not.
_UNTRIMMED_INPUT = [
    Fix(
        _INTERACTIVE,
        r'fileinput.hook_encoded\("utf-8"\)',
        r'lambda name, mode: open(name, mode, encoding="utf-8", newline="\\n")',
    ),
    Fix(
        _INTERACTIVE,
        r"src_str.strip\(\)",
        r'src_str.removeprefix("\\ufeff" * h.isfirstline()).rstrip("\\r\\n")',
    ),
]

# Each save also validated, which on a CPU takes a sixth of the time between two saves.
_SAVES_WITHOUT_VALIDATION = [
    Fix(
        _TRAIN,
        r"\(not end_of_epoch and do_save\)",
        "(not end_of_epoch and do_save and not cfg.dataset.validate_interval_updates)",
    ),
]

# A run that ended at --max-epoch saved nothing, unless --save-interval divided that number.
_LAST_EPOCH_SAVED = [
    Fix(
        _TRAIN,
        r"should_stop = False(?=\n    if num_updates >= max_update:)",
        "should_stop = end_of_epoch and 0 < cfg.optimization.max_epoch <= epoch_itr.epoch",
    ),
]

# Each epoch has a new loader, whose workers inherited the last one's and failed to end them.
_LOADER_WORKERS = [
    Fix(_ITERATORS, r" +persistent_workers=self.num_workers > 0,\n", ""),
]

# Every run warned of what later Python, torch and Hydra drop, and of a speech task's needs.
_WARNINGS = [
    Fix("fairseq/models/wav2vec/wav2vec2_asr.py", r're.compile\("', 're.compile(r"'),
    Fix(
        _DATACLASS_UTILS,
        r"    with (initialize\(config_path=config_path\)):",
        r'    import warnings\n    with warnings.catch_warnings(action="ignore"), \1:',
    ),
    Fix(
        "fairseq/tasks/text_to_speech.py", r'    logger.info\("Please install tensorboardX.*?\n', ""
    ),
    Fix("fairseq/tasks/fairseq_task.py", r"torch.cuda.amp.autocast\(", 'torch.autocast("cuda", '),
    Fix(_ITERATORS, "pin_memory=True", "pin_memory=torch.cuda.is_available()"),
]

FIXES = [
    *_MUTABLE_DEFAULTS,
    *_TYPES,
    *_FORKED_WORKERS,
    *_SAFE_LOADING,
    *_IMPORTS,
    *_WHOLE_CHECKPOINTS,
    *_PREEMPTION,
    *_EXACT_RESUMING,
    *_SRUN,
    *_GENERATION_SHARDS,
    *_LOGS_APART,
    *_NO_FAST_PATH,
    *_NO_TORCHSCRIPT,
    *_NUMPY,
    *_NO_LIBBLEU,
    *_DEVICES,
    *_USER_DIR,
    *_TASK_DEFAULTS,
    *_EPOCH_LENGTH,
    *_RESUME_CHECK,
    *_GENERATION_HOOKS,
    *_UNTRIMMED_INPUT,
    *_SAVES_WITHOUT_VALIDATION,
    *_LAST_EPOCH_SAVED,
    *_LOADER_WORKERS,
    *_WARNINGS,
]
