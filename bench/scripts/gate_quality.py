#!/usr/bin/env python3
"""Counts false alarms and catches on real runs, for `lwstune compare` and for compare.py.

record DIR   runs pairs of `quick` and one more kernel, which does more work in the second of a pair
count DIR    judges them; compare.py is Google Benchmark's (Debian: libbenchmark-tools, and scipy)
against DIR  runs and judges such pairs with `bench --against`
"""

import argparse
import json
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from lwstune_cli import LWSTUNE, lwstune

ROUNDS = 2000
FLAGS = ["--processes=10", "--benchmark_min_time=0.01"]
KERNEL = """
kernel void planted(global uint* out) {
  uint x = get_global_id(0) + 1;
  for (int i = 0; i < ROUNDS; ++i) x = (x ^ x >> 15) * 2654435761u;
  out[get_global_id(0)] = x;
}
"""


def write_suite(folder: Path, slowdown: float) -> Path:
    on_gpu = any(device["gpu"] for device in json.loads(lwstune("devices", "--json")))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "planted.cl").write_text(KERNEL)
    case = {
        "source": "planted.cl",
        "kernel": "planted",
        "sizes": {"N": 1 << 20 if on_gpu else 256},
        "options": f"-DROUNDS={round(ROUNDS * (1 + slowdown))}",
        "global": ["N"],
        "args": [{"type": "u32", "count": "N", "role": "out"}],
    }
    (folder / "suite.json").write_text(json.dumps({"cases": [case]}))
    return folder / "suite.json"


def record(folder: Path, pairs: range, slowdown: float) -> None:
    suites = {"base": write_suite(folder / "base", 0), "new": write_suite(folder / "new", slowdown)}
    for pair in pairs:
        for side, suite in suites.items():
            lwstune("bench", "quick", suite, "--out", folder / f"{pair:02}.{side}.json", *FLAGS)


def slower_in(verdict: str) -> set[str]:
    rows = json.loads(verdict)["benchmarks"]
    return {row["name"] for row in rows if row["gates"] and row["verdict"] == "slower"}


def against(folder: Path, pairs: range, slowdown: float) -> None:
    write_suite(folder / "base", 0)
    write_suite(folder / "new", slowdown)
    # The same program stands for the other build, in the folder whose kernel does less.
    other = folder / "new/other"
    other.write_text(f'#!/bin/sh\ncd ../base && exec {shlex.quote(LWSTUNE)} "$@"\n')
    other.chmod(0o755)
    command = [LWSTUNE, "bench", "quick", "suite.json", "--against=other", "--format=json", *FLAGS]
    alarms = catches = 0
    for pair in pairs:
        began = time.monotonic()
        done = subprocess.run(command, cwd=other.parent, capture_output=True, text=True)
        (folder / f"{pair:02}.verdict.json").write_text(done.stdout)
        slower = slower_in(done.stdout)
        planted = {name for name in slower if name.startswith("planted")}
        catches += bool(planted)
        alarms += bool(slower - planted)
        further = done.stderr.count("still in doubt")
        print(
            f"pair {pair}: {time.monotonic() - began:.0f} s, {further} further rounds", flush=True
        )
    print(f"of {len(pairs)} pairs: {alarms} alarms, {catches} catches")


def ours(base: Path, new: Path) -> set[str]:
    command = [LWSTUNE, "compare", str(base), str(new), "--format=json"]
    return slower_in(subprocess.run(command, capture_output=True, text=True).stdout)


def theirs(compare_py: str, base: Path, new: Path) -> dict[str, float]:
    """How much slower each `tuned` is that its U test marks, at its own level of 0.05."""
    with tempfile.NamedTemporaryFile() as dump:
        command = [compare_py, "--dump_to_json", dump.name, "benchmarks", str(base), str(new)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        rows = json.loads(Path(dump.name).read_text())
    changes = {
        row["name"]: statistics.mean(one["real_time_other"] for one in row["measurements"])
        / statistics.mean(one["real_time"] for one in row["measurements"])
        - 1
        for row in rows
        if "/tuned/" in row["name"] and row["utest"]["time_pvalue"] < 0.05
    }
    return {name: change for name, change in changes.items() if change > 0}


def count(folder: Path, compare_py: str) -> None:
    alarms: Counter[str] = Counter()
    catches: Counter[str] = Counter()
    bases = sorted(folder.glob("*.base.json"))
    for base in bases:
        new = base.with_name(base.name.replace("base", "new"))
        marked = theirs(compare_py, base, new)
        for judge, slower in {
            "lwstune compare": ours(base, new),
            "compare.py": set(marked),
            "compare.py, and 5% or more": {name for name in marked if marked[name] >= 0.05},
        }.items():
            planted = {name for name in slower if name.startswith("planted")}
            catches[judge] += bool(planted)
            alarms[judge] += bool(slower - planted)
    for judge in catches:
        print(f"{judge:28} of {len(bases)} pairs: {alarms[judge]} alarms, {catches[judge]} catches")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=["record", "count", "against"])
    parser.add_argument("dir", type=Path)
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the first pair's number")
    parser.add_argument("--slowdown", type=float, default=0.1)
    parser.add_argument("--compare-py", default="/usr/share/benchmark/compare.py")
    options = parser.parse_args()
    if options.command == "count":
        count(options.dir, options.compare_py)
    else:
        run = record if options.command == "record" else against
        run(options.dir, range(options.first, options.first + options.pairs), options.slowdown)


if __name__ == "__main__":
    main()
