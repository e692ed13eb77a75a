#!/usr/bin/env python3
"""Tunes one kernel with lwstune and with Kernel Tuner, for the same time on the same device.

    pip install kernel-tuner pyopencl
    bench/scripts/search_live.py SUITE.json --seconds 20 --seeds 5

The suite has one case at one size, whose `local` names parameters. Every run starts with an empty
compiler cache, and at the end one `lwstune bench` times all the winners afresh.
"""

import argparse
import json
import multiprocessing
import os
import random
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy

from lwstune_cli import bench, case_in, lwstune

Case = dict[str, Any]
# The winner's parameters, the candidates tried, and the seconds that it all took.
Run = tuple[dict[str, int], int, float]

TYPES: dict[str, Any] = {"f32": numpy.float32, "s32": numpy.int32, "u32": numpy.uint32}


def evaluate(expression: object, values: dict[str, int]) -> Any:
    """Runs the suite's text as Python, so use this script only on your own suites."""
    return eval(str(expression).replace("/", "//"), {"ceil_div": lambda a, b: -(-a // b)}, values)


def with_lwstune(case: Case, seconds: float, seed: int, folder: Path) -> Run:
    suite, database = folder / "suite.json", folder / "db.json"
    suite.write_text(json.dumps({"cases": [case]}))
    start = time.monotonic()
    lwstune("tune", suite, "--db", database, "--budget", f"{seconds}s", "--seed", seed)
    took = time.monotonic() - start
    (entry,) = json.loads(database.read_text())["devices"][0]["entries"].values()
    return entry["params"], entry["evaluated"], took


def with_kernel_tuner(case: Case, seconds: float, seed: int, strategy: str) -> Run:
    warnings.simplefilter("ignore")
    random.seed(seed)
    numpy.random.seed(seed)
    sizes = case["sizes"]
    arguments = [
        numpy.random.uniform(-1, 1, evaluate(arg["count"], sizes)).astype(TYPES[arg["type"]])
        if "count" in arg
        else TYPES[arg["type"]](evaluate(arg["value"], sizes))
        for arg in case["args"]
    ]

    def groups(params: dict[str, int]) -> tuple[int, ...]:
        pairs = zip(case["global"], case["local"], strict=True)
        return tuple(evaluate(size, sizes | params) // params[name] for size, name in pairs)

    start = time.monotonic()
    results, _ = kernel_tuner.tune_kernel(
        case["kernel"],
        "\n".join(Path(source).read_text() for source in case["source"]),
        groups,
        arguments,
        case["params"],
        restrictions=[text.replace("/", "//") for text in case.get("constraints", [])] or None,
        block_size_names=list(case["local"]),
        grid_div_x=[],
        grid_div_y=[],
        compiler_options=case.get("options", "").split()
        + [f"-D{name}={value}" for name, value in case.get("define", {}).items()],
        lang="OpenCL",
        strategy=strategy,
        strategy_options={"time_limit": seconds},
        quiet=True,
    )
    took = time.monotonic() - start
    best = min((r for r in results if isinstance(r.get("time"), float)), key=lambda r: r["time"])
    tried = {tuple(result[name] for name in case["params"]) for result in results}
    return {name: int(best[name]) for name in case["params"]}, len(tried), took


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suite", type=Path)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tuners", default="lwstune,genetic_algorithm")
    options = parser.parse_args()
    case = case_in(options.suite)

    runs: dict[str, Run] = {}
    for seed in range(options.seeds):
        for tuner in options.tuners.split(","):
            with tempfile.TemporaryDirectory() as folder:
                os.environ.update(CUDA_CACHE_PATH=folder, POCL_CACHE_DIR=folder)
                os.environ["PYOPENCL_NO_CACHE"] = "1"
                if tuner == "lwstune":
                    run = with_lwstune(case, options.seconds, seed, Path(folder))
                else:
                    # A driver reads its cache's place once, so each run needs a new process.
                    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                        job = pool.submit(with_kernel_tuner, case, options.seconds, seed, tuner)
                        run = job.result()
            runs[f"{tuner}-{seed}"] = run
            print(tuner, seed, *run, flush=True)

    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(CUDA_CACHE_PATH=folder, POCL_CACHE_DIR=folder)
        winners = [case | {"name": name, "params": run[0]} for name, run in runs.items()]
        suite = Path(folder) / "winners.json"
        suite.write_text(json.dumps({"cases": winners}))
        times = bench(suite, "--processes", 3, "--benchmark_filter=/default")
    for name, (_, tried, took) in sorted(runs.items()):
        (ns,) = [roles["default"] for key, roles in times.items() if key.startswith(f"{name}_")]
        print(f"{name:24} {ns / 1000:8.1f} us {tried:6} tried in {took:.1f} s")


if __name__ == "__main__":
    main()
