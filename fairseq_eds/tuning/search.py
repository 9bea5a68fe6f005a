"""Chong's (2022) search: random trials, then a grid over dropout around the best of them.

Each trial has a fixed name, folder and seed. So after a kill the same command draws the same
settings, and fairseq-train resumes from its checkpoint. Several processes can share one search.
"""

import fcntl
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import optuna
from optuna.samplers import PartialFixedSampler, RandomSampler
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from fairseq_eds.errors import Error
from fairseq_eds.tuning.training import validations

DROPOUTS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25)
_FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)
_TRIALS_BEFORE_PRUNING = 2


def suggest(trial: optuna.Trial) -> dict[str, Any]:
    """Return the paper's settings to try, by their option of fairseq-train."""
    return {
        "--lr": trial.suggest_categorical("--lr", [1e-5, 5e-5]),
        "--weight-decay": trial.suggest_float("--weight-decay", 0.001, 0.01),
        "--update-freq": trial.suggest_categorical("--update-freq", [1, 5, 10, 15, 20]),
        "--dropout": trial.suggest_float("--dropout", DROPOUTS[0], DROPOUTS[-1]),
    }


class Search:
    """A trial that is below the median after *prune_after* validations is stopped."""

    def __init__(
        self,
        folder: Path,
        options: Sequence[str],
        seed: int,
        prune_after: int,
        notify: Callable[[str], None],
    ) -> None:
        self._folder, self._options, self._seed, self._notify = folder, options, seed, notify
        folder.mkdir(parents=True, exist_ok=True)
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(
            storage=JournalStorage(JournalFileBackend(str(folder / "study.log"))),
            study_name="search",
            direction="maximize",
            pruner=optuna.pruners.MedianPruner(_TRIALS_BEFORE_PRUNING, prune_after),
            load_if_exists=True,
        )
        settings = {"options": list(options), "seed": seed}
        started = any(trial.intermediate_values for trial in self._study.trials)
        if started and (old := self._study.user_attrs["settings"]) != settings:
            raise Error(
                f"{folder} holds a search with --seed {old['seed']} and "
                f"{' '.join(old['options'])}; give those again, or another --out"
            )
        self._study.set_user_attr("settings", settings)

    def run(self, trials: int, grid: bool) -> bool:
        """Return whether the search is over. If not, other processes are still at it."""
        names = [f"random-{number}" for number in range(1, trials + 1)]
        for number, name in enumerate(names):
            self._try(name, RandomSampler(hash((self._seed, number)) % 2**32))
        if grid and self._are_finished(names):
            best = self.best(names).params
            names = [f"dropout-{dropout}" for dropout in DROPOUTS]
            for name, dropout in zip(names, DROPOUTS, strict=True):
                with warnings.catch_warnings(action="ignore"):  # Optuna calls it experimental.
                    sampler = PartialFixedSampler(best | {"--dropout": dropout}, RandomSampler())
                self._try(name, sampler)
        return self._are_finished(names)

    def finished(self) -> dict[str, FrozenTrial]:
        return {t.user_attrs["name"]: t for t in self._study.get_trials(states=_FINISHED)}

    def best(self, names: Sequence[str] | None = None) -> FrozenTrial:
        trials = [t for name, t in self.finished().items() if names is None or name in names]
        return max(trials, key=best_score)

    def _are_finished(self, names: Sequence[str]) -> bool:
        return set(names) <= set(self.finished())

    def _try(self, name: str, sampler: optuna.samplers.BaseSampler) -> None:
        (folder := self._folder / name).mkdir(exist_ok=True)
        with (folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            if name in self.finished():
                return
            for killed in self._study.get_trials(states=[TrialState.RUNNING]):
                if killed.user_attrs.get("name") == name:
                    self._study.tell(killed.number, state=TrialState.FAIL)
            self._study.sampler = sampler
            trial = self._study.ask()
            trial.set_user_attr("name", name)
            self._train(trial, folder)

    def _train(self, trial: optuna.Trial, folder: Path) -> None:
        settings = [str(word) for setting in suggest(trial).items() for word in setting]
        self._notify(f"{folder.name}: {' '.join(settings)}")
        scores: list[float] = []
        with closing(validations([*self._options, *settings], folder)) as running:
            for score in running:
                scores.append(score)
                trial.report(score, len(scores))
                if trial.should_prune():
                    self._study.tell(trial, state=TrialState.PRUNED)
                    return
        self._study.tell(trial, max(scores))


def best_score(trial: FrozenTrial) -> float:
    return max(trial.intermediate_values.values())
