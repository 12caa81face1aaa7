"""Tables and pages as HTML for a notebook. All text is escaped here."""

import html
from collections.abc import Iterable, Sequence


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
