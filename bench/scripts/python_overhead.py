#!/usr/bin/env python3
"""Times `lwstune.tune_kernel` beside `lwstune tune` on the suite that it keeps.

Both run the program inside the installed package, or the one that LWSTUNE_PROGRAM names. A search's
own time varies by more than the difference, so there the program's time is taken within the call.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import lwstune
from lwstune._program import program_path

SOURCE = Path(__file__).resolve().parents[2] / "examples/kernels/saxpy.cl"


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def with_programs_time(call: Callable[[], object]) -> tuple[float, float]:
    """The call's seconds, and those between the program's start and its end."""
    lives: list[float] = []

    class TimedProcess(subprocess.Popen[bytes]):
        def __enter__(self) -> Any:
            self.entered = time.perf_counter()
            return self

        def __exit__(self, *exception: Any) -> None:
            super().__exit__(*exception)
            if "tune" in self.args:  # type: ignore[operator]
                lives.append(time.perf_counter() - self.entered)

    with mock.patch("subprocess.Popen", TimedProcess):
        return seconds_of(call), sum(lives)


def print_row(name: str, pairs: list[tuple[float, float]]) -> None:
    calls, commands = zip(*pairs, strict=True)
    added = [call - command for call, command in pairs]
    medians = " | ".join(f"{statistics.median(one):.2f} s" for one in (calls, commands, added))
    print(f"| {name} | {medians} | {max(added):.2f} s |", flush=True)


def measure(folder: Path, megabytes: int, rounds: int, has_expected: bool) -> None:
    arrays = 3 if has_expected else 2
    n = megabytes * 10**6 // (4 * arrays) // 1024 * 1024
    x, y = np.random.default_rng(0).random((2, n), np.float32)
    output = lwstune.inout(y, expected=2 * x + y if has_expected else None)
    database = folder / "tuning.json"

    def call(**more: Any) -> lwstune.Result:
        return lwstune.tune_kernel(
            SOURCE.read_text(),
            "saxpy",
            [x, output, np.float32(2), np.uint32(n)],
            global_size="N / VEC",
            local_size=256,
            sizes={"N": n},
            params={"VEC": [1, 4]},
            mode="rapid",
            db=database,
            progress=False,
            **more,
        )

    def command() -> None:
        arguments = ["tune", str(folder / "kept/suite.json"), f"--db={database}", "--mode=rapid"]
        subprocess.run([program_path(), *arguments], check=True, capture_output=True)

    kind = f"{call(keep=folder / 'kept').device}, {arrays} arrays"
    searches = [with_programs_time(lambda: call(force=True)) for _ in range(rounds)]
    print_row(f"{kind}: a search", searches)
    repeats = [(seconds_of(call), seconds_of(command)) for _ in range(rounds)]
    print_row(f"{kind}: a second call", repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100, help="of all the arrays")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    print("| | the call | the command | added | most added |\n|---|---|---|---|---|")
    for has_expected in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), options.megabytes, options.rounds, has_expected)


if __name__ == "__main__":
    main()
