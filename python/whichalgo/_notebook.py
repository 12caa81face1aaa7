"""Tables, plots and pages as HTML for a notebook. All text is escaped here."""

import html
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeGuard

_MOST_MARKS = 15
_LONGEST_LABEL = 32
_ROW_HEIGHT = 20
_LETTER_WIDTH = 7
_PLOT_WIDTH = 340
_MARGIN = 28
_BLUE = "#3b82c4"
_ORANGE = "#d9730d"


@dataclass(frozen=True)
class Mark:
    """One row of a plot: a value, perhaps with its range."""

    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    highlighted: bool = False

    @property
    def numbers(self) -> list[float]:
        return [number for number in (self.low, self.value, self.high) if _is_finite(number)]


def printable(text: str) -> str:
    """Shows control characters as escapes."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def frame(*parts: str) -> str:
    # The classes keep notebooks from reading a name with dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f'<table class="dataframe"><thead>{row("th", header)}</thead><tbody>{body}</tbody></table>'


def notes(lines: Iterable[str]) -> str:
    return "".join(f"<p><small>{html.escape(line)}</small></p>" for line in lines)


def page(document: str) -> str:
    """A whole page, in a sandbox: its styles and scripts cannot reach the notebook."""
    style = "width:100%;height:720px;border:1px solid #8884;resize:vertical"
    source = html.escape(document)
    return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'


def dot_plot(title: str, marks: Sequence[Mark]) -> str:
    """The first marks as SVG, top to bottom, or nothing where there are not two to compare.

    Text takes the notebook's colour, so it suits light and dark themes.
    """
    marks = [mark for mark in marks if _is_finite(mark.value)]
    if len(marks) < 2:
        return ""
    if len(marks) > _MOST_MARKS:
        title += f"; the first {_MOST_MARKS} of {len(marks):,}"
        marks = marks[:_MOST_MARKS]
    left = _LETTER_WIDTH * min(max(len(mark.label) for mark in marks), _LONGEST_LABEL) + _MARGIN
    axis = _Axis(left, [number for mark in marks for number in mark.numbers])
    bottom = _ROW_HEIGHT * (len(marks) + 1) + 8
    shapes = [f'<text y="13" font-weight="bold">{html.escape(title)}</text>']
    for tick in axis.ticks():
        x = axis.x(tick)
        shapes.append(f'<path d="M{x} {_ROW_HEIGHT + 2}V{bottom}" stroke="currentColor" opacity="0.15"/>')
        shapes.append(f'<text x="{x}" y="{bottom + 14}" text-anchor="middle">{tick:.6g}</text>')
    shapes += [_row(mark, axis, _ROW_HEIGHT * (row + 1) + 14) for row, mark in enumerate(marks)]
    width = max(left + _PLOT_WIDTH + _MARGIN, _LETTER_WIDTH * len(title))
    return (
        f'<svg role="img" aria-label="{html.escape(title)}" viewBox="0 0 {width} {bottom + 22}" '
        f'width="{width}" style="max-width:100%;font:12px sans-serif" fill="currentColor">'
        f"{''.join(shapes)}</svg>"
    )


class _Axis:
    def __init__(self, left: int, numbers: list[float]) -> None:
        self.left = left
        # Half of each end, so that the distance between them cannot overflow.
        self._low = min(numbers) / 2
        self._span = max(numbers) / 2 - self._low

    def x(self, number: float) -> float:
        share = (number / 2 - self._low) / self._span if self._span else 0.5
        return round(self.left + _PLOT_WIDTH * share, 1)

    def ticks(self) -> list[float]:
        """Up to six round numbers."""
        low = 2 * self._low
        high = 2 * (self._low + self._span)
        if self._span <= max(abs(low) * 1e-6, 1e-300):
            return [low]
        least_step = self._span / 2.5
        power = 10.0 ** math.floor(math.log10(least_step))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least_step)
        return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _row(mark: Mark, axis: _Axis, y: int) -> str:
    colour = _ORANGE if mark.highlighted else _BLUE
    weight = "bold" if mark.highlighted else "normal"
    label = mark.label if len(mark.label) <= _LONGEST_LABEL else mark.label[: _LONGEST_LABEL - 1] + "…"
    start = axis.x(min(mark.numbers))
    end = axis.x(max(mark.numbers))
    return (
        f"<g><title>{html.escape(mark.label)}: {mark.value:.4g}</title>"
        f'<text x="{axis.left - 12}" y="{y + 4}" text-anchor="end" font-weight="{weight}">'
        f"{html.escape(label)}</text>"
        f'<path d="M{start} {y}H{end}" stroke="{colour}" stroke-width="2" opacity="0.6"/>'
        f'<circle cx="{axis.x(mark.value or 0)}" cy="{y}" r="4" fill="{colour}"/></g>'
    )


def _is_finite(number: float | None) -> TypeGuard[float]:
    return number is not None and math.isfinite(number)
