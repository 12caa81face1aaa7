"""Writes a regression table and its features, computed with SciPy and scikit-learn.

It follows the definitions in docs/reference/features.md.

python tests/peers/regression_values.py tests/fixtures/regression
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

ROWS = 300
PENALTIES = [1e-6, 1e-4, 1e-2, 1.0]
Predict = Callable[[np.ndarray, np.ndarray], np.ndarray]


def make_table() -> pd.DataFrame:
    random = np.random.default_rng(0)
    a, b, c, noise = random.random((4, ROWS))
    skewed = random.lognormal(sigma=1.5, size=ROWS)
    rooms = random.integers(1, 7, ROWS)
    region = random.choice(["east", "north", "south", "isle"], ROWS, p=[0.4, 0.3, 0.29, 0.01])
    garden = random.choice(["no", "yes"], ROWS, p=[0.7, 0.3])
    signal = (
        10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + np.log(skewed) + rooms + 3 * (region == "east")
    )
    price = np.exp((signal + random.normal(size=ROWS)) / 8) * 1000
    c[random.random(ROWS) < 0.05] = np.nan
    columns = {
        "a": a,
        "b": b,
        "c": c,
        "noise": noise,
        "skewed": skewed,
        "rooms": rooms,
        "region": region,
        "garden": garden,
    }
    return pd.DataFrame({**columns, "price": price}).round(4)


def correlation_ratio(groups: pd.Series, target: pd.Series) -> float:
    f = stats.f_oneway(*(part for _, part in target.groupby(groups))).statistic
    between = groups.nunique() - 1
    return np.sqrt(max(0.0, between * (f - 1) / (between * f + ROWS - between - 1)))


def statistical(numeric: pd.DataFrame, nominal: pd.DataFrame, target: pd.Series) -> dict[str, float]:
    low, high = np.quantile(target, [0.25, 0.75])
    reach = 1.5 * (high - low)
    ranks = numeric.rank()
    related = {
        "corr": numeric.fillna(numeric.mean()).corrwith(target).abs(),
        "rank_corr": ranks.fillna(ranks.mean()).corrwith(target.rank()).abs(),
        "eta": nominal.apply(correlation_ratio, target=target),
    }
    return {
        "target_skewness": stats.skew(target),
        "target_kurtosis": stats.kurtosis(target),
        "target_outliers": 1 - target.between(low - reach, high + reach).mean(),
        "target_distinct": target.nunique() / ROWS,
        "target_mode": target.value_counts().max() / ROWS,
        **{
            f"target_{name}_{how}": each.agg(how) for name, each in related.items() for how in ("max", "mean")
        },
    }


def ends_of_parts(column: np.ndarray, parts: int) -> np.ndarray:
    return np.unique(np.sort(column)[[-(-ROWS * part // parts) - 1 for part in range(1, parts)]])


def binned(column: np.ndarray) -> np.ndarray:
    distinct = np.unique(column)
    return np.searchsorted(distinct if len(distinct) <= 32 else ends_of_parts(column, 32), column)


def indicators(column: pd.Series) -> list[np.ndarray]:
    counts = column.value_counts()
    values = counts.index[:1] if len(counts) == 2 else counts.index[counts >= 5]
    return [(column == value).to_numpy(float) for value in values]


class Learners:
    """The rows must rise with the target."""

    def __init__(self, numeric: pd.DataFrame, nominal: pd.DataFrame, target: pd.Series) -> None:
        self.y = stats.zscore(target.to_numpy())
        filled = numeric.fillna(numeric.mean()).to_numpy()
        standard = stats.zscore(filled)
        by_attribute = [indicators(nominal[name]) for name in nominal]
        ones = [column for columns in by_attribute for column in columns]
        self.attribute = np.repeat(
            np.arange(numeric.shape[1] + nominal.shape[1]),
            [1] * numeric.shape[1] + list(map(len, by_attribute)),
        )
        clipped = standard.clip(-5, 5)
        self.x = np.column_stack([clipped, *ones])
        self.bins = np.column_stack([*map(binned, standard.T), *ones])
        knots = [(x, knot) for x in clipped.T for knot in ends_of_parts(x, 5) if x.min() < knot < x.max()]
        self.additive = np.column_stack([self.x, *(np.maximum(x - knot, 0) for x, knot in knots)])
        self.points = np.column_stack([filled / np.ptp(filled, axis=0), pd.get_dummies(nominal) / np.sqrt(2)])
        self.folds = [np.arange(ROWS) % 5 == fold for fold in range(5)]

    def out_of_fold(self, predict: Predict) -> np.ndarray:
        predictions = np.empty(ROWS)
        for test in self.folds:
            predictions[test] = predict(~test, test)
        return predictions

    def model(self, model, x: np.ndarray) -> np.ndarray:
        return self.out_of_fold(lambda train, test: model.fit(x[train], self.y[train]).predict(x[test]))

    def ridge(self, basis: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        def with_penalty(penalty: float) -> np.ndarray:
            def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
                x = basis(train)
                return Ridge(penalty * train.sum()).fit(x[train], self.y[train]).predict(x[test])

            return self.out_of_fold(predict)

        return max(map(with_penalty, PENALTIES), key=lambda predictions: r2_score(self.y, predictions))

    def radial(self, train: np.ndarray, weights: np.ndarray) -> np.ndarray:
        centers = self.x[train][np.arange(128) * train.sum() // 128]
        return np.exp(-cdist(self.x, centers, "sqeuclidean", w=0.5 * weights / weights.sum()))

    @staticmethod
    def booster() -> GradientBoostingRegressor:
        return GradientBoostingRegressor(
            n_estimators=40, max_depth=4, learning_rate=0.2, min_samples_leaf=5, random_state=0
        )

    def gains(self, train: np.ndarray) -> np.ndarray:
        trees = self.booster().fit(self.bins[train], self.y[train]).estimators_[:, 0]
        return sum(tree.tree_.compute_feature_importances(normalize=False) for tree in trees)

    def predictions(self) -> dict[str, np.ndarray]:
        return {
            "linear": self.ridge(lambda _: self.x),
            "additive": self.ridge(lambda _: self.additive),
            "kernel": self.ridge(lambda train: self.radial(train, np.ones(self.x.shape[1]))),
            "elite_kernel": self.ridge(lambda train: self.radial(train, self.gains(train))),
            "stump": self.model(DecisionTreeRegressor(max_depth=1, min_samples_leaf=5), self.bins),
            "tree": self.model(
                DecisionTreeRegressor(max_depth=4, min_samples_leaf=5, random_state=0), self.bins
            ),
            "boosted": self.model(self.booster(), self.bins),
            "one_nn": self.model(KNeighborsRegressor(1), self.points),
            "knn": self.model(KNeighborsRegressor(5), self.points),
        }


def complexity(
    learners: Learners, predictions: dict[str, np.ndarray], r2: dict[str, float]
) -> dict[str, float]:
    def error(names: str) -> float:
        return 1 - max(0, *(r2[name] for name in names.split())) + 1e-4

    def gain(before: str, after: str) -> float:
        return np.log(error(before) / error(after)) / 2

    best = predictions[max(r2, key=r2.__getitem__)]
    residuals = learners.y - best
    gains = np.bincount(learners.attribute, sum(learners.gains(~test) for test in learners.folds))
    return {
        "noise": 1 - max(0, *r2.values()),
        "nonlinear_gain": gain("linear", "additive kernel elite_kernel tree boosted"),
        "interaction_gain": gain("linear additive", "kernel elite_kernel tree boosted"),
        "smooth_gain": gain("tree boosted", "linear additive kernel elite_kernel"),
        "relevant_share": np.exp(stats.entropy(gains)) / len(gains),
        "residual_kurtosis": stats.kurtosis(residuals),
        "heteroscedasticity": stats.pearsonr(np.abs(residuals - residuals.mean()), best).statistic,
    }


def main(folder: Path) -> None:
    table = make_table()
    table.to_csv(folder / "houses.csv", index=False)
    table = table.sort_values("price")
    target = table.pop("price")
    numeric = table.select_dtypes("number")
    nominal = table.drop(columns=numeric.columns)
    learners = Learners(numeric, nominal, target)
    predictions = learners.predictions()
    r2 = {name: r2_score(learners.y, own) for name, own in predictions.items()}
    families = {
        "statistical": statistical(numeric, nominal, target),
        "landmark": {f"{name}_r2": value for name, value in r2.items()},
        "complexity": complexity(learners, predictions, r2),
    }
    values = {f"{family}.{name}": value for family, own in families.items() for name, value in own.items()}
    pd.Series(values, name="value").rename_axis("feature").to_csv(folder / "expected.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
