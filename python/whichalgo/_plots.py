"""Which plot a table gets in a notebook. Each is SVG, or empty where the table has nothing to compare."""

from typing import Any, NamedTuple

import pyarrow as pa

from ._native import range_plot
from ._notebook import printable

_MOST_ROWS = 10_000
_MEASURES = {
    "gap_closed": "gap closed",
    "regret_at_5": "regret after five trials",
    "spearman": "Spearman's correlation",
}


class Mark(NamedTuple):
    """One row of a plot: a value, perhaps with its range."""

    label: str
    value: float | None
    low: float | None
    high: float | None
    highlighted: bool


def by_columns(table: pa.Table) -> str:
    columns = table.column_names
    if table.num_rows > _MOST_ROWS:
        return ""
    if {"method", "protocol", "problems"} <= set(columns):
        return _evaluation(table.to_pylist())
    if columns[:1] == ["algorithm"] and "weight" in columns[2:] and "seconds" in columns:
        return _leaderboard(table.to_pylist(), metric=columns[1])
    if {"algorithm", "marginal", "shapley"} <= set(columns):
        marks = [_mark(str(row["algorithm"]), row, "shapley") for row in table.to_pylist()]
        return range_plot("Shapley value", marks)
    if {"algorithm", "problems", "win_rate"} <= set(columns):
        return _win_rates(table)
    return ""


def is_of_one_problem(table: pa.Table) -> bool:
    return len(table.column("problem").unique()) == 1


def advice(table: pa.Table, metric: str) -> str:
    rows = table.to_pylist() if is_of_one_problem(table) else []
    titles = {
        "expected": f"Expected {metric}, with its 80% range",
        "probability": "Probability",
        "rank": "Rank",
    }
    for column, title in titles.items():
        marks = [_mark(row["algorithm"], row, column, highlighted=row["pick"]) for row in rows]
        if svg := range_plot(printable(title), marks):
            return svg
    return ""


def gains(table: pa.Table, what: str) -> str:
    marks: list[Mark] = []
    for row in table.to_pylist() if is_of_one_problem(table) else []:
        shares = {name: row[name] for name in ("gain", "gain_low", "gain_high")}
        percents = {name: 100 * share for name, share in shares.items() if share is not None}
        marks.append(_mark(row["algorithm"], percents, "gain", highlighted=not marks))
    return range_plot(printable(f"Expected gain, with its 80% range: {what}"), marks)


def _leaderboard(rows: list[dict[str, Any]], metric: str) -> str:
    scored = [row for row in rows if isinstance(row[metric], int | float)]
    marks = [_mark(str(row["algorithm"]), row, metric, highlighted=bool(row["weight"])) for row in scored]
    return range_plot(printable(f"Validation {metric}; those in bold are in the blend"), marks)


def _win_rates(table: pa.Table) -> str:
    """One algorithm against each rival, or the first of each part of a leaderboard."""
    key = table.column_names[0]
    marks = []
    for row in table.to_pylist():
        name = row.get("rival", row["algorithm"])
        if "rival" in row or row.get("best") == "first":
            marks.append(_mark(name if key == "algorithm" else f"{row[key]}: {name}", row, "win_rate"))
    is_against = "rival" in table.column_names
    return range_plot("Win rate against each rival" if is_against else "Win rate of each part's first", marks)


def _evaluation(rows: list[dict[str, Any]]) -> str:
    for column, name in _MEASURES.items():
        marks = [_mark(_method(row), row, column) for row in rows]
        if svg := range_plot(f"Held-out {name}, with its 95% interval", marks):
            return svg
    return ""


def _method(row: dict[str, Any]) -> str:
    rules = "" if row.get("meta_rules") in (None, "none") else f"+{row['meta_rules']}"
    k = "" if row.get("k") is None else f" k={row['k']}"
    return f"{row['method']}{rules}{k}"


def _mark(label: str, row: dict[str, Any], column: str, *, highlighted: bool = False) -> Mark:
    return Mark(
        printable(label), row.get(column), row.get(f"{column}_low"), row.get(f"{column}_high"), highlighted
    )
