"""What needs no store of one's own."""

from typing import Unpack

import pyarrow as pa

from . import _native, _options
from ._database import Database, readable
from ._estimators import about_unusable, can_load, package_of
from ._messages import Notice
from ._options import Data, Path
from ._signatures import with_keywords
from ._sources import with_sources
from ._table import Table, from_native


@with_keywords
def recommend(
    X: Data = None,
    y: Data = None,
    *,
    store: Path | Database | None = None,
    **options: Unpack[_options.Recommend],
) -> Table:
    """Which algorithms to try on a dataset: all of them, best first. `.pick` is the one to run.

    `X` is pandas, polars, pyarrow or NumPy data, or a file's path. `y` is the target or the name of its
    column; without it, the last column of `X` is the target. The default `store` is the built-in one,
    whose pick is then one that `estimator` can build with the packages that can be loaded.
    """
    advice = readable(store).recommend(X, y, **options)
    if store is not None or options.get("algorithms") is not None or "pick" not in advice.column_names:
        return advice
    picked = {package_of(row["algorithm"]) for row in advice if row["pick"]}
    if all(map(can_load, picked)):
        return advice
    names = dict.fromkeys(advice["algorithm"])
    unusable = sorted(package for package in set(map(package_of, names)) if not can_load(package))
    options["algorithms"] = [name for name in names if package_of(name) not in unusable]
    advice = readable(store).recommend(X, y, **options)
    text = f"this leaves out {' and '.join(unusable)}; {about_unusable(unusable)}"
    advice._notices.append(Notice(text, "left_out"))
    return advice


@with_keywords
def rank(
    X: Data = None,
    y: Data = None,
    *,
    store: Path | Database | None = None,
    **options: Unpack[_options.Advise],
) -> Table:
    """The algorithms in order for a dataset. The arguments are those of `recommend`."""
    return readable(store).rank(X, y, **options)


@with_keywords
def features(X: Data = None, y: Data = None, **options: Unpack[_options.Features]) -> Table:
    """The meta-features of a dataset, as one row. `X` and `y` are those of `recommend`."""
    return from_native(_native.features(None, with_sources(options, X, y)))


@with_keywords
def load(
    path: Path, target: str | None = None, **options: Unpack[_options.Load]
) -> tuple[pa.Table, pa.ChunkedArray]:
    """A dataset's file as `X` and `y`, read as the commands read it. The last column is the default."""
    table = pa.table(_native.load({"path": path, "target": target, **options}))
    last = table.num_columns - 1
    return table.remove_column(last), table.column(last)
