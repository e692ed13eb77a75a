#!/usr/bin/env python3
"""Times functions of about 20 ns with `lwstune bench`, and with a hand-written Google Benchmark.

Both are built with -O2 -march=native, and take turns. Each figure is the median of the rounds.
"""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from lwstune_cli import bench

ROUNDS = 7
SOURCE = """
#define ALIGNED __attribute__((noinline, aligned(64)))
ALIGNED unsigned hash(const unsigned* x, int n) {
  unsigned h = 1;
  for (int i = 0; i < n; ++i) h = (h ^ x[i]) * 16777619u;
  return h;
}
ALIGNED void prefix(const unsigned* __restrict x, unsigned* __restrict y, int n) {
  unsigned sum = 0;
  for (int i = 0; i < n; ++i) y[i] = sum += x[i];
}
ALIGNED void update(const unsigned* __restrict x, unsigned* __restrict y, int n) {
  for (int i = 0; i < n; ++i) y[i] = y[i] * 3 + x[i];
}
"""
COUNTS = {"hash": 32, "prefix": 64, "update": 64}
BY_HAND = """
#include <benchmark/benchmark.h>
unsigned hash(const unsigned*, int);
void prefix(const unsigned*, unsigned*, int);
void update(const unsigned*, unsigned*, int);
alignas(4096) unsigned x[1024], y[1024];
void of_hash(benchmark::State& state) {{
  for (auto _ : state) benchmark::DoNotOptimize(hash(x, {hash}));
}}
void of_prefix(benchmark::State& state) {{ for (auto _ : state) prefix(x, y, {prefix}); }}
void of_update(benchmark::State& state) {{ for (auto _ : state) update(x, y, {update}); }}
BENCHMARK(of_hash);
BENCHMARK(of_prefix);
BENCHMARK(of_update);
BENCHMARK_MAIN();
"""
OPTIONS = ["-O2", "-march=native"]


def case_of(name: str) -> dict[str, object]:
    roles = {"hash": ["in"], "prefix": ["in", "out"], "update": ["in", "inout"]}[name]
    args: list[object] = [{"type": "u32", "count": COUNTS[name], "role": role} for role in roles]
    args.append({"type": "s32", "value": COUNTS[name]})
    result = {"returns": {"type": "u32"}} if name == "hash" else {}
    return {"source": "f.cc", "function": name, "options": OPTIONS, "args": args, **result}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("f.cc").write_text(SOURCE)
        Path("main.cc").write_text(BY_HAND.format(**COUNTS))
        Path("suite.json").write_text(json.dumps({"cases": [case_of(name) for name in COUNTS]}))
        subprocess.run(["c++", *OPTIONS, "f.cc", "main.cc", "-lbenchmark"], check=True)
        ours: dict[str, list[float]] = {name: [] for name in COUNTS}
        theirs: dict[str, list[float]] = {name: [] for name in COUNTS}
        for _ in range(ROUNDS):
            for name, roles in bench("suite.json", "--benchmark_filter=/default").items():
                ours[name].append(roles["default"])
            command = ["./a.out", "--benchmark_format=json", "--benchmark_min_time=0.1"]
            for row in json.loads(subprocess.check_output(command))["benchmarks"]:
                theirs[row["name"].removeprefix("of_")].append(row["real_time"])
    for name in COUNTS:
        a, b = statistics.median(ours[name]), statistics.median(theirs[name])
        print(f"{name:8} {a:6.2f} ns; by hand {b:6.2f} ns; {a / b - 1:+.1%}")


if __name__ == "__main__":
    main()
