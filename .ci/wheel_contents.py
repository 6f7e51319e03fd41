"""Fails unless a wheel holds exactly the tracked source and data files, under one import name."""

import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

wheel, source = map(Path, sys.argv[1:])
listing = subprocess.check_output(["git", "ls-files", "-z", "reactor", "triggers", "sinks"], cwd=source)
tracked = [name for name in listing.decode().split("\0") if name and not (source / name).is_symlink()]
wanted = {f"reactor/{name.removeprefix('reactor/')}" for name in tracked}
with ZipFile(wheel) as archive:
    packed = {name for name in archive.namelist() if not name.split("/")[0].endswith(".dist-info")}

faults = [f"missing from the wheel: {name}" for name in sorted(wanted - packed)]
faults += [f"not meant for the wheel: {name}" for name in sorted(packed - wanted)]
if faults:
    sys.exit("\n".join([*faults, "See packages and package-data in pyproject.toml."]))
print(f"{wheel.name} holds all {len(wanted)} files, under the one name reactor")
