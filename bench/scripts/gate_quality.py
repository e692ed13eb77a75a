#!/usr/bin/env python3
"""Counts false alarms and catches on real runs, for `lwstune compare` and for compare.py.

record DIR  runs pairs of `quick` and one more kernel, which does more work in the second of a pair
count DIR   judges them; compare.py is Google Benchmark's (Debian: libbenchmark-tools, and scipy)
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from lwstune_cli import LWSTUNE, lwstune

ROUNDS = 2000
KERNEL = """
kernel void planted(global uint* out) {
  uint x = get_global_id(0) + 1;
  for (int i = 0; i < ROUNDS; ++i) x = (x ^ x >> 15) * 2654435761u;
  out[get_global_id(0)] = x;
}
"""


def record(folder: Path, pairs: range, slowdown: float) -> None:
    on_gpu = any(device["gpu"] for device in json.loads(lwstune("devices", "--json")))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "planted.cl").write_text(KERNEL)
        suite = Path(scratch, "suite.json")
        for pair in pairs:
            for side, rounds in (("base", ROUNDS), ("new", round(ROUNDS * (1 + slowdown)))):
                case = {
                    "source": "planted.cl",
                    "kernel": "planted",
                    "sizes": {"N": 1 << 20 if on_gpu else 256},
                    "options": f"-DROUNDS={rounds}",
                    "global": ["N"],
                    "args": [{"type": "u32", "count": "N", "role": "out"}],
                }
                suite.write_text(json.dumps({"cases": [case]}))
                out = folder / f"{pair:02}.{side}.json"
                flags = ["--processes", 10, "--benchmark_min_time=0.01"]
                lwstune("bench", "quick", suite, "--out", out, *flags)


def ours(base: Path, new: Path) -> set[str]:
    done = subprocess.run([LWSTUNE, "compare", base, new, "--format", "json"], capture_output=True)
    rows = json.loads(done.stdout)["benchmarks"]
    return {row["name"] for row in rows if row["gates"] and row["verdict"] == "slower"}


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
    parser.add_argument("command", choices=["record", "count"])
    parser.add_argument("dir", type=Path)
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the first pair's number")
    parser.add_argument("--slowdown", type=float, default=0.1)
    parser.add_argument("--compare-py", default="/usr/share/benchmark/compare.py")
    options = parser.parse_args()
    if options.command == "record":
        record(options.dir, range(options.first, options.first + options.pairs), options.slowdown)
    else:
        count(options.dir, options.compare_py)


if __name__ == "__main__":
    main()
