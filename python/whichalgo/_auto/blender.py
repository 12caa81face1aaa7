"""From a search's trials to the model that predicts, for an objective and within a limit on its time."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._errors import Error
from .._models.fitting import Bounds
from .._models.learner import Array, Model, Sample
from . import serving
from .blend import Blend, Mixture
from .decisions import Decision, best_decision, plain_decision
from .objective import Objective
from .precedent import Precedent
from .search import Search
from .serving import Member
from .trials import Trial
from .weights import select_weights, select_weights_by, smooth_loss

# A table this small must give the same model every time, so no timing may decide its members.
_MOST_ROWS_NEVER_PRUNED = 300
_MOST_ROWS_TO_SCORE = 12_000


@dataclass(frozen=True)
class Limit:
    seconds_per_row: float
    encoding: float
    """The part of those that reading the table takes."""

    @property
    def for_models(self) -> float:
        return self.seconds_per_row - self.encoding


@dataclass(frozen=True)
class Outcome:
    model: Model
    decision: Decision
    members: list[Member]
    score: float


class Blender:
    def __init__(
        self,
        search: Search,
        sample: Sample,
        objective: Objective,
        limit: Limit | None,
        precedent: Precedent | None,
    ) -> None:
        self.objective = objective
        self.limit = limit
        self._search = search
        self._sample = sample
        self._precedent = precedent

    def member(self, trial: Trial, weight: float = 0.0) -> Member:
        return Member(trial, trial.final_fits(self._search.first_final_split), weight)

    def weights(self, trials: list[Trial]) -> Array:
        """One for each of the finished trials."""
        weights = {member.trial.name: member.weight for member in self._members(trials)}
        return np.array([weights.get(trial.name, 0.0) for trial in trials])

    def outcome(self) -> Outcome:
        search = self._search
        if self.limit is None:
            members = [self.member(trial, search.weights()[trial.name]) for trial in search.members()]
        else:
            # Models of more rows have come since the weights were chosen, and those can be slower.
            members = self._members(search.finished())
            if not members:
                raise self._too_slow(self.limit)
        if len(self._sample) > _MOST_ROWS_NEVER_PRUNED:
            members = serving.pruned(members, self._rise)
        weights = np.array([member.weight for member in members])
        held_out = [member.trial.held_out for member in members]
        mixture = Mixture.fit(weights, held_out, search.truth, search.metric, Bounds.of(self._sample.target))
        blended = mixture.combine(held_out)
        decision = self._decision(blended)
        blend = Blend([member.trial.model(member.fits) for member in members], mixture, decision.correction)
        return Outcome(blend, decision, members, self.score(blended, decision))

    def unscored(self, trial: Trial) -> Outcome:
        """The models of a trial that did not end."""
        model = trial.model(trial.final_fits(0))
        return Outcome(model, plain_decision(self.objective.guide, self._sample), [], math.nan)

    def score(self, held_out: Array, decision: Decision) -> float:
        """The objective's value for what `predict` would give."""
        return self.objective.value(decision.corrected(held_out), self._search.truth, decision.costs)

    def _decision(self, held_out: Array) -> Decision:
        return best_decision(self.objective, held_out, self._search.truth, self._sample)

    def _members(self, trials: list[Trial]) -> list[Member]:
        seconds = math.inf if self.limit is None else self.limit.for_models
        eligible = [member for member in map(self.member, trials) if member.seconds_per_model <= seconds]
        if not eligible:
            return []
        weights = self._select([member.trial.held_out for member in eligible])
        if self._precedent:
            weights = self._precedent.steadied(
                weights, [member.trial for member in eligible], self._search.truth
            )
        members = [
            replace(member, weight=float(weight))
            for member, weight in zip(eligible, weights, strict=True)
            if weight > 0
        ]
        return members if self.limit is None else serving.within_limit(members, seconds, self._rise)

    def _select(self, held_out: list[Array]) -> Array:
        search = self._search
        weights = select_weights(held_out, search.truth, search.metric)
        if not self.objective.departs_from_guide:
            return weights
        # Without the correction, a trial would gain from a bias that all of them will get anyway.
        decision = self._decision(np.tensordot(weights, held_out, axes=1))
        rows = np.random.RandomState(search.seed).permutation(len(search.truth))[:_MOST_ROWS_TO_SCORE]
        truth = search.truth.take(rows)
        return select_weights_by(
            lambda mean: self.objective.loss(decision.corrected(mean), truth),
            [predictions[rows] for predictions in held_out],
            weights,
        )

    def _rise(self, whole: list[Member], part: list[Member]) -> float:
        """The worst of several measures, since one of ranks or of counts can miss a change."""
        before, after = self._losses(whole), self._losses(part)
        with np.errstate(invalid="ignore", divide="ignore"):
            return float(np.nan_to_num((after - before) / np.abs(before)).max())

    def _losses(self, members: list[Member]) -> Array:
        truth = self._search.truth
        guide = self.objective.guide
        weights = [member.weight for member in members]
        mean = np.tensordot(weights, [member.trial.held_out for member in members], axes=1)
        losses = [smooth_loss(mean, truth, guide)]
        if guide.needs_probabilities:
            losses.append(guide.loss(truth.target, mean, truth.weights))
        if self.objective.departs_from_guide:
            losses.append(self.objective.loss(mean, truth))
        return np.array(losses)

    def _too_slow(self, limit: Limit) -> Error:
        quickest = min(map(self.member, self._search.finished()), key=lambda own: own.seconds_per_model)
        return Error(
            f"no trial predicts within {limit.seconds_per_row:g} s per row: the quickest, "
            f"{quickest.trial.name}, takes {quickest.seconds_per_model + limit.encoding:.2g} s "
            "with reading the table; raise max_seconds_per_row"
        )
