"""Every change made to fairseq 0.12.2, with its reason. See test_fairseq and test_pipeline."""

from typing import NamedTuple


class Fix(NamedTuple):
    """A regular-expression substitution in one file; a dot also matches a newline."""

    file: str
    pattern: str
    replacement: str


_CONFIGS = "fairseq/dataclass/configs.py"
_DISTRIBUTED = "fairseq/distributed/utils.py"
_GENERATE = "fairseq_cli/generate.py"
_INTERACTIVE = "fairseq_cli/interactive.py"
_LAYER = "fairseq/modules/transformer_layer.py"
_OPTIONS = "fairseq/options.py"
_TRANSFORMER_CONFIG = "fairseq/models/transformer/transformer_config.py"

# Python 3.11 refuses dataclass instances as defaults, which would be shared anyway.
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

# torch.load runs no code from a checkpoint. Old-style configurations need one more class.
_SAFE_LOADING = [
    Fix(
        "fairseq/checkpoint_utils.py",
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

# checkpoint_last.pt and checkpoint_best.pt are copies: a kill must not leave half of one.
_ATOMIC_COPIES = [
    Fix(
        "fairseq/file_io.py",
        r"(        )return shutil.copyfile\(src_path, dst_path\)",
        r'\1os.replace(shutil.copyfile(src_path, dst_path + ".tmp"), dst_path)\n\1return True',
    ),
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
        if getattr(args, "fp16", False):
            parser.exit(2, f"{parser.prog}: --fp16 needs a GPU\\\\n")
        args.cpu = True
        args.distributed_backend = "gloo"
        if getattr(args, "ddp_backend", None) in ("pytorch_ddp", "c10d"):
            args.ddp_backend = "legacy_ddp"
""",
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
        "fairseq_cli/train.py",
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
        "fairseq_cli/train.py",
        r"\(not end_of_epoch and do_save\)",
        "(not end_of_epoch and do_save and not cfg.dataset.validate_interval_updates)",
    ),
]

# Every run warned of what later Python, torch and Hydra drop, and of a speech task's needs.
_WARNINGS = [
    Fix("fairseq/models/wav2vec/wav2vec2_asr.py", r're.compile\("', 're.compile(r"'),
    Fix(
        "fairseq/dataclass/utils.py",
        r"    with (initialize\(config_path=config_path\)):",
        r'    import warnings\n    with warnings.catch_warnings(action="ignore"), \1:',
    ),
    Fix(
        "fairseq/tasks/text_to_speech.py", r'    logger.info\("Please install tensorboardX.*?\n', ""
    ),
    Fix("fairseq/tasks/fairseq_task.py", r"torch.cuda.amp.autocast\(", 'torch.autocast("cuda", '),
    Fix("fairseq/data/iterators.py", "pin_memory=True", "pin_memory=torch.cuda.is_available()"),
]

FIXES = [
    *_MUTABLE_DEFAULTS,
    *_SAFE_LOADING,
    *_ATOMIC_COPIES,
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
    *_WARNINGS,
]
