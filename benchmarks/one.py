"""One measurement, in this process: python -m benchmarks.one MODULE:FUNCTION SIZE [OPTION=NUMBER ...]"""

import asyncio
import importlib
import inspect
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.work import Figures


def measure(workload: str, size: int, **options: int) -> Figures:
    module, name = workload.split(":")
    function = getattr(importlib.import_module(f"benchmarks.{module}"), name)
    with tempfile.TemporaryDirectory(prefix="reactor-bench-") as folder:
        result = function(Path(folder, "state.db"), size, **options)
        return asyncio.run(result) if inspect.iscoroutine(result) else result


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    options = {name: int(value) for name, value in (each.split("=") for each in sys.argv[3:])}
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]), **options)))
