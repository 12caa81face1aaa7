"""A fitted model loads only into the code that fitted it, since other code could predict wrongly from it.

Pickles name this module and `check_release`, so both must keep their names.
"""

import functools
import hashlib
from pathlib import Path
from typing import Any, SupportsIndex

from ._errors import Error
from ._native import VERSION

_MODEL_SOURCES = ["_auto/*.py", "_models/*.py"]


@functools.cache
def release() -> str:
    """The version, with a digest of the models' code, since builds that differ can share a version."""
    package = Path(__file__).parent
    digest = hashlib.blake2b(digest_size=4)
    for pattern in _MODEL_SOURCES:
        for source in sorted(package.glob(pattern), key=lambda path: path.name):
            # Reading text evens out the line endings of other systems.
            digest.update(source.read_text(encoding="utf-8").encode())
    return f"{VERSION}+{digest.hexdigest()}"


def of_another_release(saved_by: str = "an earlier release") -> Error:
    return Error(
        f"this model was saved by {saved_by} of whichalgo, and this is release {release()}; "
        "fit it again, or load it with the release that saved it"
    )


def check_release(saved_by: str) -> None:
    if saved_by != release():
        raise of_another_release(f"release {saved_by}")


class _Release:
    def __reduce__(self) -> tuple[Any, ...]:
        return check_release, (release(),)


def _new(checked_release: object, kind: type) -> object:
    return object.__new__(kind)


class OfOneRelease:
    """Once fitted, its pickle begins with the check, ahead of any class that another release may lack."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if not any(name.endswith("_") for name in vars(self)):
            return super().__reduce_ex__(protocol)
        return _new, (_Release(), type(self)), self.__getstate__()
