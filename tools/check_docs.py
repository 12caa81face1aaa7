"""Runs every `sh` block of the docs that starts with `whichalgo`, each page in a folder of its own.

It also checks that links between pages lead somewhere. The command is the one on PATH.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def faults(page: Path) -> list[str]:
    text = page.read_text("utf-8")
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    found = [f"no such file: {target}" for target in targets if not (page.parent / target).exists()]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder) / "examples")
        for block in re.findall(r"^```sh\n(whichalgo .*?)^```", text, re.DOTALL | re.MULTILINE):
            done = subprocess.run(
                ["sh", "-exc", block], cwd=folder, capture_output=True, text=True, check=False
            )
            found += [done.stderr[-600:]] if done.returncode else []
    return [f"{page.relative_to(ROOT)}: {fault}" for fault in found]


if __name__ == "__main__":
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("schema/*.md"))]
    sys.exit("\n".join(fault for page in pages for fault in faults(page)) or None)
