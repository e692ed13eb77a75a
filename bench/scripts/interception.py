"""Measures what `profile` and `apply` cost, and what `apply` gains.

interception.py overhead LAUNCH_BENCHMARK
interception.py gains [--runs N] [--mode MODE] -- PROGRAM ARG...

For gains, the program's output must not vary. If it writes "T ms a frame" to standard error, that
time is compared as well as its whole run's.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from lwstune_cli import LWSTUNE, lwstune


def capture_and_tune(program: list[str], folder: Path, mode: str) -> Path:
    subprocess.run([LWSTUNE, "capture", "--out", folder / "out", "--", *program], check=True)
    print(lwstune("tune", folder / "out/suite.json", "--db", folder / "db.json", "--mode", mode))
    return folder / "db.json"


def overhead(benchmark: str, folder: Path) -> None:
    database = capture_and_tune([benchmark, "short"], folder, "rapid")
    for title, prefix, length in [
        ("without lwstune", [], "short"),
        ("apply", [LWSTUNE, "apply", "--db", str(database), "--"], "short"),
        ("without lwstune", [], "long"),
        ("profile", [LWSTUNE, "profile", "--"], "long"),
        ("profile --every-launch", [LWSTUNE, "profile", "--every-launch", "--"], "long"),
    ]:
        print(f"== {title}", flush=True)
        subprocess.run([*prefix, benchmark, length], check=True)


def gains(program: list[str], folder: Path, runs: int, mode: str) -> None:
    tuned = ["--db", str(capture_and_tune(program, folder, mode))]
    results = folder / "results.json"
    outputs = set()
    times: dict[str, tuple[list[float], list[float]]] = {}
    # The first round fills the caches of binaries.
    for run in range(runs + 1):
        for side, prefix in enumerate([[], [LWSTUNE, "apply", *tuned, "--"]]):
            start = time.perf_counter()
            done = subprocess.run([*prefix, *program], capture_output=True, check=True)
            found = {"the whole run": (time.perf_counter() - start) * 1e6}
            outputs.add(done.stdout)
            if frame := re.search(rb"([0-9.]+) ms a frame", done.stderr):
                found["a frame"] = float(frame[1]) * 1e3
            lwstune("profile", "--out", results, *(tuned if side else []), "--", *program)
            rows = json.loads(results.read_text())["benchmarks"]
            found["all kernels"] = sum(row["real_time"] * row["launches"] for row in rows) / 1e3
            found |= {row["name"]: row["real_time"] / 1e3 for row in rows}
            for name, value in found.items() if run > 0 else ():
                times.setdefault(name, ([], []))[side].append(value)
    if len(outputs) != 1:
        raise SystemExit("the program's output changed")
    print(done.stderr.decode())
    print("| | own sizes, us | tuned, us | speed-up | in single rounds |\n|---|---|---|---|---|")
    for name, (own, applied) in times.items():
        before, after = statistics.median(own), statistics.median(applied)
        ratios = [a / b for a, b in zip(own, applied, strict=True)]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {name} | {before:.1f} | {after:.1f} | {before / after:.2f} | {spread} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="what", required=True)
    commands.add_parser("overhead").add_argument("benchmark")
    of_gains = commands.add_parser("gains")
    of_gains.add_argument("--runs", type=int, default=5)
    of_gains.add_argument("--mode", default="normal")
    of_gains.add_argument("program", nargs="+")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.what == "overhead":
            overhead(args.benchmark, Path(folder))
        else:
            gains(args.program, Path(folder), args.runs, args.mode)


if __name__ == "__main__":
    main()
