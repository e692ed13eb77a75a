#!/usr/bin/env python3
"""Measures the tuner's choices on the default device, timing each afresh with `lwstune bench`.

nearest DB SUITE answers borrowed from DB against the default and against tuning SUITE itself
draw             prints a suite of shapes as big as those of `large`, drawn by seed
"""

import argparse
import json
import random
import tempfile
from pathlib import Path
from typing import Any

from lwstune_cli import bench, geometric_mean, lwstune, op_cases

BRIEF = ["--benchmark_min_time=0.01", "--processes=3"]


def speed_ups(suite: Path, db: Path) -> dict[str, float]:
    """Over the default in the same run, so that two runs can be compared."""
    times = bench(suite, "--db", db, *BRIEF)
    return {name: roles["default"] / roles["tuned"] for name, roles in times.items()}


def nearest(db: Path, suite: Path, own: Path) -> None:
    lwstune("tune", suite, "--db", own)
    borrowed, tuned = speed_ups(suite, db), speed_ups(suite, own)
    for name, gain in borrowed.items():
        print(f"{name:66} nearest {gain:.3f}  own {tuned[name]:.3f}")
    gain, best = geometric_mean(borrowed.values()), geometric_mean(tuned.values())
    print(
        f"over the default: nearest {gain:.3f}, own {best:.3f}; nearest over own {gain / best:.3f}"
    )


def draw_large(seed: int) -> dict[str, Any]:
    """Cases of `large` with other extents and parameters, and about as many elements."""
    draw = random.Random(seed)
    cases = draw.sample(op_cases("large"), 24)
    for case in cases:
        n, c, h, w = map(int, case["shape"].split("x"))
        channels = c if c <= 4 else round(c * draw.uniform(0.5, 2))
        side = draw.choice([3, 5, 7]) if h <= 7 else round(h * draw.uniform(0.6, 1.6))
        if "groups" in case:
            case["groups"] = draw.choice([2, 3, 4, 8])
            channels -= channels % case["groups"]
        scale = c * h * w / (channels * side * side)
        if "outputs" in case:
            case["outputs"] = round(case["outputs"] * scale)
        else:
            n = round(n * scale)
        case["shape"] = f"{n}x{channels}x{side}x{side}"
    return {"name": f"large, drawn with seed {seed}", "cases": cases}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("draw").add_argument("--seed", type=int, default=0)
    borrowing = commands.add_parser("nearest")
    borrowing.add_argument("db", type=Path)
    borrowing.add_argument("suite", type=Path)
    borrowing.add_argument("--own", type=Path, help="keep SUITE's own winners here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.command == "draw":
            print(json.dumps(draw_large(options.seed), indent=1))
        else:
            nearest(options.db, options.suite, options.own or Path(name) / "own.json")


if __name__ == "__main__":
    main()
