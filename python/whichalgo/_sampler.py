"""The Optuna sampler behind `warm_start`.

A study learns its search space by running, so the first trial is a stored configuration, moved into each
distribution as the objective asks for it. Later ones are chosen among stored and random points of that space.
"""

import contextlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import pyarrow as pa
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.trial import FrozenTrial, TrialState

from . import _native
from ._errors import InputError
from ._reader import Snapshot
from ._searches import parameter_cell
from ._sources import with_sources
from ._table import from_native

Parameters: TypeAlias = dict[str, Any]

_STORED_CANDIDATES = 100
_RANDOM_CANDIDATES = 400
_PLAN_COLUMNS = ("problem", "step", "algorithm", "expected_seconds", "family")


class Advisor:
    """Asks a snapshot what to try."""

    def __init__(self, snapshot: Snapshot, family: str | None, keywords: Mapping[str, Any]) -> None:
        self._snapshot = snapshot
        self._keywords = keywords
        self._family = family
        stored: dict[str, Any] = {}
        if family is not None:
            described = snapshot.export("parameters")
            names = [row["algorithm"] for row in described if row["family"] == family]
            if not names:
                raise InputError(f"the store has no configuration of the family {family!r}")
            stored["candidates"] = {"algorithm": names}
        options = {**keywords, **stored, "n": _STORED_CANDIDATES, "show_parameters": True}
        answer = _native.next(snapshot._store, with_sources(options))
        self.metric = str(answer.metric)
        self.direction = answer.direction
        rows = [_stored_parameters(row) for row in from_native(answer)]
        self.stored = [parameters for parameters in rows if parameters]
        if not self.stored:
            raise InputError("the store has no parameters to start from; ingest a study, or parameters=")

    def choose(self, candidates: Sequence[Parameters], trials: Sequence[FrozenTrial]) -> int:
        """The position of the candidate to try after these trials."""
        rows = [*candidates, *(trial.params for trial in trials)]
        names = [f"candidate {position}" for position in range(len(rows))]
        columns: dict[str, Any] = {"algorithm": names}
        if self._family is not None:
            columns["family"] = [self._family] * len(rows)
        for name in sorted({name for row in rows for name in row}):
            column = f"param_{name}" if name in ("algorithm", "family") else name
            columns[column] = pa.array([parameter_cell(row, name) for row in rows], pa.string())
        scores = [_score(trial) for trial in trials]
        known = {
            "problem": ["new"] * len(trials),
            "algorithm": names[len(candidates) :],
            self.metric: pa.array(scores, pa.float64()),
            "status": ["crash" if score is None else "ok" for score in scores],
        }
        options: dict[str, Any] = {
            **self._keywords,
            "candidates": pa.table(columns),
            "known": pa.table(known),
        }
        plan = self._snapshot.next(n=1, **options)
        for notice in plan.notices:
            if notice.kind == "left_out":
                warnings.warn(notice, stacklevel=1)
        return names.index(plan["algorithm"][0])


class WarmSampler(BaseSampler):
    """Takes the trials whose numbers are `warm` from an advisor, and all else from another sampler."""

    def __init__(self, advisor: Advisor, sampler: BaseSampler, warm: range, seed: int) -> None:
        self._advisor = advisor
        self._sampler = sampler
        self._warm = warm
        self._random = RandomSampler(seed)
        self._unused = list(advisor.stored)
        self._chosen: dict[int, Parameters] = {}

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self._sampler.before_trial(study, trial)
        if trial.number in self._warm:
            self._chosen[trial.number] = self._choose(study, trial)

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        return {} if trial.number in self._warm else self._sampler.infer_relative_search_space(study, trial)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> Parameters:
        return {} if trial.number in self._warm else self._sampler.sample_relative(study, trial, search_space)

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        chosen = _moved_into(self._chosen.get(trial.number, {}), {param_name: param_distribution})
        if param_name in chosen:
            return chosen[param_name]
        return self._sampler.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._sampler.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._sampler.reseed_rng()

    def _choose(self, study: Study, trial: FrozenTrial) -> Parameters:
        ended = study.get_trials(deepcopy=False, states=(TrialState.COMPLETE, TrialState.FAIL))
        ended = [other for other in ended if other.params]
        if not ended:
            return self._unused.pop(0) if self._unused else {}
        space = {name: own for other in ended for name, own in other.distributions.items()}
        stored = list(self._unused)
        sources = [*stored, *self._random_points(study, trial, ended)]
        candidates = [_moved_into(source, space) for source in sources]
        taken = [other.params for other in study.get_trials(deepcopy=False)]
        fresh = [position for position, own in enumerate(candidates) if own and own not in taken]
        if not fresh:
            return {}
        position = fresh[self._advisor.choose([candidates[position] for position in fresh], ended)]
        self._unused = [own for own in self._unused if own is not sources[position]]
        # A stored configuration may lead into a branch of the space that no trial has shown yet.
        return sources[position]

    def _random_points(self, study: Study, trial: FrozenTrial, ended: list[FrozenTrial]) -> list[Parameters]:
        """Each has the parameters of some trial, since not all of them need apply together."""
        sample = self._random.sample_independent
        spaces = [ended[number % len(ended)].distributions for number in range(_RANDOM_CANDIDATES)]
        return [{name: sample(study, trial, name, own) for name, own in space.items()} for space in spaces]


def _score(trial: FrozenTrial) -> float | None:
    return trial.value if trial.value is not None and abs(trial.value) < float("inf") else None


def _stored_parameters(row: Mapping[str, Any]) -> Parameters:
    """A plan's row as Python's values. A parameter with values of several types comes as text."""
    cells = {name: cell for name, cell in row.items() if cell is not None and name not in _PLAN_COLUMNS}
    return {name: _from_text(cell) if isinstance(cell, str) else cell for name, cell in cells.items()}


def _from_text(text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1]
    with contextlib.suppress(ValueError):
        return float(text)
    return {"None": None, "true": True, "false": False}.get(text, text)


def _moved_into(parameters: Parameters, space: Mapping[str, BaseDistribution]) -> Parameters:
    """The nearest values that the space allows, for those of its parameters that have one."""
    moved = {}
    for name, distribution in space.items():
        key = name if name in parameters else f"param_{name}"
        if key not in parameters:
            continue
        value = parameters[key]
        if isinstance(distribution, CategoricalDistribution):
            numbers = [choice for choice in distribution.choices if _is_number(choice)]
            if value in distribution.choices:
                moved[name] = distribution.choices[distribution.choices.index(value)]
            elif numbers and _is_number(value):
                moved[name] = _nearest(value, numbers)
        elif isinstance(distribution, FloatDistribution | IntDistribution) and _is_number(value):
            moved[name] = _within(value, distribution)
    return moved


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < float("inf")


def _nearest(value: float, numbers: Sequence[Any]) -> Any:
    return min(numbers, key=lambda number: abs(number - value))


def _within(value: float, distribution: FloatDistribution | IntDistribution) -> float:
    low, high, step = distribution.low, distribution.high, distribution.step
    if step is not None:
        value = low + round((value - low) / step) * step
    return min(max(value, low), high)
