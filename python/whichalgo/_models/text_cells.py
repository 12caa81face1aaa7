"""Numbers and dates in a column of text, as pandas gives them when a file writes its gaps as words."""

import pyarrow as pa
import pyarrow.compute as pc

from .._errors import InputError

# Fewer different numbers serve as well as categories, and may be codes.
_LEAST_DISTINCT = 20
_ISO_DAY = r"^\d{4}-\d\d-\d\d"
_LEADING_ZERO = r"^0\d"
_PLAIN_NUMBER = r"^-?\d+(\.\d+)?$"
_FORMATTED_NUMBER = r"[-+(<>]?\p{Sc}?\s?-?\d[\d.,\s]*(\p{Sc}|%|\))?"
_FORMATTED_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}.*"


def without_words(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A cell without a digit, such as "?" or "unknown", is a gap among numbers or dates."""
    cells = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
    return pc.if_else(pc.match_substring_regex(cells, r"\d"), cells, None)


def figures_of(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The cells that have digits, where those are most of the column and too varied for categories."""
    figures = without_words(column).drop_null()
    is_mostly_words = 2 * len(figures) < len(column) - column.null_count
    if is_mostly_words or len(figures.unique()) < _LEAST_DISTINCT:
        return None
    return figures


def are_numbers(figures: pa.ChunkedArray) -> bool:
    """Whether all are plain numbers. A leading zero marks codes, such as postal ones."""
    try:
        figures.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return not _matching(figures, _LEADING_ZERO)


def formatted_example(figures: pa.ChunkedArray) -> str | None:
    """A cell such as "$1,234.50" or "03/04/2021", where most are numbers or dates whose meaning is local."""
    formatted = _matching(figures, f"^({_FORMATTED_NUMBER}|{_FORMATTED_DATE})$")
    if 2 * len(formatted) < len(figures):
        return None
    unreadable = _not_matching(figures, f"{_PLAIN_NUMBER}|{_ISO_DAY}")
    return unreadable[0].as_py() if unreadable else None


def days_of(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The days that new rows begin with. One that no calendar has is a gap."""
    cells = without_words(column)
    if others := _not_matching(cells, _ISO_DAY):
        raise InputError(
            f"column {name!r} held dates in training, and now holds {others[0].as_py()!r}; "
            "pass dates, or text such as '2021-03-25'"
        )
    days = pc.utf8_slice_codeunits(cells, 0, len("2021-03-25"))
    return pc.strptime(days, "%Y-%m-%d", "us", error_is_null=True)


def _matching(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return cells.filter(pc.match_substring_regex(cells, pattern))


def _not_matching(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return cells.filter(pc.invert(pc.match_substring_regex(cells, pattern)))
