"""An Optuna study's parameters, beside those of a store.

A history that went through a CSV file has lost its types: the choice `"3"` is a number there, and `None` is
an empty cell. The study's distributions tell what they were.
"""

import contextlib
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from ._searches import MISSING_WORDS, parameter_cell

Parameters: TypeAlias = dict[str, Any]
Space: TypeAlias = Mapping[str, BaseDistribution]

_ABSENT = object()


def from_row(row: Mapping[str, Any], other_columns: Iterable[str]) -> Parameters:
    """A store's row as Python's values. A parameter with values of several types comes as text."""
    cells = {name: cell for name, cell in row.items() if cell is not None and name not in other_columns}
    return {name: _from_text(cell) if isinstance(cell, str) else cell for name, cell in cells.items()}


class Vocabulary:
    """The values that a store's configurations give each parameter."""

    def __init__(self, configurations: Iterable[Parameters]) -> None:
        self._values: dict[str, set[Any]] = defaultdict(set)
        for configuration in configurations:
            for name, value in configuration.items():
                self._values[name.removeprefix("param_")].add(value)

    def cell(self, parameters: Parameters, name: str) -> str | None:
        """A parameter of the study's as the store has it."""
        if name not in parameters:
            return None
        stored = self._values.get(name.removeprefix("param_"), set())
        value = parameters[name]
        if stored and _as_stored(value) not in stored:
            saved = _as_saved(value)
            if saved is _ABSENT:
                return None
            if saved in stored:
                value = saved
        return parameter_cell({name: value}, name)

    def value_for(self, stored: Parameters, name: str, distribution: BaseDistribution) -> Parameters:
        """A stored configuration's answer when the objective asks for a parameter, if it has one."""
        moved = moved_into(stored, {name: distribution})
        is_blank = name not in stored and name.removeprefix("param_") in self._values
        if moved or not is_blank or not isinstance(distribution, CategoricalDistribution):
            return moved
        blanks = [choice for choice in distribution.choices if _as_saved(choice) is _ABSENT]
        return {name: blanks[0]} if blanks else {}


def moved_into(parameters: Parameters, space: Space) -> Parameters:
    """The nearest values that the space allows, for those of its parameters that have one."""
    moved = {}
    for name, distribution in space.items():
        value: Any = parameters.get(name, parameters.get(f"param_{name}", _ABSENT))
        if value is _ABSENT:
            continue
        if isinstance(distribution, CategoricalDistribution):
            value = _nearest_choice(value, distribution.choices)
        elif isinstance(distribution, FloatDistribution | IntDistribution):
            value = _within(value, distribution) if _is_number(value) else _ABSENT
        if value is not _ABSENT:
            moved[name] = value
    return moved


def _nearest_choice(value: Any, choices: Sequence[Any]) -> Any:
    if value in choices:
        return choices[choices.index(value)]
    for spelled in (_as_stored, _as_saved):
        for choice in choices:
            if spelled(choice) == value:
                return choice
    numbers = [choice for choice in choices if _is_number(choice)]
    if numbers and _is_number(value):
        return min(numbers, key=lambda number: abs(number - value))
    return _ABSENT


def _within(value: float, distribution: FloatDistribution | IntDistribution) -> float:
    low, high, step = distribution.low, distribution.high, distribution.step
    if step is not None:
        # In decimals, as Optuna counts them: three steps of 0.1 are 0.3.
        value = type(low)(Decimal(str(low)) + round((value - low) / step) * Decimal(str(step)))
    return min(max(value, low), high)


def _as_stored(value: Any) -> Any:
    """What a store holds once it has ingested the study itself."""
    return _from_text(str(parameter_cell({"": value}, "")))


def _as_saved(value: Any) -> Any:
    """What a store holds once it has ingested the study's CSV file."""
    text = "" if value is None else str(value).strip()
    return _ABSENT if text.lower() in MISSING_WORDS else _from_text(text)


def _from_text(text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1]
    with contextlib.suppress(ValueError):
        if math.isfinite(float(text)):
            return float(text)
    return None if text == "None" else {"true": True, "false": False}.get(text.lower(), text)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
