"""Shows a search: its progress while it runs, and its trials afterwards."""

import contextlib
import math
import sys
import time
from collections.abc import Iterator

import pyarrow as pa
from tqdm.auto import tqdm

from .._metrics import Metric
from .._table import Table
from .search import Budget, Search
from .trials import Trial, score


def _score(trial: Trial, search: Search, metric: Metric) -> float:
    return score(metric, trial.held_out, search.truth) if trial.status == "ok" else math.nan


def blend_score(search: Search, metric: Metric) -> float:
    return score(metric, search.held_out_blend(), search.truth) if search.finished() else math.nan


def table(search: Search, metric: Metric) -> Table:
    """Every trial, best first. `step` is its place in the order of trying."""
    weights = search.weights()
    columns = {
        "algorithm": pa.array([trial.name for trial in search.trials], pa.string()),
        metric.name: pa.array(
            [_score(t, search, metric) for t in search.trials], pa.float64(), from_pandas=True
        ),
        "weight": pa.array([weights.get(trial.name, 0.0) for trial in search.trials], pa.float64()),
        "seconds": pa.array([trial.seconds for trial in search.trials], pa.float64()),
        "models": pa.array([len(trial.fits) for trial in search.trials], pa.int64()),
        "step": pa.array(range(1, len(search.trials) + 1), pa.int64()),
        "status": pa.array([trial.status for trial in search.trials], pa.string()),
        "reason": pa.array([trial.reason for trial in search.trials], pa.string()),
    }
    return Table(
        pa.table(columns).sort_by([(metric.name, "descending" if metric.is_maximized else "ascending")])
    )


@contextlib.contextmanager
def progress(search: Search, metric: Metric, budget: Budget, verbose: bool | None) -> Iterator[None]:
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    if not (is_watched if verbose is None else verbose):
        yield
        return
    scores: dict[str, float] = {}
    with tqdm(total=budget.seconds, bar_format="{bar:24} {n:.0f} of {total:.0f} s{postfix}") as bar:

        def show() -> None:
            scores.update(
                {t.name: _score(t, search, metric) for t in search.finished() if t.name not in scores}
            )
            bar.n = min(time.monotonic() - budget.start, budget.seconds)
            best = min(scores, key=lambda name: abs(metric.perfect - scores[name]), default=None)
            leader = f", best {metric.name} {scores[best]:.4g} by {best}" if best else ""
            bar.set_postfix_str(f"{len(scores)} tried{leader}")

        search.on_progress = show
        yield
