"""Makes one booster of several, whose raw score is a weighted sum of theirs plus a constant."""

import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from .learner import Array

_LIGHTGBM_VALUES = re.compile(r"^(leaf_value|internal_value)=(.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Term:
    booster: Any
    factor: float


def merged_lightgbm(terms: list[Term], constant: float) -> Any:
    import lightgbm

    trees: list[str] = []
    for term in terms:
        header, _, rest = term.booster.model_to_string().partition("Tree=0\n")
        body, end, footer = rest.partition("end of trees")
        for tree in re.split(r"^Tree=\d+\n", body, flags=re.MULTILINE):
            trees.append(_lightgbm_tree(tree, term.factor, 0.0 if trees else constant))
    # The trees' lengths in bytes no longer hold, and LightGBM does without them.
    header = re.sub(r"^tree_sizes=.*\n", "", header, flags=re.MULTILINE)
    numbered = "".join(f"Tree={number}\n{tree}" for number, tree in enumerate(trees))
    return lightgbm.Booster(model_str=header + numbered + end + footer)


def _lightgbm_tree(tree: str, factor: float, constant: float) -> str:
    def moved(line: re.Match[str]) -> str:
        values = (repr(float(value) * factor + constant) for value in line[2].split())
        return f"{line[1]}={' '.join(values)}"

    return _LIGHTGBM_VALUES.sub(moved, tree)


def merged_xgboost(terms: list[Term], constant: float) -> Any:
    import xgboost

    documents = [json.loads(term.booster.save_raw("json")) for term in terms]
    bases = [_xgboost_base(term.booster) for term in terms]
    # The first booster's base score stays in force, so the first round makes up the difference.
    shifts = constant + sum(term.factor * base for term, base in zip(terms, bases, strict=True)) - bases[0]
    outputs = len(shifts)
    trees: list[dict[str, Any]] = []
    for term, document in zip(terms, documents, strict=True):
        for tree in document["learner"]["gradient_booster"]["model"]["trees"]:
            shift = float(shifts[len(trees)]) if len(trees) < outputs else 0.0
            trees.append(_xgboost_tree(tree, term.factor, shift) | {"id": len(trees)})
    model = documents[0]["learner"]["gradient_booster"]["model"]
    model["trees"] = trees
    model["tree_info"] = [number % outputs for number in range(len(trees))]
    model["iteration_indptr"] = list(range(0, len(trees) + 1, outputs))
    model["gbtree_model_param"]["num_trees"] = str(len(trees))
    return xgboost.Booster(model_file=bytearray(json.dumps(documents[0]).encode()))


def _xgboost_base(booster: Any) -> Array:
    """The raw score of each output before any tree."""
    import xgboost

    row = np.zeros((1, booster.num_features()))
    given = xgboost.DMatrix(row, feature_types=booster.feature_types, enable_categorical=True)
    with_base = booster.predict(given, output_margin=True)
    given.set_base_margin(np.zeros_like(with_base))
    return np.ravel(with_base - booster.predict(given, output_margin=True)).astype(float)


def _xgboost_tree(tree: dict[str, Any], factor: float, shift: float) -> dict[str, Any]:
    """A leaf keeps its value where another node keeps its threshold."""
    nodes = zip(tree["split_conditions"], tree["left_children"], strict=True)
    return tree | {
        "split_conditions": [value * factor + shift if child < 0 else value for value, child in nodes],
        "base_weights": [value * factor + shift for value in tree["base_weights"]],
    }


def merged_catboost(terms: list[Term], constant: float) -> Any:
    import catboost

    models = [term.booster for term in terms]
    # This averages their statistics of categories. A sum that keeps each model's own cannot be saved.
    summed = catboost.sum_models(models, [term.factor for term in terms])
    scale, bias = summed.get_scale_and_bias()
    summed.set_scale_and_bias(scale, (np.atleast_1d(bias) + constant).tolist())
    is_classifier = isinstance(models[0], catboost.CatBoostClassifier)
    return catboost.to_classifier(summed) if is_classifier else catboost.to_regressor(summed)
