"""An embedded database of benchmark results that recommends algorithms for new problems.

advice = whichalgo.recommend(X, y)
model = whichalgo.estimator(advice.pick).fit(X, y)
"""

import importlib
from typing import TYPE_CHECKING

from ._errors import (
    BusyError,
    ConflictError,
    DamagedError,
    Error,
    FileError,
    InputError,
    MissingPackageError,
    StoreError,
    UncertainError,
)
from ._estimators import configurations, estimator
from ._messages import Notice
from ._native import VERSION

__version__ = VERSION
__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "Autotuner",
    "AutotunerStatus",
    "BusyError",
    "Choice",
    "ConflictError",
    "DamagedError",
    "Database",
    "Error",
    "FileError",
    "InputError",
    "MissingPackageError",
    "NativeModel",
    "Notice",
    "Pick",
    "Prospect",
    "Reading",
    "ScheduleStep",
    "Scheduler",
    "Selector",
    "Snapshot",
    "StoreError",
    "Table",
    "Transaction",
    "UncertainError",
    "benchmark",
    "configurations",
    "estimator",
    "features",
    "load",
    "native_model",
    "open",
    "rank",
    "recommend",
    "save_trials",
    "warm_start",
]

if TYPE_CHECKING:
    from ._auto.estimators import AutoClassifier, AutoRegressor
    from ._autotuner import Autotuner, AutotunerStatus, Pick
    from ._benchmark import benchmark
    from ._database import Database, open
    from ._models.native import NativeModel, native_model
    from ._reader import Snapshot
    from ._reading import Reading
    from ._scheduler import Scheduler, ScheduleStep
    from ._selector import Choice, Prospect, Selector
    from ._shortcuts import features, load, rank, recommend
    from ._table import Table
    from ._transaction import Transaction
    from ._tuning import save_trials, warm_start
else:
    # These load on first use, so that the `whichalgo` command starts without NumPy and pyarrow.
    _MODULES = {
        **dict.fromkeys(["AutoClassifier", "AutoRegressor"], "._auto.estimators"),
        **dict.fromkeys(["Autotuner", "AutotunerStatus", "Pick"], "._autotuner"),
        "benchmark": "._benchmark",
        **dict.fromkeys(["NativeModel", "native_model"], "._models.native"),
        "Reading": "._reading",
        "Snapshot": "._reader",
        "Table": "._table",
        "Transaction": "._transaction",
        **dict.fromkeys(["ScheduleStep", "Scheduler"], "._scheduler"),
        **dict.fromkeys(["Choice", "Prospect", "Selector"], "._selector"),
        **dict.fromkeys(["Database", "open"], "._database"),
        **dict.fromkeys(["features", "load", "rank", "recommend"], "._shortcuts"),
        **dict.fromkeys(["save_trials", "warm_start"], "._tuning"),
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'whichalgo' has no attribute {name!r}")
        return getattr(importlib.import_module(_MODULES[name], __name__), name)

    def __dir__():
        return [*__all__, "__version__"]
