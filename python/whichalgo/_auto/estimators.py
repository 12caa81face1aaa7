"""The scikit-learn estimators."""

import math
import numbers
import time
import timeit
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .. import _splits
from .._database import Database
from .._errors import Error, InputError
from .._frames import as_table, as_target, check_lengths, is_pandas, row_count, take
from .._labels import Labels
from .._machine import local_jobs
from .._models.known_rows import ScoresKnownRows
from .._models.learner import Array
from .._models.stacking import stacked_values
from .._options import Path
from .._pickles import OfOneRelease
from .._targets import as_classes, as_quantities, checked_weights
from . import knowledge, leaderboard, validation
from .blender import Blender, Limit, Outcome
from .counts import FOR_COUNTS
from .objective import objective_of
from .opening import Opening, called_for
from .planner import StorePlanner, installed_candidates
from .pool import Pool
from .precedent import Start, WinnersFirst, start_of
from .rows import TrainingRows, training_rows
from .search import Budget, Planner, Search
from .trials import Trial

_ROWS_TO_TIME = 1000

_PARAMETERS = """

    Parameters
    ----------
    metric : str or scorer
        What to optimise: {metrics};
        or a scikit-learn scorer, by name or from `make_scorer`.
    time_budget : float
        Seconds on the clock for `fit`, which takes at most 1.1 times as long, plus 2 s.
    n_jobs : int, optional
        Models fitted at once, on one core each; -1 is all cores. The default is 1.
    random_state : int, RandomState or None
        Seeds the folds and the models. Which trials fit in the budget also depends on the machine.
    store : path or Database, optional
        The trials are saved there, and those saved before help to plan these.
    cv : int, splitter or list of (train, test) rows, optional
        How rows are held out. The default is stratified folds, folds of whole groups where `fit` is given
        `groups`, and later rows than those trained on where a column of times orders the rows.
    verbose : bool, optional
        Whether to show progress. The default is to show it in a terminal or a notebook.
    max_seconds_per_row : float, optional
        The most that `predict` may take for each row of a large batch, on one core of this machine.
    table_name : str, optional
        The table's name in the store. A fit starts from the winners of earlier tables of that name.

    Attributes
    ----------
    leaderboard_ : Table
        Every trial, best first, with its held-out score, its weight in the blend, its time per row and size.
    best_score_ : float
        The blend's held-out score. It is a little optimistic, since those rows chose the blend.
    ignored_columns_ : list of str
        Identifiers and constant columns, which the models do not see.
    time_column_ : str or None
        The column of times that orders the rows.
    """


