#!/usr/bin/env python3
"""Times `lwstune history` on made-up runs, with 2% of noise.

One benchmark in ten steps up by 15%, and another creeps up by 9% over at least a tenth of the runs.
"""

import datetime
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from lwstune_cli import LWSTUNE

SIZES = [(250, 300), (1000, 300), (4000, 300), (1000, 1200)]


def write_runs(folder: Path, runs: int, benchmarks: int) -> tuple[set[tuple[str, int]], set[str]]:
    """Returns the steps, and the benchmarks that creep."""
    draw = random.Random(0)
    names = [f"BM_case/{i}" for i in range(benchmarks)]
    steps = {name: draw.randrange(5, runs - 5) for name in names[::10]}
    lengths = {name: draw.randrange(runs // 10, runs) for name in names[5::10]}
    starts = {name: draw.randrange(runs - length) for name, length in lengths.items()}
    for run in range(runs):
        date = datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=run)
        rows = []
        for name in names:
            ns = draw.gauss(1000, 20) * (1.15 if run >= steps.get(name, runs) else 1)
            if name in starts:
                ns *= 1 + 0.09 * min(1, max(0, (run - starts[name]) / lengths[name]))
            ns *= 2 if draw.random() < 0.002 else 1
            row = {"name": name, "run_name": name, "run_type": "iteration", "iterations": 1000}
            rows.append({**row, "real_time": ns, "cpu_time": ns, "time_unit": "ns"})
        results = {"context": {"date": date.isoformat()}, "benchmarks": rows}
        (folder / f"{run}.json").write_text(json.dumps(results))
    return set(steps.items()), set(starts)


def main() -> None:
    for runs, benchmarks in SIZES:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as out:
            planted, creeping = write_runs(Path(folder), runs, benchmarks)
            began = time.monotonic()
            process = subprocess.Popen([LWSTUNE, "history", folder, "--format=json"], stdout=out)
            usage = os.wait4(process.pid, 0)[2]
            seconds = time.monotonic() - began
            out.seek(0)
            (device,) = json.load(out)["devices"]
        found = {(step["benchmark"], step["run"]) for step in device["steps"]}
        crept = {creep["benchmark"] for creep in device["creeps"]}
        print(
            f"{runs} runs of {benchmarks}: {seconds:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB; "
            f"{len(found & planted)} of {len(planted)} steps at their run, "
            f"{len(found - planted)} others; "
            f"{len(crept & creeping)} of {len(creeping)} creeps, {len(crept - creeping)} others"
        )


if __name__ == "__main__":
    main()
