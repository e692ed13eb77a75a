#!/usr/bin/env python3
"""Tunes one C or C++ function with lwstune and with Kernel Tuner's C back end.

    pip install kernel-tuner
    bench/scripts/function_peers.py SUITE.json --seeds 3

The suite has one case at one size, with buffers and scalars alone. Kernel Tuner gets the function
inside a wrapper that times it, and -O3 -march=native. First each tries every setting, for the
settings a second. Then each searches, and the script gives the seconds until it had tried a setting
within 2% of the best, as one `lwstune bench` times them all.
"""

import argparse
import json
import os
import random
import statistics
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy
from kernel_tuner.observers import BenchmarkObserver

from lwstune_cli import bench, case_in, lwstune

Case = dict[str, Any]
Setting = frozenset[tuple[str, Any]]
# For each setting that was tried, the seconds from the start until it had been timed.
Trace = dict[Setting, float]

TYPES = {"f32": "float32", "s32": "int32", "u8": "uint8", "u64": "uint64"}
C_TYPES = {"f32": "float", "s32": "int", "u8": "unsigned char", "u64": "unsigned long"}
WRAPPER = """
#include <time.h>
extern "C" float timed({parameters}) {{
  timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int i = 0; i < 100; ++i) {{
    {function}({arguments});
    asm volatile("" ::: "memory");
  }}
  clock_gettime(CLOCK_MONOTONIC, &end);
  return (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) * 1e-6;
}}
"""


def evaluate(expression: object, sizes: dict[str, int]) -> Any:
    """Runs the suite's text as Python, so use this script only on your own suites."""
    return eval(str(expression), {}, sizes)


def with_kernel_tuner(case: Case, strategy: str, seed: int) -> Trace:
    warnings.simplefilter("ignore")
    random.seed(seed)
    numpy.random.seed(seed)
    args, sizes = case["args"], case["sizes"]
    values = [
        numpy.random.uniform(0, 1, evaluate(arg["count"], sizes)).astype(TYPES[arg["type"]])
        if "count" in arg
        else numpy.dtype(TYPES[arg["type"]]).type(evaluate(arg["value"], sizes))
        for arg in args
    ]
    source = "".join(Path(path).read_text() for path in case["source"]) + WRAPPER.format(
        parameters=", ".join(
            f"{C_TYPES[arg['type']]}{'*' * ('count' in arg)} a{i}" for i, arg in enumerate(args)
        ),
        function=case["function"],
        arguments=", ".join(f"a{i}" for i in range(len(args))),
    )
    start = time.monotonic()

    class Clock(BenchmarkObserver):  # type: ignore[misc]
        def get_results(self) -> dict[str, float]:
            return {"at": time.monotonic() - start}

    results, _ = kernel_tuner.tune_kernel(
        "timed",
        source,
        1,
        values,
        case["params"],
        lang="C",
        compiler_options=["-O3", "-march=native", *case.get("options", "").split()]
        + [f"-I{folder}" for folder in case.get("include", [])],
        observers=[Clock()],
        strategy=strategy,
        quiet=True,
    )
    return {frozenset((name, one[name]) for name in case["params"]): one["at"] for one in results}


def with_lwstune(case: Case, seed: int, *flags: str) -> tuple[Setting, int, float]:
    """The winner, the settings tried, and the seconds of the whole command."""
    suite, database = Path("suite.json"), Path("db.json")
    suite.write_text(json.dumps({"cases": [case]}))
    database.unlink(missing_ok=True)
    start = time.monotonic()
    lwstune("tune", suite, "--db", database, "--seed", seed, *flags)
    took = time.monotonic() - start
    for device in json.loads(database.read_text())["devices"]:
        for entry in device["entries"].values():
            return frozenset(entry["params"].items()), entry["evaluated"], took
    # The budget has ended before the first build.
    return frozenset(), 0, took


def near_best(case: Case, settings: list[Setting]) -> set[Setting]:
    cases = [case | {"name": f"s{i}", "params": dict(one)} for i, one in enumerate(settings)]
    Path("all.json").write_text(json.dumps({"cases": cases}))
    times = bench("all.json", "--benchmark_filter=/default", "--benchmark_min_time=0.01")
    by_setting = {settings[int(key.split("_")[0][1:])]: ns["default"] for key, ns in times.items()}
    return {one for one, ns in by_setting.items() if ns <= 1.02 * min(by_setting.values())}


def seconds_of_lwstune(case: Case, good: set[Setting], seed: int, most: float) -> float:
    """Of the shortest run whose stored winner is good. The budget grows by half each time."""
    budget = 1.0
    while budget < most:
        winner, _, took = with_lwstune(case, seed, f"--budget={budget}s")
        if winner in good:
            return took
        budget *= 1.5
    return float("inf")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suite", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--strategy", default="genetic_algorithm")
    options = parser.parse_args()
    case = case_in(options.suite)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        trace = with_kernel_tuner(case, "brute_force", 0)
        whole = max(trace.values())
        _, tried, took = with_lwstune(case, 0, "--mode=exhaustive")
        print(f"settings a second: {tried / took:.2f}; Kernel Tuner {len(trace) / whole:.2f}")
        good = near_best(case, list(trace))
        print(f"{len(good)} of {len(trace)} settings are within 2% of the best", flush=True)

        def first_good(trace: Trace) -> float:
            return min((at for one, at in trace.items() if one in good), default=float("inf"))

        seeds = range(options.seeds)
        for name, seconds in (
            ("Kernel Tuner, brute_force", [first_good(trace)]),
            (
                f"Kernel Tuner, {options.strategy}",
                [first_good(with_kernel_tuner(case, options.strategy, seed)) for seed in seeds],
            ),
            ("lwstune", [seconds_of_lwstune(case, good, seed, whole) for seed in seeds]),
        ):
            each = " ".join(f"{one:.1f}" for one in seconds)
            print(f"{name}: {statistics.median(seconds):.1f} s ({each})")


if __name__ == "__main__":
    main()
