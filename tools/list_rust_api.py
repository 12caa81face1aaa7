"""Lists the public Rust API in schema/rust-api.txt, from rustdoc's pages. With --check, compares instead."""

import difflib
import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LISTING = ROOT / "schema" / "rust-api.txt"
SIGNATURE = re.compile(
    r'<pre class="rust item-decl">(.*?)</pre>|<h[34] class="code-header">(.*?)</h[34]>', re.DOTALL
)
# Which of these a type has is part of the API; the compiler's other automatic traits are not.
AUTOMATIC = re.compile(r"^impl.* !?(Send|Sync) for ")


def signatures(page: str) -> list[str]:
    found = (
        html.unescape(re.sub(r"<[^>]*>", "", first or second)) for first, second in SIGNATURE.findall(page)
    )
    return [" ".join(re.sub(r"/\*.*?\*/|Show \d+ \w+|ⓘ", "", text).split()) for text in found]


def items(page: str) -> list[str]:
    own, _, automatic = page.partition('id="blanket-implementations"')[0].partition(
        'id="synthetic-implementations"'
    )
    inherent, _, traits = own.partition('id="trait-implementations"')
    declaration, *members = signatures(inherent)
    methods = [line for line in members if line.startswith("pub ")]
    implemented = [
        line for line in signatures(traits) if line.startswith("impl") and "StructuralPartialEq" not in line
    ]
    marked = [line for line in signatures(automatic) if AUTOMATIC.match(line)]
    return [declaration, *(f"    {line}" for line in sorted(methods) + sorted(implemented + marked))]


def listing() -> str:
    pages = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "doc" / "whichalgo"
    shutil.rmtree(pages, ignore_errors=True)
    command = [
        "cargo",
        "doc",
        "--quiet",
        "--locked",
        "--no-deps",
        "--lib",
        "--workspace",
        "--features",
        "whichalgo/internals",
    ]
    subprocess.run(command, cwd=ROOT, check=True, env={**os.environ, "RUSTDOCFLAGS": "--deny warnings"})
    texts = [page.read_text("utf-8") for page in sorted(pages.rglob("*.*.html"))]
    lines = [line for text in texts if "item-decl" in text for line in items(text)]
    crates = re.findall(r"^pub use (\w+);", (ROOT / "src" / "lib.rs").read_text("utf-8"), re.MULTILINE)
    return "".join(f"{line}\n" for line in [*(f"pub use {name};" for name in crates), *lines])


def main() -> None:
    found = listing()
    if "--check" not in sys.argv:
        LISTING.write_text(found, "utf-8")
    elif difference := list(
        difflib.unified_diff(LISTING.read_text("utf-8").splitlines(), found.splitlines(), lineterm="")
    ):
        sys.exit(
            "\n".join(
                [
                    *difference,
                    "The public API has changed. If nothing was taken away, run tools/list_rust_api.py.",
                ]
            )
        )


if __name__ == "__main__":
    main()
