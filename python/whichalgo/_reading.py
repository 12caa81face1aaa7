"""How an ingest read a table of results."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Reading:
    """What a table of results was taken to mean. `ingest(explain=True)` gives the reason for each part."""

    source: str
    """The file, or the name given to a table in memory."""
    layout: str
    tool: str | None
    """The tool whose export it is."""
    roles: dict[str, str]
    """What each column holds."""
    directions: dict[str, str]
    """Each metric's "maximize" or "minimize"."""
    units: dict[str, str | None]
    """The unit that each metric was converted from, if any."""
    objective: str | None
    """The metric that the algorithms are judged by."""
    statuses: dict[str, bool]
    """Whether each status word means success."""
    ranking: dict[str, float]
    """The algorithms with their means, best first."""
    text: str
    """The few lines that the command line prints."""

    def __repr__(self) -> str:
        return self.text


def from_fields(fields: dict[str, Any]) -> Reading:
    parts: dict[str, Any] = {
        name: dict(part) if isinstance(part, list) else part for name, part in fields.items()
    }
    return Reading(**parts)