class _Auto(OfOneRelease, BaseEstimator):
    _task: str

    def __init__(
        self,
        metric: str | Callable[..., float],
        time_budget: float,
        n_jobs: int | None,
        random_state: Any,
        store: Path | Database | None,
        cv: Any,
        verbose: bool | None,
        max_seconds_per_row: float | None,
        table_name: str | None,
    ) -> None:
        self.metric = metric
        self.time_budget = time_budget
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.store = store
        self.cv = cv
        self.verbose = verbose
        self.max_seconds_per_row = max_seconds_per_row
        self.table_name = table_name

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Tries configurations until the budget is spent, and blends the best. Ctrl-C ends it early.

        X: a pandas, polars or Arrow table, an array or a sparse matrix, with numbers, categories, dates,
            free text and missing values.
        y: the targets; rows without one are left out.
        groups: for each row its group, such as the patient; validation then holds out whole groups.
        """
        _check_seconds("time_budget", self.time_budget)
        if self.max_seconds_per_row is not None:
            _check_seconds("max_seconds_per_row", self.max_seconds_per_row)
        if self.table_name is not None and not (isinstance(self.table_name, str) and self.table_name.strip()):
            raise InputError(f"table_name is {self.table_name!r}; give a name, such as 'churn'")
        # A fit that fails must not leave an earlier model under the new classes and columns.
        self.__dict__.pop("model_", None)
        budget = Budget(time.monotonic(), float(self.time_budget))
        seed = int(check_random_state(self.random_state).randint(2**30))
        pool = Pool(local_jobs(self.n_jobs))
        try:
            X = self._checked(X, reset=True)
            y = self._checked_target(y)
            rows = self._training_rows(X, y, sample_weight)
            objective = objective_of(self.metric, rows.sample, getattr(self, "classes_", np.empty(0)))
            self.encoder_ = rows.encoder
            self.time_column_ = rows.encoder.time_column_
            self.ignored_columns_ = rows.encoder.ignored_
            splits = self._validation(X, y, rows, groups, seed)
            rows = rows.stacked(None if groups is None else _group_codes(groups), seed, budget.seconds)
            self.stacker_ = rows.stacker
            with knowledge.opened(self.store) as store:
                problem = knowledge.Description.of(rows.sample, splits.trial_splits, self._names(X, y))
                start = start_of(
                    problem, splits, store, budget.seconds * pool.size if self.cv is None else None
                )
                search = Search(rows.sample, start.validation, objective.guide, budget, pool, seed)
                blender = Blender(search, rows.sample, objective, self._limit(X, rows), start.precedent)
                self._search(search, blender, start, store)
        finally:
            pool.close()
        return self

    def _checked(self, X: Any, reset: bool) -> Any:
        if not _is_table(X):
            cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
            return validate_data(
                self, cells, reset=reset, accept_sparse="csr", dtype=None, ensure_all_finite=False
            )
        table = as_table(X)
        if not table.num_rows or not table.num_columns:
            raise InputError(
                f"X has {table.num_rows} rows and {table.num_columns} columns; pass some of each"
            )
        # Later tables are matched to this one by name, whatever the order of their columns.
        if reset:
            self.n_features_in_ = table.num_columns
            self.feature_names_in_ = np.array(table.column_names, dtype=object)
        return table

    def _checked_target(self, y: Any) -> Any:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        is_plain_array = isinstance(y, np.ndarray) or not (
            hasattr(y, "__len__") and hasattr(y, "__getitem__")
        )
        return column_or_1d(y, warn=True) if is_plain_array else y

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> TrainingRows:
        raise NotImplementedError

    def _validation(
        self, X: Any, y: Any, rows: TrainingRows, groups: Any, seed: int
    ) -> validation.Validation:
        if groups is not None and len(groups) != row_count(X):
            raise InputError(
                f"X has {row_count(X)} rows but groups has {len(groups)}; pass one group for each row"
            )
        folds = validation.check_folds(self.cv)
        if self.cv is not None and folds is None:
            splits = _splits.given_splits(self.cv, np.empty((row_count(X), 0)), self._split_target(y), groups)
            return validation.given_splits(splits, rows.origins)
        if groups is not None:
            return validation.seeded_folds(rows.sample, folds, _group_codes(groups)[rows.origins], seed)
        # Copies of one row must not end up on both sides of a split.
        copies = rows.origins if rows.has_repeats else None
        forward = validation.forward_folds(rows.sample, folds, copies, seed)
        return forward or validation.seeded_folds(rows.sample, folds, copies, seed)

    def _split_target(self, y: Any) -> Array:
        """The target as a splitter takes it."""
        return Labels.of(y).classes().codes if self._task == "classification" else as_quantities(y)

    def _names(self, X: Any, y: Any) -> knowledge.Names:
        table_name = None if self.table_name is None else self.table_name.strip()
        return knowledge.Names(table_name, knowledge.name_of(y), getattr(X, "column_names", []))

    def _limit(self, X: Any, rows: TrainingRows) -> Limit | None:
        if self.max_seconds_per_row is None:
            return None
        batch = take(X, np.resize(rows.origins, _ROWS_TO_TIME))
        seconds = min(timeit.repeat(lambda: rows.values(batch), number=1, repeat=3))
        return Limit(float(self.max_seconds_per_row), seconds / _ROWS_TO_TIME)

    def _planner(self, start: Start, search: Search, store: Database | None) -> Planner:
        learners = installed_candidates(self._task)
        evidence = knowledge.evidence(store)
        planner: Planner = StorePlanner(evidence, start.problem, search, learners)
        if precedent := start.precedent:
            losers = precedent.losers
            others = {name: learner for name, learner in learners.items() if name not in losers}
            without_losers = StorePlanner(evidence, start.problem, search, others) if others else planner
            planner = WinnersFirst(precedent, search, learners, planner, without_losers)
        return Opening(planner, called_for(search.metric, self.max_seconds_per_row is not None, learners))

    def _search(self, search: Search, blender: Blender, start: Start, store: Database | None) -> None:
        metric = search.metric
        search.weigh = blender.weights
        planner = self._planner(start, search, store)
        with leaderboard.progress(search, metric, search.budget, self.verbose):
            try:
                search.run(planner)
            except KeyboardInterrupt:
                if not search.finished():
                    raise
                warnings.warn("fit was interrupted; this is the best model so far", stacklevel=3)
            finally:
                search.stop()
        outcome = _outcome(search, blender)
        self.leaderboard_ = leaderboard.table(search, blender, outcome)
        self._keep(outcome)
        if store is not None:
            _save(store, start.problem, search, outcome)

    def _keep(self, outcome: Outcome) -> None:
        self.model_ = outcome.model
        self.best_score_ = outcome.score

    def _predict(self, X: Any) -> Array:
        check_is_fitted(self, "model_")
        columns = self.encoder_.transform(self._checked(X, reset=False))
        return self.model_.predict(stacked_values(columns, self.stacker_))

    def __getstate__(self) -> dict[str, Any]:
        # Predicting needs no store, and the place where the model is loaded may have none.
        state: dict[str, Any] = super().__getstate__()
        is_spare = isinstance(self.store, Database) and self.__sklearn_is_fitted__()
        return state | {"store": None} if is_spare else state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")


def _check_seconds(name: str, seconds: Any) -> None:
    if not isinstance(seconds, numbers.Real) or not 0 < float(seconds) < math.inf:
        raise InputError(f"{name} is {seconds!r}; give a positive number of seconds")


def _is_table(X: Any) -> bool:
    return is_pandas(X, "DataFrame") or type(X) is dict or hasattr(X, "__arrow_c_stream__")


def _outcome(search: Search, blender: Blender) -> Outcome:
    if search.finished():
        return blender.outcome()
    begun = [trial for trial in search.trials if trial.fits and trial.status == "stopped"]
    if not begun:
        raise _no_model(search.trials, search.budget)
    warnings.warn(
        "the budget ran out between folds, so the model has no score; raise time_budget", stacklevel=4
    )
    return blender.unscored(begun[0])


def _no_model(trials: list[Trial], budget: Budget) -> Error:
    failed = [trial for trial in trials if trial.status != "stopped"]
    causes = [f"{trial.name} ended in {trial.status}: {trial.reason}" for trial in failed[:3]]
    if not trials or len(failed) < len(trials):
        causes.append(f"the budget of {budget.seconds:g} s ran out, so raise time_budget")
    return Error(f"no trial finished, so there is no model; {'; '.join(causes)}")


def _save(store: Database, problem: knowledge.Description, search: Search, outcome: Outcome) -> None:
    """A store that cannot be written must not cost the user the model."""
    ended = [trial for trial in search.trials if trial.status != "stopped" and trial.name not in FOR_COUNTS]
    # A score from a sample of the rows would count against a configuration.
    ended = [trial for trial in ended if not trial.is_on_sample]
    weights = {member.trial.name: member.weight for member in outcome.members}
    runs = [
        knowledge.as_run(problem.name, trial, search.truth, search.rows)
        | {knowledge.WEIGHT: weights.get(trial.name, 0.0)}
        for trial in ended
    ]
    try:
        if runs:
            knowledge.save(store, problem, runs)
    except Error as error:
        if error.kind != "read_only":
            warnings.warn(f"the model is fitted, but its trials were not saved: {error}", stacklevel=4)


def _group_codes(groups: Any) -> Array:
    codes: Array = as_target(groups).combine_chunks().dictionary_encode("encode").indices.to_numpy()
    return codes


class AutoClassifier(ScoresKnownRows, ClassifierMixin, _Auto):
    __doc__ = """The best classifier for a table that can be found in a given time.

    It tries configurations in the order that the stored evidence suggests, adapts to their results, and
    blends them by their held-out predictions.""" + _PARAMETERS.format(
        metrics="log_loss, roc_auc, average_precision, accuracy or balanced_accuracy"
    )
    _task = "classification"

    def __init__(
        self,
        metric: str | Callable[..., float] = "log_loss",
        time_budget: float = 60.0,
        n_jobs: int | None = None,
        random_state: Any = 0,
        store: Path | Database | None = None,
        cv: Any = None,
        verbose: bool | None = None,
        max_seconds_per_row: float | None = None,
        table_name: str | None = None,
    ) -> None:
        super().__init__(
            metric, time_budget, n_jobs, random_state, store, cv, verbose, max_seconds_per_row, table_name
        )

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> TrainingRows:
        labels = Labels.of(y).known
        if labels.dtype.kind == "f":
            # These refuse infinity and fractions in the words that scikit-learn's users know.
            as_quantities(y)
            check_classification_targets(labels)
        classes = as_classes(y, row_count(X))
        self.classes_ = classes.names
        weights = None if sample_weight is None else checked_weights(sample_weight, row_count(X))
        rows = training_rows(X, classes.codes, classes.is_known, len(self.classes_), weights)
        if np.ptp(rows.sample.target) == 0:
            raise InputError("only one class has rows of any weight; give weight to at least two classes")
        return rows

    def _keep(self, outcome: Outcome) -> None:
        super()._keep(outcome)
        costs = outcome.decision.costs
        self.class_costs_ = np.ones(len(self.classes_)) if costs is None else costs

    @property
    def threshold_(self) -> float | None:
        """Of two classes, the later is predicted where its probability is above this."""
        costs = self.class_costs_
        return float(costs[0] / costs.sum()) if len(costs) == 2 else None

    def predict_proba(self, X: Any) -> Array:
        """A row of probabilities for each row, in the order of `classes_`."""
        return self._predict(X)

    def predict(self, X: Any) -> Any:
        """The likeliest class, unless another serves a metric such as F1 or balanced accuracy better."""
        best = (self._predict(X) * self.class_costs_).argmax(axis=1)
        return self.classes_[best]


class AutoRegressor(ScoresKnownRows, RegressorMixin, _Auto):
    __doc__ = """The best regressor for a table that can be found in a given time.

    It tries configurations in the order that the stored evidence suggests, adapts to their results, and
    blends them by their held-out predictions.""" + _PARAMETERS.format(
        metrics="rmse, mae, r2 or poisson_deviance"
    )
    _task = "regression"

    def __init__(
        self,
        metric: str | Callable[..., float] = "rmse",
        time_budget: float = 60.0,
        n_jobs: int | None = None,
        random_state: Any = 0,
        store: Path | Database | None = None,
        cv: Any = None,
        verbose: bool | None = None,
        max_seconds_per_row: float | None = None,
        table_name: str | None = None,
    ) -> None:
        super().__init__(
            metric, time_budget, n_jobs, random_state, store, cv, verbose, max_seconds_per_row, table_name
        )

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> TrainingRows:
        target = as_quantities(y)
        check_lengths(row_count(X), len(target))
        weights = None if sample_weight is None else checked_weights(sample_weight, row_count(X))
        return training_rows(X, target, ~np.isnan(target), 0, weights)

    def predict(self, X: Any) -> Array:
        """The predicted number for each row."""
        return self._predict(X)[:, 0]
