"""Prints each library that users install, pinned to its lower bound in pyproject.toml."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = [
    needs for extra, needs in project["optional-dependencies"].items() if extra not in ("all", "bench", "dev")
]
for requirement in sorted(set(project["dependencies"]).union(*extras)):
    if not (bounded := re.fullmatch(r"([\w.-]+)>=([\w.]+)(,.*)?", requirement)):
        sys.exit(f"pyproject.toml: give {requirement} a lower bound, as in name>=1.2")
    print(f"{bounded[1]}=={bounded[2]}")
