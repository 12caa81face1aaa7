"""`whichalgo/_settings.py` shows editors and `help()` the settings that the library declares."""

import os
import subprocess
import sys
import textwrap

from conftest import ROOT

from whichalgo import _native

FILE = ROOT / "python/whichalgo/_settings.py"
COMMANDS = {
    "recommend",
    "neighbors",
    "next",
    "selector",
    "autotuner",
    "schedule",
    "scheduler",
    "portfolio",
    "changes",
    "leaderboard",
    "crossovers",
    "compile",
    "evaluate",
    "frontier",
    "rules",
    "report",
    "study",
    "fit",
    "export",
    "ingest",
    "features",
    "load",
    "merge",
    "remove",
    "check",
}
PARTS = {
    "DatasetOptions": {"load", "neighbors"},
    "Inputs": {"features"},
    "Objective": {"changes", "crossovers", "leaderboard"},
    "WriteOptions": {"merge", "remove"},
}
"""The first commands that have only a part of a type's settings."""
HEAD = """\
\"""The keywords of the settings that the library declares. `tests/test_settings.py` writes this file.\"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypeAlias, TypedDict

Names: TypeAlias = str | Sequence[str]
"""


def field(setting):
    lines = textwrap.wrap(setting["help"], 90, drop_whitespace=False)
    return f"    {setting['name']}: Annotated[{setting['annotation']}, {' '.join(map(repr, lines))}]"


def source():
    """A class for each set of settings that one type declares, and one per command that joins its sets."""
    class_of = {}
    classes = []
    for command in sorted(COMMANDS):
        by_owner = {}
        for setting in _native.settings(command):
            by_owner.setdefault(setting["owner"], []).append(field(setting))
        bases = []
        for owner, fields in by_owner.items():
            body = "\n".join(fields)
            if body not in class_of:
                name = f"Of{owner}"
                is_part = owner == "Options" or command in PARTS.get(owner, ()) or name in class_of.values()
                class_of[body] = f"{name}For{command.title()}" if is_part else name
                classes.append(f"class {class_of[body]}(TypedDict, total=False):\n{body}")
            bases.append(class_of[body])
        classes.append(f"class {command.title()}({', '.join(bases)}, total=False):\n    pass")
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", FILE]
    text = "\n".join([HEAD, *classes])
    return subprocess.run(formatter, input=text, capture_output=True, text=True, check=True).stdout


def test_the_keywords_are_the_librarys_settings():
    if os.environ.get("WHICHALGO_BLESS") == "1":
        FILE.write_text(source())
    assert FILE.read_text() == source(), "if the change is meant, run with WHICHALGO_BLESS=1"
