"""Starts a search from the winners of the user's earlier tables that are like this one."""

import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._database import Database
from .._metrics import metrics_of
from .._models.alone import fits_when_alone
from .._models.configurations import CLASSIFICATION, REGRESSION
from .._models.learner import Array, Learner, Sample
from .knowledge import COLUMNS_TAG, ROWS_TAG, WEIGHT, Description, evidence
from .search import Candidate, Planner, Search
from .trials import Trial
from .validation import Validation

_LEAST_WEIGHT = 0.05
# A table is as it was while its rows and its winners' losses stay within these factors of the stored ones.
_MOST_GROWTH = 4.0
_MOST_CHANGE_OF_LOSS = 1.5
# A log loss near zero varies by more than any factor.
_LOG_LOSS_OF_NO_ACCOUNT = 0.03
# The winners get this many models each before there is time for configurations that are new to the table.
_MODELS_PER_WINNER = 8
# The winners among fewer configurations than this are likely to be beaten, so trying comes first.
_LEAST_RECORDS_TO_BAG = 6
# The winners' trials may take this share of the time, but must predict enough rows to calibrate.
_SHARE_FOR_WINNERS = 0.5
_FEWEST_VALIDATION_ROWS = {"classification": 500, "regression": 300}


@dataclass(frozen=True)
class Record:
    """How a configuration did on the earlier tables."""

    weight: float
    loss: float
    """The log loss or the RMSE; NaN if it never ended well."""
    seconds_per_fit: float
    """For the rows of the new table."""


@dataclass(frozen=True)
class Precedent:
    records: dict[str, Record]
    growth: float
    """By what factor the new table's size differs from that of the nearest earlier one."""
    trust: float = 0.0
    """How far the stored weights stand in for folds that the trials leave out."""

    @property
    def winners(self) -> list[str]:
        """The weightiest first."""
        names = [name for name, record in self.records.items() if record.weight >= _LEAST_WEIGHT]
        return sorted(names, key=lambda name: (-self.records[name].weight, name))

    @property
    def losers(self) -> set[str]:
        return self.records.keys() - set(self.winners)

    def winning(self, trials: list[Trial]) -> list[Trial]:
        winners = self.winners
        return [trial for trial in trials if trial.status == "ok" and trial.name in winners]

    def holds(self, trials: list[Trial], truth: Sample) -> bool:
        """Whether this table behaves like the earlier ones."""
        metric = metrics_of("classification" if truth.classes else "regression")[0]
        slack = _LOG_LOSS_OF_NO_ACCOUNT if truth.classes else 1e-300
        changes = [
            (metric.value(truth.target, trial.held_out, truth.weights) + slack)
            / (self.records[trial.name].loss + slack)
            for trial in self.winning(trials)
        ]
        if not changes or self.growth > _MOST_GROWTH:
            return False
        return bool(1 / _MOST_CHANGE_OF_LOSS <= np.median(changes) <= _MOST_CHANGE_OF_LOSS)

    def steadied(self, weights: Array, trials: list[Trial], truth: Sample) -> Array:
        """Weights that few rows chose, drawn towards the stored ones."""
        if not self.trust or not self.holds(trials, truth):
            return weights
        winners = self.winners
        stored = np.array([self.records[own.name].weight if own.name in winners else 0.0 for own in trials])
        mixed = self.trust * stored + (1 - self.trust) * weights
        return np.asarray(mixed / mixed.sum())


@dataclass(frozen=True)
class Start:
    """What a search sets out with."""

    problem: Description
    validation: Validation
    precedent: Precedent | None


def start_of(
    problem: Description, validation: Validation, store: Database | None, seconds: float | None
) -> Start:
    """`seconds` is the time of all workers together, or None where the folds are not ours to change.

    Folds serve to find the winners and their weights. Where those are known and time is short, fewer will do.
    """
    precedent = None if store is None else _precedent_of(problem, store)
    if precedent is None or seconds is None or precedent.growth > _MOST_GROWTH:
        return Start(problem, validation, precedent)
    splits = validation.trial_splits
    per_fold = sum(precedent.records[name].seconds_per_fit for name in precedent.winners)
    validated = itertools.accumulate(len(split.test) for split in splits)
    fewest = 1 + sum(rows < _FEWEST_VALIDATION_ROWS[problem.task] for rows in validated)
    folds = max(int(_SHARE_FOR_WINNERS * seconds / per_fold), fewest) if per_fold else len(splits)
    if folds >= len(splits):
        return Start(problem, validation, precedent)
    spared = [] if validation.trials_lack_latest_rows else splits[folds:]
    return Start(
        problem.validated_on(folds),
        replace(validation, trial_splits=splits[:folds], further_splits=spared + validation.further_splits),
        replace(precedent, trust=len(splits) / (len(splits) + folds)),
    )


