#!/usr/bin/env python3
"""Shows what marking an argument `cold` gains, for a suite of one case that has a list of sizes.

    bench/scripts/cold_data.py SUITE.json

The case is tuned without its marks, with them, and with them exhaustively. `bench` then times the
three winners on cold data. The case's `local` must fix the local size.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from lwstune_cli import bench, case_in, lwstune

Case = dict[str, Any]


def entries_for(case: Case, folder: Path, *flags: str) -> dict[str, Any]:
    suite, database = folder / "suite.json", folder / "db.json"
    suite.write_text(json.dumps({"cases": [case]}))
    database.unlink(missing_ok=True)
    lwstune("tune", suite, "--db", database, *flags)
    entries: dict[str, Any] = json.loads(database.read_text())["devices"][0]["entries"]
    return entries


def cold_ns(case: Case, entries: dict[str, Any], folder: Path) -> dict[str, float]:
    cases = [case | {"sizes": one["sizes"], "default": one["params"]} for one in entries.values()]
    (folder / "suite.json").write_text(json.dumps({"cases": cases}))
    times = bench(folder / "suite.json", "--processes=3", "--benchmark_min_time=0.002")
    return {config_id: roles["default"] for config_id, roles in times.items()}


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    case = case_in(Path(sys.argv[1]))
    unmarked = [{key: arg[key] for key in arg if key != "cold"} for arg in case["args"]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        warm = entries_for(case | {"args": unmarked}, folder)
        winners = [warm, entries_for(case, folder), entries_for(case, folder, "--mode=exhaustive")]
        times = [cold_ns(case, entries, folder) for entries in winners]
    print("| case | warm, us | cold, us | tuned warm | tuned cold | exhaustive |")
    print("|---" * 6 + "|")
    for config_id, entry in warm.items():
        best = min(one[config_id] for one in times)
        shares = " | ".join(f"{best / one[config_id]:.3f}" for one in times)
        print(f"| {config_id} | {entry['time_ns'] / 1e3:.2f} | {best / 1e3:.2f} | {shares} |")


if __name__ == "__main__":
    main()
