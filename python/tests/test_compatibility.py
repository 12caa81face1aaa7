"""Programs written against the release get its answers. See tests/compat/README.md."""

import csv
import fnmatch
import json
import math
import re
import subprocess
import sys
import tomllib
from dataclasses import dataclass

import pytest
from conftest import ROOT

COMPAT = ROOT / "tests/compat"
RELEASE = COMPAT / "release"
CORRECTIONS = tomllib.loads((COMPAT / "corrections.toml").read_text()).get("correction", [])
ROWS = "(rows)"


@dataclass
class Difference:
    answer: str
    column: str
    detail: str

    def is_under(self, answers, columns):
        return any(fnmatch.fnmatch(self.answer, pattern) for pattern in answers) and any(
            fnmatch.fnmatch(self.column, pattern) for pattern in columns
        )


def output_of(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rust_program():
    # With these flags it is the build that `tools/test` has just made.
    flags = ["--locked", "--workspace", "--features", "whichalgo/internals", "--example", "release_program"]
    messages = output_of("cargo", "build", *flags, "--message-format", "json-render-diagnostics")
    return next(filter(None, (json.loads(line).get("executable") for line in messages.splitlines())))


def tables(text):
    _, *sections = re.split(r"^== ", text, flags=re.MULTILINE)
    return {name: list(csv.DictReader(rows)) for name, *rows in map(str.splitlines, sections)}


def agree(released, current):
    try:
        return released == current or math.isclose(
            float(released), float(current), rel_tol=1e-6, abs_tol=1e-12
        )
    except ValueError:
        return False


def differences(name, released, current):
    if len(released) != len(current):
        yield Difference(name, ROWS, f"{len(current)} rows, not {len(released)}")
        return
    for column in released[0] if released else []:
        if column not in current[0]:
            yield Difference(name, f"(lost) {column}", "the column has gone")
            continue
        cells = [(old[column], new[column]) for old, new in zip(released, current, strict=True)]
        if wrong := next(((old, new) for old, new in cells if not agree(old, new)), None):
            yield Difference(name, column, f"{wrong[1]!r}, not {wrong[0]!r}")


@pytest.mark.parametrize("part", ["rust", "python", "command", "stores"])
def test_the_answers_are_the_releases_but_for_the_corrections(part):
    command = [rust_program()] if part == "rust" else [sys.executable, COMPAT / "script.py", part]
    current = tables(output_of(*command))
    released = tables((RELEASE / f"{part}.answers").read_text(encoding="utf-8"))
    assert list(current) == list(released), "record the release's answers again"
    found = [found for name in released for found in differences(name, released[name], current[name])]
    unexplained = found
    for correction in CORRECTIONS:
        for pattern in correction.get(part, []):
            needed = any(difference.is_under([pattern], correction["columns"]) for difference in found)
            assert needed, f"{pattern!r} no longer needs its correction: {correction['reason']}"
        answers = correction.get(part, [])
        unexplained = [left for left in unexplained if not left.is_under(answers, correction["columns"])]
    if unexplained:
        pytest.fail("\n".join(f"{left.answer}: {left.column}: {left.detail}" for left in unexplained))


def listed(name):
    return [(folder / name).read_text().splitlines() for folder in (RELEASE, ROOT / "schema")]


def under_their_heads(lines):
    """Each line, with the unindented one that it belongs to."""
    head = None
    for line in lines:
        head = head if line.startswith(" ") else line
        yield head, line.strip()


def rust_facts(lines):
    """An enum may gain variants, and a struct fields, so each of those is a fact of its own."""
    facts = set()
    for head, line in under_their_heads(lines):
        item, _, body = head.partition(" {")
        parts = re.split(r", (?=pub |[A-Z]\w*[,(]|\})", body.strip()) if line == head else [line]
        facts |= {(item.partition(" = ")[0], part.strip(" ,}")) for part in [*parts, ""]}
    return {fact for fact in facts if not re.match(r"impl\S* !", fact[1])}


def command_facts(lines):
    """A flag may gain choices, and name its value as it likes."""
    facts = set()
    for line in lines:
        flag, _, choices = line.partition("> [")
        flag = re.sub(r"<[^>]*>?", "VALUE", flag)
        facts |= {(flag, choice) for choice in ["", *choices.rstrip("]").split()]}
        facts.add((flag.removesuffix("..."), ""))
        if flag.endswith("--task VALUE") and not choices:
            # It takes any task now, the released two among them.
            facts |= {(flag, "classification"), (flag, "regression")}
    return facts


def python_facts(lines):
    """A parameter keeps its name, its place and its default, and may take more types."""
    facts = set()
    for head, line in under_their_heads(lines):
        item = re.match(r"(class )?[\w.]+", head)[0]
        if line == head:
            place = 0
            facts.add((item,))
            bases = re.findall(r"\w*Error", head.partition("(")[2]) if item.startswith("class") else []
            facts |= {(item, base) for base in bases}
            continue
        place += 1
        name, types, default = re.fullmatch(r"(\S+): (.*?)(?: = (.*))?", line).groups()
        facts.add((item, name, None if name.startswith("*") else place))
        facts |= {(item, name, alternative) for alternative in types.split(" | ")}
        if default:
            facts.add((item, name, "=", default))
    return facts


@pytest.mark.parametrize(
    ("listing", "facts"),
    [("rust-api.txt", rust_facts), ("command-line.txt", command_facts), ("python-api.txt", python_facts)],
)
def test_nothing_that_the_release_listed_has_gone(listing, facts):
    released, current = map(facts, listed(listing))
    excused = {tuple(fact) for correction in CORRECTIONS for fact in correction.get("listed", [])}
    assert len(released) > 300 and released - current - excused == set()
