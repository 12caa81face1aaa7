"""Which runs of a benchmark a store still lacks.

A run's version names the estimator's package and its settings, as in `sklearn 1.9.1+2.5be0c1d97a34`: the
second settings that this name has had on that dataset, and their fingerprint.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow.compute as pc

from . import _fingerprints
from ._contestants import package_version
from ._database import Database
from ._errors import ConflictError
from ._problems import Block
from ._scoring import Scoring

Row = dict[str, Any]

_SETTINGS = re.compile(r"\+(\d+)\.[0-9a-f]+$")


@dataclass(frozen=True)
class _Setup:
    """All but the data that decides an estimator's scores."""

    package: str
    fingerprint: str

    def version(self, number: int) -> str:
        return f"{self.package}+{number}.{self.fingerprint}"

    def version_after(self, stored: list[Row]) -> str:
        """The latest stored version if nothing has changed since, and otherwise the next one."""
        versions = {run["version"] or "" for run in stored}
        latest = max((int(found[1]) for found in map(_SETTINGS.search, versions) if found), default=0)
        return self.version(latest if self.version(latest) in versions else latest + 1)


def missing_runs(
    database: Database,
    blocks: dict[str, list[Block]],
    models: dict[str, Any],
    scoring: Scoring,
    time_limit: float | None,
) -> list[Row]:
    """The keys of the runs to make, dataset by dataset."""
    stored = _stored_runs(database, list(blocks), list(models))
    setups = {
        name: _Setup(package_version(model), _fingerprints.of_settings([model, scoring.own_scorers()]))
        for name, model in models.items()
    }
    missing = []
    for problem, own_blocks in blocks.items():
        for algorithm, setup in setups.items():
            version = setup.version_after(stored[problem, algorithm])
            runs = [run for run in stored[problem, algorithm] if run["version"] == version]
            _check_scored(runs, scoring)
            done = set(_settled_blocks(runs, time_limit))
            key = {"problem": problem, "algorithm": algorithm, "version": version}
            missing += [key | vars(block) for block in own_blocks if block not in done]
    return missing


def _stored_runs(
    database: Database, problems: list[str], algorithms: list[str]
) -> defaultdict[tuple[str, str], list[Row]]:
    """By problem and algorithm."""
    runs = database.export("runs", quiet=True).to_arrow()
    is_wanted = pc.field("problem").isin(problems) & pc.field("algorithm").isin(algorithms)
    stored = defaultdict(list)
    for run in runs.filter(is_wanted).to_pylist():
        stored[run["problem"], run["algorithm"]].append(run)
    return stored


def _settled_blocks(runs: list[Row], time_limit: float | None) -> Iterator[Block]:
    """A timeout says nothing about a longer limit."""
    for run in runs:
        if run["status"] != "timeout" or (run["cutoff"] or 0) >= (time_limit or math.inf):
            yield Block(run["repetition"], run["fold"])


def _check_scored(runs: list[Row], scoring: Scoring) -> None:
    """Stored runs are not made again, so they would never get a new metric."""
    finished = [run for run in runs if run["status"] == "ok"]
    for name in scoring.scorers:
        if finished and all(run.get(name) is None for run in finished):
            raise ConflictError(
                f"these datasets were benchmarked without {name!r}; use the same scoring, or another store"
            )
