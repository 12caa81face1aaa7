"""How a table is shown to a person: as text on a terminal, and as HTML in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from . import _native, _notebook, _plots
from ._notebook import printable

_SHOWN_ROWS = 30
_SHORTLIST = 3


class View:
    """The first rows, under the plot that their columns call for."""

    def text(self, table: pa.Table, notices: Sequence[str]) -> str:
        rows = self.rows(table)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(lines + self.captions(table) + _notes(notices))

    def html(self, table: pa.Table, notices: Sequence[str]) -> str:
        header, *rows = self.rows(table)
        notes = _notebook.notes(self.captions(table) + _notes(notices))
        return _notebook.frame(self.plot(table), _notebook.table(header, rows), notes)

    def rows(self, table: pa.Table) -> list[list[str]]:
        """The header, and then the cells."""
        columns = [column.to_pylist() for column in table.slice(0, _SHOWN_ROWS).columns]
        return [list(map(_text, row)) for row in [table.column_names, *zip(*columns, strict=True)]]

    def captions(self, table: pa.Table) -> list[str]:
        return [f"the first {_SHOWN_ROWS} of {len(table):,} rows"] if len(table) > _SHOWN_ROWS else []

    def plot(self, table: pa.Table) -> str:
        return _plots.by_columns(table)


@dataclass(frozen=True)
class AdviceView(View):
    metric: str

    def plot(self, table: pa.Table) -> str:
        return _plots.advice(table, self.metric)


@dataclass(frozen=True)
class GainsView(View):
    gains: pa.Table
    loss: str
    default_algorithm: str

    def plot(self, table: pa.Table) -> str:
        return _plots.gains(self.gains, f"% less {self.loss} than {self.default_algorithm}")


class ShortlistView(GainsView):
    """Advice for one problem as its first few candidates, by what they gain over the default algorithm."""

    def rows(self, table: pa.Table) -> list[list[str]]:
        first = self.gains.slice(0, _SHORTLIST).to_pylist()
        return [["algorithm", "gain", "80% range", "time", "evidence"], *map(_candidate, first)]

    def captions(self, table: pa.Table) -> list[str]:
        gain = f"Gain is how much less {self.loss} to expect than from {self.default_algorithm}."
        return [
            printable(f"{gain} Time is for one core."),
            f"gains=True lists all {len(table)}.",
        ]


@dataclass(frozen=True)
class IngestView(View):
    notes: Sequence[str]
    """The readings and the notices, summed up over the files."""

    def captions(self, table: pa.Table) -> list[str]:
        lines = [printable(line) for note in self.notes for line in f"note: {note}".splitlines()]
        return super().captions(table) + lines

    def text(self, table: pa.Table, notices: Sequence[str]) -> str:
        return super().text(table, [])

    def html(self, table: pa.Table, notices: Sequence[str]) -> str:
        return super().html(table, [])


@dataclass(frozen=True)
class DrawnView(View):
    """A table with the charts and sentences that the library made for it."""

    charts: list[str]
    sentences: list[str]

    def captions(self, table: pa.Table) -> list[str]:
        return super().captions(table) + list(map(printable, self.sentences))

    def plot(self, table: pa.Table) -> str:
        return "".join(self.charts) or super().plot(table)


@dataclass(frozen=True)
class PageView(View):
    page: str

    def html(self, table: pa.Table, notices: Sequence[str]) -> str:
        return _notebook.frame(_notebook.page(self.page), _notebook.notes(_notes(notices)))


def view_of(answer: _native.Answer, columns: Sequence[str]) -> View:
    if (page := answer.html) is not None:
        return PageView(page)
    if answer.charts or answer.sentences:
        return DrawnView(answer.charts, answer.sentences)
    if answer.readings:
        return IngestView(answer.ingest_notes)
    if answer.gains is not None:
        table, loss, default_algorithm = answer.gains
        gains = pa.table(table)
        if "gain" in columns:
            return GainsView(gains, loss, default_algorithm)
        if "recommended" in columns and _plots.is_of_one_problem(gains):
            return ShortlistView(gains, loss, default_algorithm)
    return AdviceView(answer.metric) if answer.metric is not None and "pick" in columns else View()


def _candidate(row: dict[str, Any]) -> list[str]:
    has_range = row["gain_low"] is not None and row["gain_high"] is not None
    return [
        _text(row["algorithm"]),
        "" if row["gain"] is None else f"{row['gain']:+z.1%}",
        f"{row['gain_low']:+z.0%} to {row['gain_high']:+z.0%}" if has_range else "",
        "" if row["seconds"] is None else _duration(row["seconds"]),
        _text(row["evidence"]),
    ]


def _duration(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.0f} min"
    return "<0.1 s" if seconds < 0.05 else f"{seconds:.{int(seconds < 10)}f} s"


def _notes(notices: Sequence[str]) -> list[str]:
    return [f"note: {printable(notice)}" for notice in notices]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.4g}" if abs(cell) < 1000 else f"{cell:.7g}"
    return "" if cell is None else printable(str(cell))
