#!/usr/bin/env python3
"""Cuts a recording of many sizes into landscapes of one size, for search_by_clock.py."""

import argparse
import csv
import gzip
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", nargs="+", required=True, help="the names of their columns")
    parser.add_argument("--every", type=int, default=20, help="take one size in so many")
    parser.add_argument("--first", type=int, default=0, help="the place of the first one")
    options = parser.parse_args()
    by_size: dict[str, list[dict[str, str]]] = {}
    with gzip.open(options.recording, "rt") as file:
        for row in csv.DictReader(file):
            time = row.pop("time_us")
            row["time_ms"] = time if time == "failed" else f"{float(time) / 1000:.6g}"
            by_size.setdefault("x".join(row.pop(name) for name in options.sizes), []).append(row)
    options.folder.mkdir(parents=True, exist_ok=True)
    for size, rows in list(by_size.items())[options.first :: options.every]:
        with open(options.folder / f"{size}.csv", "w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main()
