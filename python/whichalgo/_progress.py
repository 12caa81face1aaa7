"""Shows the progress of work that lasts. The native half calls it."""

import sys
from typing import Any

from tqdm import tqdm

_SECONDS_BEFORE_PROGRESS = 2.0


def is_watched() -> bool:
    """Whether a person sees standard error as it is written. A pipe or a log file gets no bars."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class ProgressBar:
    def __init__(self) -> None:
        self._stage: tuple[str, int] | None = None
        self._bar: tqdm[Any] | None = None

    def warn(self, message: str) -> None:
        tqdm.write(message, file=sys.stderr)

    def advance(self, stage: str, done: int, total: int) -> None:
        if not is_watched():
            return
        if self._bar is None or self._stage != (stage, total):
            self.close()
            self._stage = (stage, total)
            self._bar = tqdm(desc=stage, total=total or None, leave=False, delay=_SECONDS_BEFORE_PROGRESS)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
