#!/usr/bin/env python3
"""Ships a database of 300 devices: gives its size, and the time and memory to load one's part.

Each device is a copy of the database's first, with 24 of its entries. A shipped file shares
nothing between devices but their families, so copies take as much room as real ones.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from lwstune_cli import ROOT, lwstune

DEVICES = 300
SIZES = 24


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("suite", type=Path)
    arguments = parser.parse_args()
    document = json.loads(arguments.database.read_text())
    record = document["devices"][0]
    record["entries"] = dict(list(record["entries"].items())[:SIZES])
    record.pop("searches", None)
    document["devices"] = [record | {"name": f"{record['name']} {i}"} for i in range(DEVICES)]
    with tempfile.TemporaryDirectory() as scratch:
        whole, shipped = Path(scratch) / "whole.json", Path(scratch) / "shipped.json"
        whole.write_text(json.dumps(document))
        lwstune(
            "db", "prune", whole, "--suite", arguments.suite, "--for-shipping", "--out", shipped
        )
        print(f"{shipped.stat().st_size} bytes", flush=True)
        subprocess.run(
            [ROOT / "bazel-bin/bench/lookup_benchmark", "--benchmark_filter=first_lookup"],
            env=os.environ | {"LWSTUNE_DATABASE": str(shipped)},
            check=True,
        )


if __name__ == "__main__":
    main()
