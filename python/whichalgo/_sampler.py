"""The Optuna sampler behind `warm_start`.

A study learns its search space by running, so the first trial is a stored configuration, moved into each
distribution as the objective asks for it. Later ones are chosen among stored and random points of that space.
"""

import itertools
import statistics
import threading
from collections.abc import Sequence
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.trial import FrozenTrial, TrialState

from ._advisor import Advisor, Outcome
from ._own_sampler import Grid, all_trials, fixed_parameters
from ._parameters import Parameters, Space, moved_into
from ._searches import is_success

_RANDOM_CANDIDATES = 400
_MOST_GRID_CANDIDATES = 4096
# A study's threads choose in turn, so that each knows of the others' trials. A lock cannot be pickled.
_CHOOSING = threading.Lock()


class WarmSampler(BaseSampler):
    """Takes the trials whose numbers are `warm` from an advisor, and all else from another sampler."""

    def __init__(self, advisor: Advisor, sampler: BaseSampler, warm: range, seed: int) -> None:
        self._advisor: Advisor | None = advisor
        self._vocabulary = advisor.vocabulary
        self._sampler: BaseSampler = sampler._sampler if isinstance(sampler, WarmSampler) else sampler
        self._fixed = fixed_parameters(self._sampler)
        self._grid = Grid.of(self._sampler)
        self._warm = warm
        self._random = RandomSampler(seed)
        self._chosen: dict[int, Parameters | None] = {}
        """By trial; None where no candidate was left."""

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        with _CHOOSING:
            advisor = self._advisor if trial.number in self._warm else None
            if self._grid is None:
                self._sampler.before_trial(study, trial)
                if advisor:
                    self._chosen[trial.number] = self._choose(advisor, study, trial)
            else:
                self._visit_grid(self._grid, advisor, study, trial)
            if len(self._chosen) == len(self._warm) or trial.number >= self._warm.stop:
                # Its snapshot would keep the store from being compacted, and go into every pickle.
                self._advisor = None

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        return {} if trial.number in self._chosen else self._sampler.infer_relative_search_space(study, trial)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> Parameters:
        return (
            {} if trial.number in self._chosen else self._sampler.sample_relative(study, trial, search_space)
        )

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        is_ours = self._grid is None and param_name not in self._fixed
        if is_ours and (source := self._chosen.get(trial.number)) is not None:
            chosen = self._vocabulary.value_for(source, param_name, param_distribution)
            if param_name in chosen:
                return chosen[param_name]
        return self._sampler.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._sampler.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._sampler.reseed_rng()

    def _visit_grid(self, grid: Grid, advisor: Advisor | None, study: Study, trial: FrozenTrial) -> None:
        """The advisor changes only the order of a grid. Its sampler would go by the trial's number."""
        unvisited = [] if grid.leaves_alone(trial) else grid.unvisited(study)[:_MOST_GRID_CANDIDATES]
        self._sampler.before_trial(study, trial)
        if not unvisited:
            return
        position = 0
        if advisor:
            points = [grid.point(number) | self._fixed for number in unvisited]
            position = advisor.choose(points, self._outcomes(all_trials(study), {}))
            self._chosen[trial.number] = points[position]
        grid.assign(study, trial, unvisited[position])

    def _choose(self, advisor: Advisor, study: Study, trial: FrozenTrial) -> Parameters | None:
        trials = all_trials(study)
        fixed = self._fixed | _enqueued(trial)
        stored = [own | fixed for own in advisor.stored if own | fixed not in self._chosen.values()]
        shown = [other for other in trials if other.distributions]
        space = {name: own for other in shown for name, own in other.distributions.items()}
        sources = stored + [point | fixed for point in self._random_points(study, trial, shown)]
        if not space:
            return sources[0] if sources else None
        outcomes = self._outcomes(trials, space)
        taken = [self._parameters_of(other, space) for other in trials]
        ended = [other.params for other in shown if other.state == TrialState.COMPLETE]
        candidates = [moved_into(source, space) for source in sources]
        fresh = [position for position, own in enumerate(candidates) if _is_fresh(own, taken, ended)]
        if not fresh:
            return None
        if not outcomes:
            # The stored configurations come first, in the order of a plan whose steps complement each other.
            return sources[fresh[0]]
        position = fresh[advisor.choose([candidates[position] for position in fresh], outcomes)]
        # A stored configuration may lead into a branch of the space that no trial has shown yet.
        return sources[position]

    def _parameters_of(self, trial: FrozenTrial, space: Space) -> Parameters:
        """With those that a trial has yet to ask for."""
        if trial.state.is_finished():
            return trial.params
        chosen = self._chosen.get(trial.number) or {}
        planned = moved_into(chosen, space) if space else chosen
        return planned | _enqueued(trial) | trial.params

    def _outcomes(self, trials: list[FrozenTrial], space: Space) -> list[Outcome]:
        """A pruned or infeasible trial is a failure. A running one gets the median, a "constant lie"."""
        ended = [trial for trial in trials if trial.state.is_finished() and trial.params]
        outcomes = [Outcome(trial.params, trial.value if is_success(trial) else None) for trial in ended]
        scores = [outcome.score for outcome in outcomes if outcome.score is not None]
        running = [self._parameters_of(trial, space) for trial in trials if trial.state == TrialState.RUNNING]
        if scores:
            outcomes += [
                Outcome(parameters, statistics.median(scores)) for parameters in running if parameters
            ]
        return outcomes

    def _random_points(self, study: Study, trial: FrozenTrial, shown: list[FrozenTrial]) -> list[Parameters]:
        """Each has the parameters of some trial, since not all of them need apply together."""
        sample = self._random.sample_independent
        spaces = itertools.islice(itertools.cycle(other.distributions for other in shown), _RANDOM_CANDIDATES)
        return [{name: sample(study, trial, name, own) for name, own in space.items()} for space in spaces]


def _enqueued(trial: FrozenTrial) -> Parameters:
    return dict(trial.system_attrs.get("fixed_params", {}))


def _is_fresh(candidate: Parameters, taken: list[Parameters], ended: list[Parameters]) -> bool:
    """One that has all the values of a complete trial repeats it, since the objective asks for no others."""
    repeats = any(all(name in candidate and candidate[name] == own[name] for name in own) for own in ended)
    return bool(candidate) and candidate not in taken and not repeats
