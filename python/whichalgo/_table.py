"""The table that every command answers with."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, cast

import pyarrow as pa

from . import _native
from ._errors import InputError, require
from ._messages import Notice
from ._reading import Reading, from_fields
from ._views import View, view_of

if TYPE_CHECKING:
    import pandas
    import polars


class Table:
    """Rows with the command line's columns. pyarrow, polars and DuckDB read it without a copy.

    `table["algorithm"]` is a column as a list; iterating gives each row as a dictionary. A notebook
    shows advice and evaluations with a plot, and a report as its page.
    """

    def __init__(self, data: Any, notices: Iterable[str] = ()) -> None:
        self._arrow = pa.table(data)
        self._notices = [text if isinstance(text, Notice) else Notice(text) for text in notices]
        self._readings: list[Reading] = []
        self._view = View()
        self._shown = self._arrow

    @property
    def notices(self) -> list[Notice]:
        """What a reader of this table should know. The command line prints these on standard error."""
        return list(self._notices)

    @property
    def readings(self) -> list[Reading]:
        """After an ingest: how each table of results was read."""
        return list(self._readings)

    @property
    def column_names(self) -> list[str]:
        """The names of the columns, in order."""
        return list(self._arrow.column_names)

    @property
    def pick(self) -> str:
        """In advice for one problem: the algorithm to run if only one can be."""
        return self._marked("pick")[0]

    @property
    def recommended(self) -> list[str]:
        """In a recommendation for one problem: the recommended algorithms, best first."""
        return self._marked("recommended")

    def to_arrow(self) -> pa.Table:
        """The rows as a pyarrow table, without a copy."""
        return self._arrow

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a pandas data frame."""
        require("pandas", "to_pandas()")
        return cast("pandas.DataFrame", self._arrow.to_pandas())

    def to_polars(self) -> "polars.DataFrame":
        """The rows as a polars data frame."""
        return cast("polars.DataFrame", require("polars", "to_polars()").DataFrame(self._arrow))

    def to_markdown(self) -> str:
        """The rows as a Markdown table, with numbers rounded to about four digits."""
        return _native.typeset(self._shown, "markdown")

    def to_latex(self) -> str:
        """The rows as a `tabular` for LaTeX's `booktabs` package, with numbers rounded likewise."""
        return _native.typeset(self._shown, "latex")

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._arrow.__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return int(self._arrow.num_rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self._arrow.to_batches(max_chunksize=4096):
            yield from batch.to_pylist()

    def __getitem__(self, column: str) -> list[Any]:
        if column not in self.column_names:
            raise InputError(f"the table has no column {column!r}; it has {self.column_names}")
        return list(self._arrow.column(column).to_pylist())

    def __repr__(self) -> str:
        return self._view.text(self._shown, self._notices)

    def _repr_html_(self) -> str:
        return self._view.html(self._shown, self._notices)

    def _marked(self, flag: str) -> list[str]:
        marks = self[flag]
        if (problems := len(set(self["problem"]))) != 1:
            raise InputError(
                f"this is advice for {problems} problems; filter its rows by the column {flag!r}"
            )
        return [name for name, marked in zip(self["algorithm"], marks, strict=True) if marked]


def from_native(answer: _native.Answer) -> Table:
    table = Table(answer, answer.notices)
    table._readings = list(map(from_fields, answer.readings))
    if (brief := answer.brief) is not None:
        table._shown = pa.table(brief)
    table._view = view_of(answer, table.column_names)
    return table
