"""What a call shows while it runs: a bar in a terminal or a notebook, and elsewhere only lines."""

from __future__ import annotations

import math
import shutil
import sys
import time
from typing import Any

_BAR_WIDTH = 24
_SECONDS_BETWEEN_DRAWS = 0.1
# Of the work; until then an estimate of the time left would be wild.
_LEAST_SHARE_TO_ESTIMATE = 0.05


class Progress:
    def __init__(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted
        is_notebook = _is_notebook()
        # A notebook shows standard error as an error.
        self._stream = sys.stdout if is_notebook else sys.stderr
        self._has_bar = is_wanted and (is_notebook or _is_terminal(self._stream))
        self._start = time.monotonic()
        self._drawn_at = -math.inf
        self._drawn_width = 0

    def draw(self, config_id: str, share: float) -> None:
        now = time.monotonic()
        if not self._has_bar or now - self._drawn_at < _SECONDS_BETWEEN_DRAWS:
            return
        line = f"[{'#' * int(share * _BAR_WIDTH):<{_BAR_WIDTH}}] {share:4.0%}"
        if share >= _LEAST_SHARE_TO_ESTIMATE:
            line += f", {_duration((now - self._start) * (1 - share) / share)} left"
        line = f"{line}  {config_id}"[: shutil.get_terminal_size().columns - 1]
        print(f"\r{line:<{self._drawn_width}}", end="", file=self._stream, flush=True)
        self._drawn_at = now
        self._drawn_width = max(self._drawn_width, len(line))

    def clear(self) -> None:
        # With spaces, since a notebook knows no escape that erases a line.
        if self._drawn_width:
            print(f"\r{'':<{self._drawn_width}}\r", end="", file=self._stream, flush=True)
        self._drawn_at = -math.inf
        self._drawn_width = 0

    def say(self, line: str) -> None:
        self.clear()
        if self._is_wanted:
            print(line, file=self._stream, flush=True)

    def warn(self, message: str) -> None:
        self.clear()
        print(f"warning: {message}", file=sys.stderr, flush=True)


def summary(answer: dict[str, Any]) -> str:
    line = f"{answer['config_id']}: {answer['label']}, {_launch_time(answer['time_ns'])}"
    if answer["default_time_ns"]:
        line += f", {answer['default_time_ns'] / answer['time_ns']:.2f}x the default's speed"
    line += f" ({answer['evaluated']} of {answer['candidates']} candidates"
    if not answer["finished"]:
        line += "; the budget cut the search short"
    return line + ("; from the database)" if answer["state"] == "kept" else ")")


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def _is_terminal(stream: Any) -> bool:
    return hasattr(stream, "isatty") and bool(stream.isatty())


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def _launch_time(ns: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if ns >= 0.9995 * size:
            return f"{ns / size:.4g} {unit}"
    return f"{ns:.0f} ns"
