"""A multilayer perceptron for tables.

It has what scikit-learn's lacks and tables need: a learned scale for each column and a smooth activation
(Holzmüller et al. 2024), periodic embeddings of numbers (Gorishniy et al. 2022), and a falling learning rate.
"""

import itertools
import math
import time
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from .design import Design, Scaling
from .learner import Array, Learner, Model, Resources, Sample, training_loss

_CHECKS = 30
_MOST_CHECKED_ROWS = 5000
_MOST_WAVES = 256
_ROWS_PER_BLOCK = 4096


@dataclass(frozen=True)
class Network(Learner):
    uses_validation: ClassVar[bool] = True
    ends_in_time: ClassVar[bool] = True
    is_smooth: ClassVar[bool] = True
    # Its products are so small that threads mostly wait for each other, and on a busy machine for long.
    gains_from_threads: ClassVar[bool] = False

    widths: tuple[int, ...]
    steps: int
    """Steps of training on 1,000 rows. They grow with the square root of the rows."""
    rate: float
    weight_decay: float
    waves: int = 0
    """Periodic functions of each numeric column, beside the column itself."""
    scaling: Scaling = "standard"

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        random = np.random.RandomState(resources.seed)
        design = Design(train, self.scaling)
        inputs = design.training_matrix(train).astype(np.float32)
        targets = train.indicators().astype(np.float32)
        weights = (np.ones(len(train)) if train.weights is None else train.weights).astype(np.float32)
        validation = validation.take(np.arange(0, len(validation), len(validation) // _MOST_CHECKED_ROWS + 1))
        checks = design.matrix(validation.values).astype(np.float32)
        waves = min(self.waves, _MOST_WAVES // max(design.numeric_count, 1))
        shape = _Shape(inputs.shape[1], design.numeric_count, waves, self.widths, targets.shape[1])
        parameters = _Parameters(shape).initialise(random)
        gradient = _Parameters(shape)
        optimiser = _Adam(parameters, self.weight_decay)
        best = _Parameters(shape)
        best_loss = math.inf
        checks_since_best = 0
        batch_size = int(np.clip(len(train) // 12, 32, 256))
        steps_per_check = math.ceil(self.steps * math.sqrt(min(len(train), 100_000) / 1000) / _CHECKS)
        steps = steps_per_check * _CHECKS
        start = time.monotonic()
        for step in range(1, steps + 1):
            rows = random.randint(len(train), size=batch_size)
            _backpropagate(parameters, gradient, inputs[rows], targets[rows], weights[rows])
            # Short of time, the rate still falls to 0 by the end.
            share_of_time = (time.monotonic() - start) / max(resources.deadline - start, 1e-3)
            optimiser.step(gradient, self.rate * _schedule(min(max(step / steps, share_of_time), 1.0)))
            is_time_up = resources.is_time_up()
            if step % steps_per_check and not is_time_up:
                continue
            loss = training_loss(_predict(parameters, checks), validation)
            checks_since_best += 1
            if loss < best_loss:
                best.flat[:] = parameters.flat
                best_loss = loss
                checks_since_best = 0
            # A high rate makes the loss jump, so only a lasting and clear rise is overfitting.
            is_overfitting = checks_since_best >= 8 and loss > 1.15 * best_loss
            if is_time_up or is_overfitting:
                break
        return _NetworkModel(design, shape, best.flat)


def _schedule(progress: float) -> float:
    """A short warm-up, then half a cosine."""
    return min(progress * 20, 1.0) * 0.5 * (1 + math.cos(math.pi * progress))


@dataclass(frozen=True)
class _Shape:
    inputs: int
    numeric: int
    waves: int
    widths: tuple[int, ...]
    outputs: int


class _Parameters:
    """Views of one flat array, so that the optimiser takes a few long steps in place of many short ones."""

    def __init__(self, shape: _Shape, flat: Array | None = None) -> None:
        self.shape = shape
        widths = [shape.inputs + shape.numeric * shape.waves, *shape.widths, shape.outputs]
        layers = list(itertools.pairwise(widths))
        waves = (shape.waves, shape.numeric)
        sizes = [(shape.inputs,), waves, waves, *layers, *((width,) for width in widths[1:])]
        ends = np.cumsum([math.prod(size) for size in sizes])
        self.flat = np.zeros(ends[-1], np.float32) if flat is None else flat
        parts = [part.reshape(size) for part, size in zip(np.split(self.flat, ends[:-1]), sizes, strict=True)]
        self.scales, self.frequencies, self.phases = parts[:3]
        self.weights = parts[3 : 3 + len(layers)]
        self.biases = parts[3 + len(layers) :]

    def initialise(self, random: np.random.RandomState) -> "_Parameters":
        self.scales[:] = 1.0
        self.frequencies[:] = random.normal(0, 1.0, self.frequencies.shape)
        self.phases[:] = random.uniform(-np.pi, np.pi, self.phases.shape)
        for weights in self.weights[:-1]:
            weights[:] = random.normal(0, 1 / math.sqrt(len(weights)), weights.shape)
        return self


class _Adam:
    """AdamW. The scales learn faster and decay with the weights, so that useless columns fade."""

    def __init__(self, parameters: _Parameters, weight_decay: float) -> None:
        self._flat = parameters.flat
        self._mean = np.zeros_like(self._flat)
        self._square = np.zeros_like(self._flat)
        self._steps = 0
        speeds = _Parameters(parameters.shape)
        speeds.flat[:] = 1.0
        speeds.scales[:] = 4.0
        speeds.frequencies[:] = 4.0
        decays = _Parameters(parameters.shape)
        for decaying in (decays.scales, *decays.weights):
            decaying[:] = weight_decay
        self._speeds = speeds.flat
        self._decays = decays.flat

    def step(self, gradient: _Parameters, rate: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient.flat - self._mean)
        # The floor keeps clear of subnormal numbers, which are slow.
        self._square += 0.05 * (gradient.flat**2 + 1e-16 - self._square)
        unbiased = math.sqrt(1 - 0.95**self._steps) / (1 - 0.9**self._steps)
        change = self._mean / np.sqrt(self._square)
        change *= unbiased
        change += self._decays * self._flat
        change *= self._speeds
        self._flat -= rate * change


@dataclass(frozen=True)
class _Pass:
    """What a forward pass leaves for the backward one."""

    angles: Array
    activations: list[Array]
    gates: list[Array]
    outputs: Array


def _forward(parameters: _Parameters, inputs: Array) -> _Pass:
    numeric = parameters.shape.numeric
    angles = inputs[:, None, :numeric] * parameters.frequencies + parameters.phases
    waves = np.cos(angles) * parameters.scales[:numeric]
    activations = [np.concatenate([inputs * parameters.scales, waves.reshape(len(inputs), -1)], axis=1)]
    gates = []
    for weights, biases in zip(parameters.weights[:-1], parameters.biases[:-1], strict=True):
        summed = activations[-1] @ weights + biases
        # SiLU: each sum times its logistic function.
        gates.append(0.5 + 0.5 * np.tanh(0.5 * summed))
        activations.append(summed * gates[-1])
    outputs = activations[-1] @ parameters.weights[-1] + parameters.biases[-1]
    return _Pass(angles, activations, gates, outputs if outputs.shape[1] == 1 else softmax(outputs, axis=1))


def _backpropagate(
    parameters: _Parameters, gradient: _Parameters, inputs: Array, targets: Array, weights: Array
) -> None:
    """Fills `gradient` with that of the log loss, or of half the squared error."""
    forward = _forward(parameters, inputs)
    error = (forward.outputs - targets) * (weights[:, None] / len(inputs))
    for layer in reversed(range(len(parameters.weights))):
        activation = forward.activations[layer]
        np.matmul(activation.T, error, out=gradient.weights[layer])
        error.sum(axis=0, out=gradient.biases[layer])
        error = error @ parameters.weights[layer].T
        if layer:
            gate = forward.gates[layer - 1]
            error *= gate + activation * (1 - gate)
    shape = parameters.shape
    gradient.scales[:] = (error[:, : shape.inputs] * inputs).sum(axis=0)
    if forward.angles.size:
        by_wave = error[:, shape.inputs :].reshape(forward.angles.shape)
        gradient.scales[: shape.numeric] += (by_wave * np.cos(forward.angles)).sum(axis=(0, 1))
        by_angle = -by_wave * np.sin(forward.angles) * parameters.scales[: shape.numeric]
        gradient.phases[:] = by_angle.sum(axis=0)
        gradient.frequencies[:] = (by_angle * inputs[:, None, : shape.numeric]).sum(axis=0)


def _predict(parameters: _Parameters, inputs: Array) -> Array:
    blocks = np.array_split(inputs, len(inputs) // _ROWS_PER_BLOCK + 1)
    return np.concatenate([_forward(parameters, block).outputs for block in blocks]).astype(float)


@dataclass(frozen=True)
class _NetworkModel:
    design: Design
    shape: _Shape
    flat: Array

    def predict(self, values: Array) -> Array:
        # In 64 bits a row's prediction does not depend on the rows that come with it.
        return _predict(_Parameters(self.shape, self.flat.astype(float)), self.design.matrix(values))