def _precedent_of(problem: Description, store: Database) -> Precedent | None:
    learners = CLASSIFICATION if problem.task == "classification" else REGRESSION
    rows_of = {table["problem"]: int(table[ROWS_TAG]) for table in _tables_like(problem, store)}
    if not rows_of:
        return None
    runs = [
        run
        for run in store.export("runs", task=problem.task, quiet=True)
        if run["problem"] in rows_of and run["algorithm"] in learners
    ]
    # A search of few trials says less about which are the best.
    trials_of = Counter(run["problem"] for run in runs)
    runs_of = defaultdict(list)
    for run in runs:
        runs_of[run["algorithm"]].append(run)
    loss = metrics_of(problem.task)[0].name
    records = {}
    for name, own in runs_of.items():
        weight = np.average(
            [run.get(WEIGHT) or 0.0 for run in own], weights=[trials_of[run["problem"]] for run in own]
        )
        losses = [run[loss] for run in own if run.get(loss) is not None]
        per_row = [_seconds_per_row(run, learners[name], rows_of[run["problem"]]) for run in own]
        seconds = float(np.median(per_row)) * problem.rows
        records[name] = Record(float(weight), float(np.median(losses or [math.nan])), seconds)
    growth = min(max(rows / problem.rows, problem.rows / rows) for rows in rows_of.values())
    return Precedent(records, growth)


def _seconds_per_row(run: dict[str, Any], learner: Learner, rows: int) -> float:
    return float(run["runtime"] or 0.0) / fits_when_alone(learner, rows) / rows


def _tables_like(problem: Description, store: Database) -> list[dict[str, Any]]:
    """Those of its name; or else of its columns; or else one that is nearer than every built-in table."""
    tables = [
        table
        for table in store.export("problems", quiet=True)
        if table.get(ROWS_TAG) and table["task"] == problem.task
    ]
    if not tables:
        return []
    for column, own in (("group", problem.table_name), (COLUMNS_TAG, problem.columns)):
        if own is not None and (alike := [table for table in tables if table.get(column) == own]):
            return alike
    nearest = evidence(store).neighbors(
        features=problem.features, task=problem.task, k=1, scale="quantile", quiet=True
    )
    return [table for table in tables if table["problem"] in (problem.name, *nearest["neighbor"])]


class WinnersFirst:
    """Tries the winners. If they do as they did before, they are bagged, and the losers are tried last."""

    def __init__(
        self,
        precedent: Precedent,
        search: Search,
        learners: dict[str, Learner],
        among_all: Planner,
        without_losers: Planner,
    ) -> None:
        self._precedent = precedent
        self._search = search
        self._learners = learners
        self._among_all = among_all
        self._without_losers = without_losers
        self._keeps_time_to_bag = precedent.trust > 0 or len(precedent.records) >= _LEAST_RECORDS_TO_BAG

    def choose(self, trials: list[Trial], seconds: float | None) -> Candidate | None:
        tried = {trial.name for trial in trials}
        for name in self._precedent.winners:
            if (
                name not in tried
                and name in self._learners
                and self._fits(name, seconds, is_first=not trials)
            ):
                return Candidate(name, self._learners[name])
        if not self._precedent.holds(trials, self._search.truth):
            return self._among_all.choose(trials, seconds)
        if seconds is not None and self._keeps_time_to_bag:
            spare = seconds - self._seconds_to_bag(trials)
            candidate = self._unknown(trials, spare) if spare > 0 else None
            # With no trial to run, the search turns to bagging, and then asks again.
            self._keeps_time_to_bag = candidate is not None
            return candidate
        return self._unknown(trials, seconds)

    def _unknown(self, trials: list[Trial], seconds: float | None) -> Candidate | None:
        return self._without_losers.choose(trials, seconds) or self._among_all.choose(trials, seconds)

    def _fits(self, name: str, seconds: float | None, is_first: bool) -> bool:
        """The first trial must give a model, even if the stored time is far off."""
        learner = self._learners[name]
        if is_first and not learner.is_safe_start and self._precedent.growth > _MOST_GROWTH:
            return False
        expected = self._precedent.records[name].seconds_per_fit * self._search.fits_in_turn
        share = 1.3 if learner.ends_in_time else 0.5 if is_first else 0.9
        return seconds is None or expected <= share * seconds

    def _seconds_to_bag(self, trials: list[Trial]) -> float:
        def further_models(trial: Trial) -> int:
            return max(_MODELS_PER_WINNER - len(trial.fits), 0) if trial.learner.uses_validation else 1

        seconds = sum(
            further_models(trial) * trial.seconds_per_fit for trial in self._precedent.winning(trials)
        )
        return seconds / self._search.workers
