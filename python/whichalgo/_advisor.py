"""Asks a store what an Optuna study should try."""

import itertools
import pathlib
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from . import _native
from ._database import Database
from ._errors import InputError
from ._parameters import Parameters, Vocabulary, from_row
from ._reader import Snapshot
from ._sources import with_sources
from ._table import Table, from_native

_STORED_CANDIDATES = 100
_PLAN_COLUMNS = ("problem", "step", "algorithm", "expected_seconds", "family")


@dataclass(frozen=True)
class Outcome:
    parameters: Parameters
    score: float | None
    """None for a failure."""


class Advisor:
    """It pickles with a dump of the store, so that a study goes on alike wherever it is loaded."""

    def __init__(self, snapshot: Snapshot, family: str | None, keywords: Mapping[str, Any]) -> None:
        self._snapshot = snapshot
        self._keywords = keywords
        self._family = family
        described = [row for row in snapshot.export("parameters") if family in (None, row["family"])]
        if family is not None and not described:
            raise InputError(f"the store has no configuration of the family {family!r}")
        options = {**keywords, "n": _STORED_CANDIDATES, "show_parameters": True}
        if family is not None:
            options["candidates"] = {"algorithm": [row["algorithm"] for row in described]}
        answer = _native.next(snapshot._store, with_sources(options))
        self.metric = str(answer.metric)
        self.direction = answer.direction
        self.vocabulary = Vocabulary(from_row(row, ("algorithm", "family")) for row in described)
        self.stored = _configurations(from_native(answer))
        if not self.stored:
            raise InputError("the store has no parameters to start from; ingest a study, or parameters=")

    def choose(self, candidates: Sequence[Parameters], outcomes: Sequence[Outcome]) -> int:
        """The position of the candidate to try after these outcomes."""
        rows = [*candidates, *(outcome.parameters for outcome in outcomes)]
        names = [f"candidate {position}" for position in range(len(rows))]
        options = {**self._keywords, "candidates": self._candidate_table(names, rows)}
        if outcomes:
            options["known"] = self._known_table(names[len(candidates) :], outcomes)
        plan = self._snapshot.next(n=1, **options)
        for notice in plan.notices:
            if notice.kind == "left_out":
                warnings.warn(notice, stacklevel=1)
        return names.index(plan["algorithm"][0])

    def _candidate_table(self, names: list[str], rows: Sequence[Parameters]) -> pa.Table:
        columns: dict[str, Any] = {"algorithm": names}
        if self._family is not None:
            columns["family"] = [self._family] * len(rows)
        for name in sorted({name for row in rows for name in row}):
            column = f"param_{name}" if name in ("algorithm", "family") else name
            columns[column] = pa.array([self.vocabulary.cell(row, name) for row in rows], pa.string())
        return pa.table(columns)

    def _known_table(self, names: list[str], outcomes: Sequence[Outcome]) -> pa.Table:
        scores = [outcome.score for outcome in outcomes]
        columns = {
            "problem": ["new"] * len(names),
            "algorithm": names,
            self.metric: pa.array(scores, pa.float64()),
            "status": ["crash" if score is None else "ok" for score in scores],
        }
        return pa.table(columns)

    def __getstate__(self) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            self._snapshot.dump(folder, quiet=True)
            files = {path.name: path.read_bytes() for path in pathlib.Path(folder).iterdir()}
        return vars(self) | {"_snapshot": files}

    def __setstate__(self, state: dict[str, Any]) -> None:
        database = Database(":memory:")
        with tempfile.TemporaryDirectory() as folder:
            for name, content in state["_snapshot"].items():
                pathlib.Path(folder, name).write_bytes(content)
            database.ingest(dump=folder, quiet=True)
        vars(self).update(state, _snapshot=database.snapshot())


def _configurations(plan: Table) -> list[Parameters]:
    """A row without parameters is one too if its family has some: they may all be None, saved as blanks."""
    rows = list(plan)
    families = {row["family"] for row in rows if from_row(row, _PLAN_COLUMNS)}
    is_configuration = [
        bool(from_row(row, _PLAN_COLUMNS)) or row["family"] in families - {None} for row in rows
    ]
    return [from_row(row, _PLAN_COLUMNS) for row in itertools.compress(rows, is_configuration)]
