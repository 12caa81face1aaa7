"""Builds the release from its commit, and records what it answers. See README.md."""

import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import rust_items

RELEASE = "048fa0d"
HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SOURCE = ROOT / "target/release-source"
RECORDED = HERE / "release"
LISTINGS = ("rust-api.txt", "python-api.txt", "command-line.txt")

# A store with every kind of record that the release could write, and a history to undo.
HISTORY = """
ingest --results runs.csv --features features.csv --problems problems.csv --tag machine=arm --batch first
ingest --results rerun.csv --on-conflict replace --tag machine=x86
ingest --labels labels.csv --ranks ranks.csv --disagreement disagreement.csv
ingest --results newcomer.csv --cutoff 60 --source newcomer
rename --problem p00 --to first
retire --algorithm newcomer
fit --method mlknn
fit --method art --trees 10
fit --method auto
dump --out dump
"""


def build() -> None:
    if not (SOURCE / "Cargo.toml").exists():
        SOURCE.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", SOURCE], input=archive.stdout, check=True)
    for listing in LISTINGS:
        shutil.copy(SOURCE / "schema" / listing, RECORDED)
    api = HERE / "program/api.rs"
    api.write_text(rust_items.source((RECORDED / "rust-api.txt").read_text()))
    subprocess.run(["rustfmt", "--edition", "2024", api], check=True)
    shutil.copytree(HERE / "program", SOURCE / "examples/release_program", dirs_exist_ok=True)
    targets = ["--workspace", "--lib", "--example", "release_program", "--target-dir", "target"]
    subprocess.run(["cargo", "build", "--locked", *targets], cwd=SOURCE, check=True)
    built = (SOURCE / "target/debug").iterdir()
    (module,) = [file for file in built if re.fullmatch(r"(lib)?_native\.(so|dylib|dll)", file.name)]
    shutil.copy(module, SOURCE / "python/whichalgo" / ("_native.pyd" if os.name == "nt" else "_native.so"))


def run(*command: object, folder: Path) -> bytes:
    environment = {**os.environ, "PYTHONPATH": str(SOURCE / "python")}
    line = list(map(str, command))
    return subprocess.run(line, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True).stdout


def write_store(folder: Path) -> None:
    shutil.copytree(HERE / "data", folder, dirs_exist_ok=True)
    for command in HISTORY.strip().splitlines():
        run(sys.executable, "-m", "whichalgo", *command.split(), "--store=lab.whichalgo", "-q", folder=folder)
    (RECORDED / "lab.whichalgo.gz").write_bytes(
        gzip.compress((folder / "lab.whichalgo").read_bytes(), mtime=0)
    )
    shutil.copytree(folder / "dump", RECORDED / "dump")


def main() -> None:
    shutil.rmtree(RECORDED, ignore_errors=True)
    RECORDED.mkdir()
    build()
    with tempfile.TemporaryDirectory() as folder:
        write_store(Path(folder))
    program = SOURCE / "target/debug/examples/release_program"
    (RECORDED / "rust.answers").write_bytes(run(program, folder=ROOT))
    for part in ("python", "command", "stores"):
        (RECORDED / f"{part}.answers").write_bytes(run(sys.executable, HERE / "script.py", part, folder=ROOT))


if __name__ == "__main__":
    main()
