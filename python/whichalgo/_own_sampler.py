"""What a study's own sampler dictates: fixed parameters, and a grid.

Optuna has no public way to ask for either, so all use of its private attributes is here.
"""

import copy

from optuna import Study
from optuna.samplers import BaseSampler, GridSampler, PartialFixedSampler
from optuna.trial import FrozenTrial

from ._parameters import Parameters


def all_trials(study: Study) -> list[FrozenTrial]:
    """Under Hyperband, the study that a sampler is given shows one bracket alone."""
    trials = study._storage.get_all_trials(study._study_id, deepcopy=False)
    return [trial if trial.state.is_finished() else _as_it_stands(trial) for trial in trials]


def _as_it_stands(trial: FrozenTrial) -> FrozenTrial:
    """Another thread may be adding parameters to a running trial."""
    still = copy.copy(trial)
    still.params = trial.params.copy()
    still.distributions = trial.distributions.copy()
    return still


def fixed_parameters(sampler: BaseSampler) -> Parameters:
    if isinstance(sampler, PartialFixedSampler):
        return fixed_parameters(sampler._base_sampler) | sampler._fixed_params
    return {}


class Grid:
    """The points of a `GridSampler`, which gives each trial the number of its point."""

    def __init__(self, sampler: GridSampler) -> None:
        self._sampler = sampler

    @classmethod
    def of(cls, sampler: BaseSampler) -> "Grid | None":
        if isinstance(sampler, PartialFixedSampler):
            return cls.of(sampler._base_sampler)
        return cls(sampler) if isinstance(sampler, GridSampler) else None

    def unvisited(self, study: Study) -> list[int]:
        return sorted(self._sampler._get_unvisited_grid_ids(study))

    def point(self, number: int) -> Parameters:
        return dict(zip(self._sampler._param_names, self._sampler._all_grids[number], strict=True))

    @staticmethod
    def leaves_alone(trial: FrozenTrial) -> bool:
        """Whether the trial was enqueued, or repeats one that was lost."""
        return "grid_id" in trial.system_attrs or "fixed_params" in trial.system_attrs

    def assign(self, study: Study, trial: FrozenTrial, number: int) -> None:
        study._storage.set_trial_system_attr(trial._trial_id, "grid_id", number)
