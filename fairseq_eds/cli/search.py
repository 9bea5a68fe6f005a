"""Search for the learning rate, weight decay, accumulation and dropout, as Chong (2022) did."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from fairseq_eds.cli.common import natural, positive, report
from fairseq_eds.errors import Error
lazy from fairseq_eds.tuning.search import Search, best_score

EXAMPLE = (
    "fairseq-eds search --out runs/search -- data-bin --arch eds_bart_base --from-scratch "
    "--batch-size 8 --max-epoch 30"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "options", nargs="+", metavar="-- DATA OPTION", help="what every run of fairseq-train gets"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a search that is there resumes"
    )
    parser.add_argument(
        "--trials", type=positive, default=8, metavar="N", help="random trials (default: 8)"
    )
    parser.add_argument("--no-grid", action="store_true", help="skip the six trials of dropout")
    parser.add_argument(
        "--prune-after",
        type=positive,
        default=5,
        metavar="N",
        help="from its Nth validation on, stop a trial that is below the median (default: 5)",
    )
    parser.add_argument("--seed", type=natural, default=1, metavar="N", help="default: 1")


def run(args: argparse.Namespace) -> int:
    if not find_spec("optuna"):
        raise Error("search needs Optuna: in a clone, pip install '.[search]'")
    task = ["--user-dir", "fairseq_eds", "--task", "eds", "--no-epoch-checkpoints"]
    search = Search(args.out, [*task, *args.options], args.seed, args.prune_after, report)
    if not search.run(args.trials, not args.no_grid):
        report("other processes have the remaining trials")
        return 0
    for name, trial in sorted(search.finished().items(), key=lambda item: -best_score(item[1])):
        settings = " ".join(f"{option} {value:g}" for option, value in trial.params.items())
        print(
            f"{best_score(trial):.2f}",
            trial.state.name.lower(),
            args.out / name,
            settings,
            sep="\t",
        )
    return 0
