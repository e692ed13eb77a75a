#!/usr/bin/env python3
"""Times `lwstune report` on 1,000 made-up runs of 300 benchmarks, and Chromium opening the page."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from history_scale import write_runs
from lwstune_cli import ROOT, lwstune

sys.path.insert(0, str(ROOT / "tests/system"))
from browser import Browser

RUNS = 1000
BENCHMARKS = 300
OPENINGS = 5
# The second frame begins when the first has been drawn.
DRAWN = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def seconds_to_open(page: Path) -> float:
    """In a browser that has just started, so that nothing is cached."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            began = time.monotonic()
            browser.open(page)
            browser.run(DRAWN)
            seconds = time.monotonic() - began
            if not browser.texts("#history svg") or browser.seen("Runtime.exceptionThrown"):
                raise SystemExit("the page did not draw its history")
            return seconds
        finally:
            browser.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_runs(Path(folder), RUNS, BENCHMARKS)
        page = Path(folder) / "report.html"
        began = time.monotonic()
        lwstune("report", folder, "--out", page)
        writing = time.monotonic() - began
        openings = [seconds_to_open(page) for _ in range(OPENINGS)]
        print(
            f"{RUNS} runs of {BENCHMARKS}: written in {writing:.2f} s, "
            f"{page.stat().st_size / 2**20:.1f} MiB; opens in {statistics.median(openings):.2f} s, "
            f"{max(openings):.2f} s at worst of {OPENINGS}"
        )


if __name__ == "__main__":
    main()
