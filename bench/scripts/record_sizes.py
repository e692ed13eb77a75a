#!/usr/bin/env python3
"""Times every candidate of a suite's one case at each of its sizes, for `simulate --suite`.

    bench/scripts/record_sizes.py SUITE.json recording.csv.gz BUDGET

The case's `local` must fix the local size. Start with an empty compiler cache. The times are those
of `tune`'s search, so BUDGET must be enough for it to try every candidate.
"""

import csv
import gzip
import json
import sys
import tempfile
from pathlib import Path

from lwstune_cli import lwstune


def main() -> None:
    if len(sys.argv) != 4:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder) / "db.json"
        lwstune("tune", sys.argv[1], "--db", database, "--budget", sys.argv[3])
        (record,) = json.loads(database.read_text())["devices"]

    # Only a setting's first build is not from the driver's cache.
    compile_ms: dict[tuple[int, ...], int] = {}
    for search in record["searches"].values():
        for build in search["builds"]:
            setting = tuple(build["values"])
            compile_ms[setting] = max(compile_ms.get(setting, 0), round(1000 * build["seconds"]))

    with gzip.open(sys.argv[2], "wt", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        for place, (config_id, search) in enumerate(record["searches"].items()):
            sizes = record["entries"][config_id]["sizes"]
            if len(search["trials"]) < search["candidates"]:
                print(f"{config_id}: only {len(search['trials'])} were tried", file=sys.stderr)
            if place == 0:
                rows.writerow([*sizes, *search["parameters"], "time_us", "compile_ms"])
            for trial in search["trials"]:
                ratio = trial.get("ratio")
                time = f"{ratio * search['control_ns'] / 1000:.2f}" if ratio else "failed"
                values = trial["values"]
                rows.writerow([*sizes.values(), *values, time, compile_ms[tuple(values)]])


if __name__ == "__main__":
    main()
