"""Runs the examples in the docs, compares what they print with what is shown, and follows the links.

Usage: python tools/check_docs.py [--update] [PAGE ...]

It is the test of the promise that a program which follows the docs keeps working. It uses the `whichalgo`
command on PATH, the package that this Python imports, and the Rust examples that `cargo test` built.

- A page's `sh` and `python` blocks run in order, in a folder of its own that holds a copy of `examples`.
  The Python blocks share their variables.
- A `text` block right after an example is its output, in which `...` stands for anything. `--update` rewrites
  those that differ. One marked `text varies` is not compared.
- A block marked as in `sh fragment` cannot run alone, and is skipped. So are builds, installs and tests,
  unless the block is marked `sh build`. Cargo then does not optimise, and keeps its work in `target/guides`.
- A `rust` block must be an excerpt of a file in `examples`, which Cargo compiles. `// ...` marks a cut.
"""

import argparse
import contextlib
import doctest
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["README.md", "CHANGELOG.md", "python/README.md", "docs/**/*.md", "schema/*.md"]

BLOCK = re.compile(r"^```(?P<language>\w*) ?(?P<mark>\w*)\n(?P<body>.*?)^```\n", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\((?!https?:)(?P<file>[^)#]*)#?(?P<anchor>[^)]*)\)")
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
EXAMPLE_RUN_BY_CARGO = "cargo run --release --example "
BUILDS = ("cargo ", "pip ", "tools/")


@dataclass
class Block:
    language: str
    mark: str
    body: str
    line: int
    output: "Block | None" = None


class ExampleError(Exception):
    """An example failed, so the later ones on its page cannot be judged."""


def blocks_of(text: str) -> list[Block]:
    blocks: list[Block] = []
    previous_end = 0
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        block = Block(match["language"], match["mark"], match["body"], line)
        is_adjacent = not text[previous_end : match.start()].strip()
        if blocks and is_adjacent and block.language == "text":
            blocks[-1].output = block
        else:
            blocks.append(block)
        previous_end = match.end()
    return blocks


def anchors_of(page: Path) -> set[str]:
    """The anchors that GitHub gives to a page's headings."""
    headings = HEADING.findall(BLOCK.sub("", page.read_text("utf-8")))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    for link in LINK.finditer(BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / link["file"] if link["file"] else page
        if not target.exists():
            yield f"there is no file {link['file']}"
        elif link["anchor"] and link["anchor"] not in anchors_of(target):
            yield f"there is no heading {link['file']}#{link['anchor']}"


def without_layout(code: str) -> str:
    return " ".join(code.split())


def is_excerpt(code: str) -> bool:
    parts = [without_layout(part) for part in code.split("// ...")]
    sources = [without_layout(file.read_text("utf-8")) for file in ROOT.glob("examples/**/*.rs")]
    return any(all(part in source for part in parts) for source in sources)


def run_shell(script: str) -> str:
    """Gives both streams together, as a terminal shows them."""
    done = subprocess.run(
        ["sh", "-ec", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", check=False
    )
    if done.returncode:
        raise ExampleError(done.stdout[-1000:])
    return done.stdout


def run_python(code: str, variables: dict[str, object]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(code, variables)
        except Exception as error:
            raise ExampleError(traceback.format_exc()) from error
    return printed.getvalue()


def run(block: Block, variables: dict[str, object]) -> str | None:
    """What an example prints, or nothing if the block is not one to run."""
    code = block.body.replace(EXAMPLE_RUN_BY_CARGO, shlex.quote(f"{ROOT}/target/debug/examples/"))
    if block.mark == "fragment" or (code.startswith(BUILDS) and block.mark != "build"):
        return None
    if block.language == "sh":
        return run_shell(code)
    return run_python(code, variables) if block.language == "python" else None


def rewrite(page: Path, outdated: list[tuple[Block, str]]) -> None:
    lines = page.read_text("utf-8").splitlines(keepends=True)
    for shown, printed in reversed(outdated):
        lines[shown.line : shown.line + shown.body.count("\n")] = [printed]
    page.write_text("".join(lines), "utf-8", newline="\n")


def failed_examples(page: Path, update: bool) -> Iterator[str]:
    variables: dict[str, object] = {"__name__": "__main__"}
    outdated: list[tuple[Block, str]] = []
    for block in blocks_of(page.read_text("utf-8")):
        if block.language == "rust" and block.mark != "fragment" and not is_excerpt(block.body):
            yield f"line {block.line}: this is no excerpt of a file in examples"
        try:
            printed = run(block, variables)
        except ExampleError as error:
            yield f"line {block.line}: the example failed:\n{error}"
            break
        if printed is None or block.output is None or block.output.mark == "varies":
            continue
        printed = re.sub(r" +$", "", printed, flags=re.MULTILINE)
        if not doctest.OutputChecker().check_output(block.output.body, printed, doctest.ELLIPSIS):
            outdated.append((block.output, printed))

    if update:
        rewrite(page, outdated)
    else:
        yield from (f"line {shown.line}: the output is now:\n{printed}" for shown, printed in outdated)


def main() -> None:
    parser = argparse.ArgumentParser(description="Checks the examples and the links in the docs.")
    parser.add_argument("--update", action="store_true", help="rewrite the shown output where it differs")
    parser.add_argument("pages", nargs="*", type=Path, help="the default is all of them")
    arguments = parser.parse_args()
    every_page = [page for pattern in PAGES for page in sorted(ROOT.glob(pattern))]
    pages = [page.resolve() for page in arguments.pages] or every_page

    os.environ.update(CARGO_BUILD_BUILD_DIR=str(ROOT / "target/guides"), CARGO_PROFILE_BENCH_OPT_LEVEL="0")
    faults = []
    # Idle workers outlive their page, so all the folders stay until the end.
    with tempfile.TemporaryDirectory() as scratch:
        for number, page in enumerate(pages):
            folder = Path(scratch, str(number))
            shutil.copytree(ROOT / "examples", folder / "examples")
            with contextlib.chdir(folder):
                found = [*broken_links(page), *failed_examples(page, arguments.update)]
            faults += [f"{page}: {fault}" for fault in found]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
