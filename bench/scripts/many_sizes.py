#!/usr/bin/env python3
"""Tunes one kernel at many sizes with lwstune and its peers, and judges each by a recording.

    bench/scripts/many_sizes.py SUITE.json RECORDING.csv.gz lwstune -- --budget 30s
    bench/scripts/many_sizes.py SUITE.json RECORDING.csv.gz kernel-tuner --seconds 30
    bench/scripts/many_sizes.py SUITE.json RECORDING.csv.gz helion --builds 8

The first two run on the device, with an empty compiler cache. Kernel Tuner takes the sizes in turn,
and one that it does not reach keeps the default. Helion's selector is given every recorded time at
the suite's sizes, and needs only `pip install --no-deps helion numpy`.
"""

import argparse
import csv
import gzip
import importlib
import importlib.util
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

import numpy

from lwstune_cli import case_in, geometric_mean, lwstune

Case = dict[str, Any]
Numbers = tuple[int, ...]
# By size, each setting's time. The default comes first.
Recording = dict[Numbers, dict[Numbers, float]]
Winners = dict[Numbers, Numbers]


def size_names(case: Case) -> list[str]:
    return sorted(case["sizes"][0])


def tuned_sizes(case: Case) -> list[Numbers]:
    return [tuple(sizes[name] for name in size_names(case)) for sizes in case["sizes"]]


def read_recording(path: Path, case: Case) -> Recording:
    recording: Recording = {}
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file):
            times = recording.setdefault(tuple(int(row[name]) for name in size_names(case)), {})
            if row["time_us"] != "failed":
                times[tuple(int(row[name]) for name in case["params"])] = float(row["time_us"])
    return recording


def with_lwstune(case: Case, recording: Recording, flags: list[str], folder: Path) -> Winners:
    suite, database = folder / "suite.json", folder / "db.json"
    suite.write_text(json.dumps({"cases": [case]}))
    start = time.monotonic()
    output = lwstune("tune", suite, "--db", database, *flags)
    print(*(line for line in output.splitlines() if line.startswith(f"{case['name']}: ")), sep="\n")
    print(f"tuned in {time.monotonic() - start:.0f} s")
    # The searches are most of the file, and each lookup would read them.
    document = json.loads(database.read_text())
    del document["devices"][0]["searches"]
    database.write_text(json.dumps(document))
    winners = {}
    for sizes in recording if "covers" in case else tuned_sizes(case):
        named = zip(size_names(case), sizes, strict=True)
        config_id = case["name"] + "".join(f"_{name}={size}" for name, size in named)
        os.environ["OCL_ICD_VENDORS"] = str(folder / "none")
        params = json.loads(lwstune("db", "lookup", database, config_id, "--json"))["params"]
        winners[sizes] = tuple(params[name] for name in case["params"])
    return winners


def with_kernel_tuner(case: Case, seconds: float) -> Winners:
    search_live = importlib.import_module("search_live")
    winners = {}
    start = time.monotonic()
    for place, sizes in enumerate(tuned_sizes(case)):
        left = seconds - (time.monotonic() - start)
        if left <= 0:
            break
        one = case | {"sizes": case["sizes"][place]}
        # With less, it refuses to start.
        share = max(2.0, left / (len(case["sizes"]) - place))
        params, _, _ = search_live.with_kernel_tuner(one, share, place, "genetic_algorithm")
        winners[sizes] = tuple(params.values())
    print(f"{len(winners)} sizes reached in {time.monotonic() - start:.0f} s")
    return winners


def helion_module(name: str) -> ModuleType:
    """Without the package's own start, which needs PyTorch and Triton."""
    found = importlib.util.find_spec("helion") if "helion" not in sys.modules else None
    if found and found.origin:
        folder = Path(found.origin).parent
        for package, path in (("helion", folder), ("helion.autotuner", folder / "autotuner")):
            sys.modules[package] = ModuleType(package)
            sys.modules[package].__path__ = [str(path)]
        for part in ("config", "cute.structural_config", "structural_policy"):
            sys.modules[f"helion.runtime.{part}"] = MagicMock()
        sys.modules["helion.autotuner.aot_structural_policy"] = MagicMock()
    return importlib.import_module(f"helion.autotuner.{name}")


def with_helion(case: Case, recording: Recording, builds: int) -> Winners:
    generator = helion_module("heuristic_generator")
    backend = helion_module("decision_tree_backend").DecisionTreeBackend()
    tuned = tuned_sizes(case)
    settings = list({setting: None for sizes in tuned for setting in recording[sizes]})
    times = numpy.array([[recording[sizes].get(s, numpy.inf) for s in settings] for sizes in tuned])
    data = generator.ShapeConfigData("kernel", case["sizes"], times, settings, tuned, settings)
    target = generator.PerformanceTarget(max_configs=builds, verbose=False)
    chosen, _ = generator.select_config_subset(data, target)
    best = times[:, chosen].argmin(axis=1)
    tree = backend._build_tree(numpy.array(tuned), best, size_names(case), 0)
    return {sizes: settings[chosen[backend._predict_tree(tree, sizes)]] for sizes in recording}


def report(label: str, sizes: list[Numbers], recording: Recording, winners: Winners) -> None:
    shares = []
    for size in sizes:
        times = recording[size]
        default = next(iter(times.values()))
        shares.append(min(times.values()) / times.get(winners.get(size, ()), default))
    builds = len({winners[size] for size in sizes if size in winners})
    print(
        f"{len(sizes)} {label} sizes: {geometric_mean(shares):.3f}, "
        f"{numpy.quantile(shares, 0.05):.3f} at the 5th percentile, with {builds} builds"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suite", type=Path)
    parser.add_argument("recording", type=Path)
    parser.add_argument("tuner", choices=["lwstune", "kernel-tuner", "helion"])
    parser.add_argument("flags", nargs="*", help="for `lwstune tune`")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--builds", type=int, default=8)
    options = parser.parse_args()
    case = case_in(options.suite)
    recording = read_recording(options.recording, case)

    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(CUDA_CACHE_PATH=folder, POCL_CACHE_DIR=folder, PYOPENCL_NO_CACHE="1")
        if options.tuner == "lwstune":
            winners = with_lwstune(case, recording, options.flags, Path(folder))
        elif options.tuner == "kernel-tuner":
            winners = with_kernel_tuner(case, options.seconds)
        else:
            winners = with_helion(case, recording, options.builds)
    tuned = tuned_sizes(case)
    report("tuned", tuned, recording, winners)
    report("untuned", [sizes for sizes in recording if sizes not in tuned], recording, winners)


if __name__ == "__main__":
    main()
