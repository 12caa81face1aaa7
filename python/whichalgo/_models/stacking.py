"""Sums up a table's sparse terms in a few columns that any learner takes: a linear model's predictions.

A training row gets the prediction of a model that did not see it, so learners trust it no more than it
deserves (stacking, Wolpert 1992).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax

from .. import _splits
from .calibration import best_sharpness
from .design import Design
from .learner import Array, Columns, Sample
from .sparse_linear import Loss, Regression, class_logits
from .terms import Terms

_FOLDS = 5
_PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03)
# The search for the settings is worth about this many fits.
_FITS_TO_TUNE = 8
_FEWEST_STEPS = 12
_MOST_STEPS = 80
# About a second's work. Counting it, and not the clock, gives the same model on every machine.
_PRODUCTS_PER_SECOND = 1e9
# What a step spends on each row and each term for one output, beside the products with the matrix.
_PRODUCTS_PER_ROW = 40
_PRODUCTS_PER_TERM = 3


@dataclass(frozen=True)
class Stacker:
    design: Design | None
    """The ordinary columns, which are in the model so that the terms need not explain what they do."""
    coefficients: Array
    link: "_Link"


@dataclass(frozen=True)
class Stacked:
    sample: Sample
    stacker: Stacker | None


def stack(sample: Sample, seed: int, groups: Array | None = None, seconds: float = 60.0) -> Stacked:
    """The sample with columns in place of its terms. A large one gets a rougher fit, to end in time."""
    terms = sample.terms
    if terms is None:
        return Stacked(sample, None)
    sample = replace(sample, terms=None)
    design = None if terms.hold_every_column else Design(sample)
    plain = _plain(design.training_matrix(sample) if design else sample.values[:, :0])
    regression = Regression(Terms.side_by_side([terms, Terms.plain(plain)]), Loss.of(sample))
    splits = _folds(sample, groups, seed)
    settings = _best_settings(regression, splits[0], plain.shape[1], _steps(regression, seconds))
    held_out = _Scores(np.zeros_like(regression.loss.targets), np.zeros_like(regression.loss.targets))
    for split in splits:
        coefficients = settings.fit(regression.take(split.train))
        scores = _Scores.of(terms.take(split.test), plain[split.test], coefficients)
        held_out.whole[split.test] = scores.whole
        held_out.of_terms[split.test] = scores.of_terms
    link = _Link.fit(held_out.whole, regression.loss, sample)
    values = np.column_stack([sample.values, *held_out.columns(link)])
    levels = np.pad(sample.levels, (0, values.shape[1] - len(sample.levels)))
    stacked = replace(sample, values=values, levels=levels, linear_outputs=held_out.whole.shape[1])
    return Stacked(stacked, Stacker(design, settings.fit(regression), link))


def stacked_values(columns: Columns, stacker: Stacker | None) -> Array:
    """The values of new rows, as the learners take them."""
    if stacker is None or columns.terms is None:
        return columns.values
    plain = _plain(stacker.design.matrix(columns.values) if stacker.design else columns.values[:, :0])
    scores = _Scores.of(columns.terms, plain, stacker.coefficients)
    return np.column_stack([columns.values, *scores.columns(stacker.link)])


def _plain(matrix: Array) -> Array:
    """An intercept, and columns that together weigh as much as the words of one text."""
    return np.column_stack([np.ones(len(matrix)), matrix / np.sqrt(matrix.shape[1] or 1)]).astype(np.float32)


def _folds(sample: Sample, groups: Array | None, seed: int) -> list[_splits.Split]:
    """Rows of one group or one time share words that say nothing of new rows, so they stay together."""
    if groups is not None and np.ptp(groups) > 0:
        fold_of = _splits.deal_groups(groups, _FOLDS, [seed])
    elif sample.times is not None and _splits.forward(sample.times, sample.target, sample.classes):
        fold_of = np.argsort(np.argsort(sample.times, kind="stable")) * _FOLDS // len(sample)
    else:
        fold_of = _splits.deal(_splits.strata(sample.target, not sample.classes), _FOLDS, seed, 0)
    return [_splits.Split.holding_out(fold_of == fold) for fold in np.unique(fold_of)]


def _steps(regression: Regression, seconds: float) -> int:
    rows, outputs = regression.loss.targets.shape
    # Several outputs share one pass over the matrix.
    products = 2 * regression.terms.size * (1 + outputs / 3)
    products += outputs * (_PRODUCTS_PER_ROW * rows + _PRODUCTS_PER_TERM * regression.terms.parts.shape[1])
    affordable = seconds * _PRODUCTS_PER_SECOND / products / (_FOLDS + 1 + _FITS_TO_TUNE)
    return int(np.clip(affordable, _FEWEST_STEPS, _MOST_STEPS))


@dataclass(frozen=True)
class _Settings:
    penalty: float
    is_emphasised: bool
    plain_columns: int
    steps: int

    def prepared(self, regression: Regression) -> Regression:
        return regression.emphasised(self.plain_columns) if self.is_emphasised else regression

    def fit(self, regression: Regression) -> Array:
        prepared = self.prepared(regression)
        return prepared.coefficients(prepared.solve(self.penalty, self.steps))


def _best_settings(regression: Regression, split: _splits.Split, plain_columns: int, steps: int) -> _Settings:
    """With emphasis and without, it loosens the penalty for as long as that helps."""
    test = regression.take(split.test)
    penalties = _PENALTIES if regression.loss.priors is None else _PENALTIES[2:]
    losses: dict[_Settings, float] = {}
    for is_emphasised in (False, True):
        settings = _Settings(penalties[0], is_emphasised, plain_columns, steps)
        train = settings.prepared(regression.take(split.train))
        duals = None
        last_loss = np.inf
        for penalty in penalties:
            duals = train.solve(penalty, max(steps // 2, _FEWEST_STEPS // 2), duals)
            loss = test.loss.total(test.terms.times(train.coefficients(duals)))
            losses[replace(settings, penalty=penalty)] = loss
            if loss > last_loss:
                break
            last_loss = loss
    return min(losses, key=losses.__getitem__)


@dataclass(frozen=True)
class _Scores:
    whole: Array
    of_terms: Array

    @classmethod
    def of(cls, terms: Terms, plain: Array, coefficients: Array) -> "_Scores":
        width = terms.parts.shape[1]
        of_terms = terms.times(coefficients[:width])
        return cls(of_terms + plain @ coefficients[width:], of_terms)

    def columns(self, link: "_Link") -> list[Array]:
        """The terms' own part lets a learner find where they matter. For many classes it is too wide."""
        whole = link.applied_to(self.whole)
        return [self.of_terms, whole] if whole.shape[1] == 1 else [whole]


@dataclass(frozen=True)
class _Link:
    """From scores to calibrated logits, if there are classes."""

    priors: Array
    sharpness: float

    @classmethod
    def fit(cls, scores: Array, loss: Loss, sample: Sample) -> "_Link":
        if loss.priors is None:
            return cls(np.zeros(1), 1.0)
        return cls(loss.priors, best_sharpness(class_logits(scores + loss.priors), sample))

    def applied_to(self, scores: Array) -> Array:
        logits = self.sharpness * (scores.astype(float) + self.priors)
        # Trees cannot compare two columns, so each must say by itself how likely its class is.
        return np.asarray(logits if logits.shape[1] == 1 else log_softmax(logits, axis=1))
