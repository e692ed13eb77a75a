#!/usr/bin/env python3
"""Compares `lwstune simulate` with Kernel Tuner's strategies at equal simulated time.

    pip install kernel-tuner matplotlib
    bench/scripts/search_by_clock.py LANDSCAPE.csv... --out figures.json --plot figures.png

Each figure is the mean over the seeds of the best time over the time found, with one compiler.
Kernel Tuner is charged each candidate's build and two launches, where by default it makes seven.
Neither tuner is charged for choosing. Figures that are in --out already are not measured again.
"""

import argparse
import contextlib
import csv
import io
import json
import random
import statistics
import tempfile
import warnings
from fractions import Fraction
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy

from lwstune_cli import lwstune

STRATEGIES = "genetic_algorithm,hybrid_vndx,adaptive_tabu_greywolf,diff_evo,bayes_opt"
LAUNCHES = 2
# Its model's cost grows with the cube of this, and here it soon takes longer than the builds.
MOST_BAYESIAN_EVALUATIONS = 500

# By tuner and landscape, a figure for each of the times.
Figures = dict[str, dict[str, list[float]]]


class Landscape:
    """A recorded landscape as the cache file that Kernel Tuner replays."""

    def __init__(self, path: Path, cache: Path) -> None:
        rows = list(csv.DictReader(path.read_text().splitlines()))
        self.names = [name for name in rows[0] if name not in ("compile_ms", "time_ms")]
        self.entries: dict[tuple[int, ...], dict[str, Any]] = {}
        for row in rows:
            entry: dict[str, Any] = {name: int(row[name]) for name in self.names}
            self.entries[tuple(entry.values())] = entry
            entry.update(compile_time=float(row["compile_ms"]), verification_time=0)
            if row["time_ms"] == "failed":
                entry.update(benchmark_time=0, __error__="RuntimeFailedConfig")
            else:
                time = float(row["time_ms"])
                entry.update(benchmark_time=LAUNCHES * time, time=time)
        self.optimum = min(entry["time"] for entry in self.entries.values() if "time" in entry)
        self.params = {
            name: sorted({key[i] for key in self.entries}) for i, name in enumerate(self.names)
        }
        header = {"device_name": "recorded", "kernel_name": "k", "problem_size": [1]}
        space = {"tune_params_keys": self.names, "tune_params": self.params, "objective": "time"}
        by_text = {",".join(map(str, key)): entry for key, entry in self.entries.items()}
        cache.write_text(json.dumps({**header, **space, "cache": by_text}))
        self.cache = cache

    def tried(self, strategy: str, seconds: float, seed: int) -> list[dict[str, Any]]:
        """The candidates, in the order that the strategy first asks for them."""
        random.seed(seed)
        numpy.random.seed(seed)

        def recorded(*values: Any) -> bool:
            named = isinstance(values[0], dict)
            key = tuple(values[0][name] for name in self.names) if named else values
            return key in self.entries

        most = MOST_BAYESIAN_EVALUATIONS if strategy == "bayes_opt" else len(self.entries)
        with contextlib.redirect_stdout(io.StringIO()):
            results, _ = kernel_tuner.tune_kernel(
                "k",
                "__global__ void k() {}",
                [1],
                [],
                self.params,
                restrictions=recorded,
                strategy=strategy,
                # Its limit also counts its own real time, which must not cut it short here.
                strategy_options={"max_fevals": most, "time_limit": 1.25 * seconds},
                cache=str(self.cache),
                simulation_mode=True,
                quiet=True,
            )
        keys = dict.fromkeys(tuple(result[name] for name in self.names) for result in results)
        return [self.entries[key] for key in keys if key in self.entries]

    def of_optimum(self, tried: list[dict[str, Any]], seconds: float) -> float:
        best = spent_ms = 0.0
        for entry in tried:
            spent_ms += entry["compile_time"] + entry["benchmark_time"]
            if "time" in entry and spent_ms <= 1000 * seconds:
                best = max(best, self.optimum / entry["time"])
        return best


def measure(tuner: str, path: Path, times: list[float], seeds: int) -> list[float]:
    if tuner == "lwstune":
        flags = ["simulate", path, "--seeds", seeds, "--json", "--budget"]
        return [json.loads(lwstune(*flags, f"{time}s"))["of_optimum"] for time in times]
    with tempfile.TemporaryDirectory() as folder:
        landscape = Landscape(path, Path(folder) / "cache.json")
        runs = [landscape.tried(tuner, max(times), seed) for seed in range(seeds)]
    return [statistics.mean(landscape.of_optimum(run, time) for run in runs) for time in times]


def plot(figures: Figures, minutes: list[float], path: Path) -> None:
    from matplotlib import pyplot

    names = list(figures["lwstune"])
    figure, axes = pyplot.subplots(
        2, (len(names) + 2) // 2, figsize=(12, 6.5), layout="constrained", sharex=True
    )
    for name, axis in zip([*names, "mean"], axes.flat, strict=False):
        for tuner, by_name in figures.items():
            # A landscape that a tuner lacks counts as solved, which can only flatter it.
            known = [by_name.get(one, [1.0] * len(minutes)) for one in names]
            values = numpy.mean(known, axis=0) if name == "mean" else by_name.get(name)
            if values is None:
                axis.plot([], [])
                continue
            style: dict[str, Any] = {"color": "black", "lw": 2.5} if tuner == "lwstune" else {}
            axis.semilogx(minutes, values, marker=".", label=tuner, **style)
        axis.set_xticks(minutes, [f"{x:g}" for x in minutes])
        axis.set_title(name)
    axis.legend()
    figure.supxlabel("simulated minutes, with one compiler")
    figure.supylabel("share of the optimum's speed")
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("landscapes", type=Path, nargs="+")
    parser.add_argument("--minutes", type=Fraction, nargs="+", default=[0.5, 1, 2, 5, 10, 20])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--tuners", default=f"lwstune,{STRATEGIES}")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    options.minutes = [float(minutes) for minutes in options.minutes]
    warnings.simplefilter("ignore")

    saved = json.loads(options.out.read_text()) if options.out.exists() else {}
    if saved.setdefault("minutes", options.minutes) != options.minutes:
        raise SystemExit(f"{options.out} has figures for other times: {saved['minutes']}")
    saved["kernel_tuner"] = kernel_tuner.__version__
    figures: Figures = saved.setdefault("figures", {})
    times = [60 * minutes for minutes in options.minutes]
    print(f"{'minutes':24}", *(f"{minutes:5g}" for minutes in options.minutes))
    for tuner in options.tuners.split(","):
        by_name = figures.setdefault(tuner, {})
        for path in options.landscapes:
            if path.stem not in by_name:
                found = measure(tuner, path, times, options.seeds)
                by_name[path.stem] = [round(figure, 4) for figure in found]
                saved.setdefault("seeds", {}).setdefault(tuner, {})[path.stem] = options.seeds
                options.out.write_text(json.dumps(saved, indent=1) + "\n")
        means = numpy.mean(list(by_name.values()), axis=0)
        print(f"{tuner:24}", *(f"{mean:.3f}" for mean in means), flush=True)
    if options.plot:
        plot(figures, options.minutes, options.plot)


if __name__ == "__main__":
    main()
