#!/usr/bin/env python3
"""Runs Kernel Tuner's strategies in its simulation mode, beside `lwstune simulate`.

    pip install kernel-tuner
    bench/scripts/kernel_tuner_peer.py LANDSCAPE.csv... --seeds 50

Each figure is the mean over the seeds of the best time over the time found.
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
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy

from lwstune_cli import lwstune

STRATEGIES = "genetic_algorithm,hybrid_vndx,adaptive_tabu_greywolf,diff_evo,bayes_opt"


class Landscape:
    """A recorded landscape as the cache file that Kernel Tuner replays."""

    def __init__(self, path: Path, cache: Path) -> None:
        header, *rows = csv.reader(path.read_text().splitlines())
        self.names = header[:-1]
        self.times = {tuple(map(int, row[:-1])): row[-1] for row in rows}
        self.optimum = min(float(time) for time in self.times.values() if time != "failed")
        self.params = {
            name: sorted({key[i] for key in self.times}) for i, name in enumerate(self.names)
        }
        entries: dict[str, dict[str, Any]] = {}
        for key, time in self.times.items():
            entry = entries[",".join(map(str, key))] = dict(zip(self.names, key, strict=True))
            entry.update(compile_time=0, verification_time=0, benchmark_time=0)
            entry["__error__" if time == "failed" else "time"] = (
                "RuntimeFailedConfig" if time == "failed" else float(time)
            )
        header_fields = {"device_name": "recorded", "kernel_name": "k", "problem_size": [1]}
        space = {"tune_params_keys": self.names, "tune_params": self.params, "objective": "time"}
        cache.write_text(json.dumps({**header_fields, **space, "cache": entries}))
        self.cache = cache

    def of_optimum(self, strategy: str, evaluations: int, seed: int) -> float:
        random.seed(seed)
        numpy.random.seed(seed)

        def recorded(*values: Any) -> bool:
            named = isinstance(values[0], dict)
            return (
                tuple(values[0][name] for name in self.names) if named else values
            ) in self.times

        with contextlib.redirect_stdout(io.StringIO()):
            results, _ = kernel_tuner.tune_kernel(
                "k",
                "__global__ void k() {}",
                [1],
                [],
                self.params,
                restrictions=recorded,
                strategy=strategy,
                strategy_options={"max_fevals": evaluations},
                cache=str(self.cache),
                simulation_mode=True,
                quiet=True,
            )
        tried = dict.fromkeys(tuple(result[name] for name in self.names) for result in results)
        found = [self.times[key] for key in tried if key in self.times][:evaluations]
        return max((self.optimum / float(time) for time in found if time != "failed"), default=0)


def show(name: str, figures: list[float]) -> None:
    print(
        f"{name:24}",
        *(f"{x:.3f}" for x in figures),
        f" mean {statistics.mean(figures):.3f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("landscapes", type=Path, nargs="+")
    parser.add_argument("--evaluations", type=int, default=220)
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--strategies", default=STRATEGIES)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(*(path.stem for path in options.landscapes), f"(Kernel Tuner {kernel_tuner.__version__})")

    flags = ["--evaluations", options.evaluations, "--seeds", options.seeds, "--json"]
    ours = [json.loads(lwstune("simulate", path, *flags)) for path in options.landscapes]
    show("lwstune", [result["of_optimum"] for result in ours])
    show("random", [result["random_of_optimum"] for result in ours])
    with tempfile.TemporaryDirectory() as folder:
        landscapes = [
            Landscape(path, Path(folder) / f"{i}.json") for i, path in enumerate(options.landscapes)
        ]
        for strategy in options.strategies.split(","):
            seeds = range(options.seeds)
            runs = [
                [one.of_optimum(strategy, options.evaluations, i) for i in seeds]
                for one in landscapes
            ]
            show(strategy, [statistics.mean(figures) for figures in runs])


if __name__ == "__main__":
    main()
