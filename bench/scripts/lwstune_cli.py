"""Calls the command line. The variable LWSTUNE names another binary than the one in the tree."""

import itertools
import json
import os
import statistics
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LWSTUNE = os.environ.get("LWSTUNE", str(ROOT / "bazel-bin/cli/lwstune"))


def lwstune(*args: object) -> str:
    """Its standard output."""
    done = subprocess.run([LWSTUNE, *map(str, args)], capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done.stdout


def times_in(results: dict[str, Any]) -> dict[str, dict[str, float]]:
    """For each config_id, the median nanoseconds of tuned, default and copy."""
    samples: dict[str, dict[str, list[float]]] = {}
    for row in results["benchmarks"]:
        if row["run_type"] == "iteration":
            config_id, role = row["name"].split("/")[:2]
            samples.setdefault(config_id, {}).setdefault(role, []).append(row["real_time"])
    return {
        config_id: {role: statistics.median(times) for role, times in roles.items()}
        for config_id, roles in samples.items()
    }


def bench(*args: object) -> dict[str, dict[str, float]]:
    return times_in(json.loads(lwstune("bench", *args, "--benchmark_format=json")))


def case_in(suite: Path) -> dict[str, Any]:
    """A suite's one case, with a list of the full paths of its sources."""
    case: dict[str, Any]
    (case,) = json.loads(suite.read_text())["cases"]
    names = case.get("source", [])
    names = names if isinstance(names, list) else [names]
    return case | {"source": [str(suite.resolve().parent / name) for name in names]}


def op_cases(name: str) -> list[dict[str, Any]]:
    """The cases of a built-in suite or a suite file, with their lists expanded."""
    built_in = {file.stem: file for file in (ROOT / "bench/suites").glob("*.json")}
    suite = built_in.get(name, Path(name))
    cases = []
    for case in json.loads(suite.read_text())["cases"]:
        lists = [value if isinstance(value, list) else [value] for value in case.values()]
        cases += [dict(zip(case, values, strict=True)) for values in itertools.product(*lists)]
    return cases


def geometric_mean(values: Iterable[float]) -> float:
    return statistics.geometric_mean(list(values))
