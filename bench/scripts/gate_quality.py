#!/usr/bin/env python3
"""Counts false alarms and catches on real runs, for `lwstune compare` and for compare.py.

record DIR   runs pairs of `quick` and one more kernel, which does more work in the second of a pair
count DIR    judges them; compare.py is Google Benchmark's (Debian: libbenchmark-tools, and scipy)
against DIR  runs and judges such pairs with `bench --against-commit`
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lwstune_cli import LWSTUNE, lwstune

ROUNDS = 2000
FLAGS = ["--processes=10", "--benchmark_min_time=0.01"]
# The wasted rounds do not change the output, which the compiler cannot know.
KERNEL = """
kernel void planted(global uint* out, uint zero) {
  uint x = get_global_id(0) + 1;
  for (int i = 0; i < ROUNDS; ++i) x = (x ^ x >> 15) * 2654435761u;
  const uint result = x;
  for (int i = 0; i < WASTED; ++i) x = (x ^ x >> 15) * 2654435761u;
  out[get_global_id(0)] = result + zero * x;
}
"""


def write_suite(folder: Path, slowdown: float) -> Path:
    on_gpu = any(device["gpu"] for device in json.loads(lwstune("devices", "--json")))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "planted.cl").write_text(KERNEL)
    case = {
        "source": "planted.cl",
        "kernel": "planted",
        "sizes": {"N": 1 << 19 if on_gpu else 256},
        "options": f"-DROUNDS={ROUNDS} -DWASTED={round(ROUNDS * slowdown)}",
        "global": ["N"],
        "args": [{"type": "u32", "count": "N", "role": "out"}, {"type": "u32", "value": 0}],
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


def against(folder: Path, pairs: range, slowdown: float, jobs: int) -> None:
    write_suite(folder, 0)
    git = ["git", "-c", "user.name=gate", "-c", "user.email=gate@localhost"]
    for step in ("init -q", "add suite.json planted.cl", "commit -q --allow-empty -m base"):
        subprocess.run([*git, *step.split()], cwd=folder, check=True)
    write_suite(folder, slowdown)
    command = [LWSTUNE, "bench", "quick", "suite.json", "--against-commit=HEAD", "--format=json"]

    def judge(pair: int) -> tuple[bool, bool]:
        began = time.monotonic()
        done = subprocess.run([*command, *FLAGS], cwd=folder, capture_output=True, text=True)
        if not done.stdout:
            raise SystemExit(done.stderr)
        (folder / f"{pair:02}.verdict.json").write_text(done.stdout)
        rows = [row for row in json.loads(done.stdout)["benchmarks"] if row["gates"]]
        (planted,) = (row for row in rows if row["name"].startswith("planted"))
        is_caught = slowdown > 0 and planted["verdict"] == "slower"
        unchanged = [row for row in rows if row is not planted or slowdown == 0]
        is_alarm = any(row["fails"] or row["unsettled"] for row in unchanged)
        print(
            f"pair {pair}: {time.monotonic() - began:.0f} s, ratio {planted['ratio']:.3f},",
            f"caught {is_caught}, alarm {is_alarm}",
            flush=True,
        )
        return is_alarm, is_caught

    with ThreadPoolExecutor(jobs) as pool:
        alarms, catches = map(sum, zip(*pool.map(judge, pairs), strict=True))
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
    parser.add_argument("--jobs", type=int, default=1, help="pairs at once, for `against`")
    parser.add_argument("--compare-py", default="/usr/share/benchmark/compare.py")
    options = parser.parse_args()
    pairs = range(options.first, options.first + options.pairs)
    if options.command == "count":
        count(options.dir, options.compare_py)
    elif options.command == "record":
        record(options.dir, pairs, options.slowdown)
    else:
        against(options.dir, pairs, options.slowdown, options.jobs)


if __name__ == "__main__":
    main()
