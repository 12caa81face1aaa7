"""Shows a search: its progress while it runs, and its trials afterwards."""

import contextlib
import math
import sys
import time
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from tqdm.auto import tqdm

from .._metrics import Metric
from .._table import Table
from .blender import Blender, Outcome
from .decisions import plain_decision
from .objective import Objective
from .search import Budget, Search
from .trials import Trial

_COLUMNS = pa.schema(
    {
        "algorithm": pa.string(),
        "score": pa.float64(),
        "weight": pa.float64(),
        "seconds": pa.float64(),
        "models": pa.int64(),
        "seconds_per_row": pa.float64(),
        "bytes": pa.int64(),
        "step": pa.int64(),
        "status": pa.string(),
        "reason": pa.string(),
    }
)


def table(search: Search, blender: Blender, outcome: Outcome) -> Table:
    """Every trial, best first. `step` is its place in the order of trying.

    `models`, `seconds_per_row` and `bytes` are what it adds to the blend, or would add.
    """
    members = {trial.name: blender.member(trial) for trial in search.finished()}
    members |= {member.trial.name: member for member in outcome.members}
    rows = []
    for step, trial in enumerate(search.trials, 1):
        row: dict[str, Any] = {"algorithm": trial.name, "weight": 0.0, "seconds": trial.seconds, "models": 0}
        if member := members.get(trial.name):
            score = blender.score(trial.held_out, outcome.decision)
            row |= {"score": None if math.isnan(score) else score, "weight": member.weight}
            row |= {
                "models": len(member.fits),
                "seconds_per_row": member.seconds_per_row,
                "bytes": member.size,
            }
        reason = trial.reason or ("fitted on a sample of the rows" if trial.is_on_sample else None)
        rows.append(row | {"step": step, "status": trial.status, "reason": reason})
    objective = blender.objective
    order = "descending" if objective.is_maximized else "ascending"
    board = pa.Table.from_pylist(rows, _COLUMNS).sort_by([("score", order)])
    return Table(
        board if objective.name in _COLUMNS.names else board.rename_columns({"score": objective.name})
    )


def _score(trial: Trial, search: Search, metric: Metric) -> float:
    truth = search.truth
    return Objective(metric.name, metric).value(trial.held_out, truth, plain_decision(metric, truth).costs)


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
