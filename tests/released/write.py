#!/usr/bin/env python3
"""Has a release write the files of its folder. Run it in that release's built checkout."""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "cli"))
from release import OPS, flags_in, sha256  # noqa: E402

TREE = Path.cwd()
BUILT = TREE / "bazel-bin"
# Results record the host's name.
UNNAMED = ["unshare", "--map-root-user", "--uts", "sh", "-c", 'hostname host && exec "$@"', "sh"]
FOR_PROGRAMS = {"PYTHONPATH": str(TREE / "tests/capture"), "PYTHONDONTWRITEBYTECODE": "1"}

# The files under kernels/ that the kernels are made of. All ops but im2col have only these.
SHARED_SOURCES = {
    "opencl": ["opencl/*.cl", "permute/*.cl"],
    "cpu": ["cpu/*-inl.h", "cpu/*simd.cc", "permute/*simd.cc"],
}
IM2COL_SOURCES = {"opencl": ["im2col/*.cl"], "cpu": ["im2col/*simd.cc", "im2col/*-inl.h"]}

MEASURED = {
    "h100-large": "nvidia-h100/large",
}


def start(command, fake=None):
    env = {**os.environ, **FOR_PROGRAMS, "POCL_WORK_GROUP_SPECIALIZATION": "0"}
    if fake is not None:
        env["OCL_ICD_VENDORS"] = str(BUILT / "tests/fake_driver/libfake_opencl.so")
        env["LWSTUNE_FAKE"] = json.dumps(fake)
    arguments = [*UNNAMED, BUILT / "cli/lwstune", *command.split()]
    return subprocess.Popen(arguments, env=env, stdout=subprocess.PIPE, text=True)


def lwstune(command, fake=None, code=0):
    process = start(command, fake)
    out = process.communicate()[0]
    if process.returncode != code:
        sys.exit(f"lwstune {command}: exit code {process.returncode}")
    return out


def stop(process, how, path, text):
    while not (path.exists() and text in path.read_text()):
        if process.poll() is not None:
            sys.exit(f"it ended before {path} held {text}")
        time.sleep(0.01)
    process.send_signal(how)
    process.communicate()


def write_json(name, value):
    Path(name).write_text(json.dumps(value, indent=1) + "\n")


def write_databases():
    for name, source in MEASURED.items():
        shutil.copy(TREE / f"results/{source}.db.json", f"databases/{name}.json")
    on_pocl = "--db databases/pocl.json --mode rapid --device cl:0"
    lwstune(f"tune suites/ops.json suites/own/suite.json {on_pocl}")
    lwstune(f"tune suites/own/forms.json suites/own/t1.json {on_pocl} --t4 t4")
    lwstune("capture --out suites/captured -- python3 suites/program.py")
    lwstune("tune suites/captured/suite.json --db databases/captured.json --mode rapid")
    # On one core, so that the winners are legal on any machine.
    core = min(os.sched_getaffinity(0))
    lwstune(f"tune suites/ops.json --db databases/cpu.json --device cpu --cores {core}")
    lwstune("tune suites/own/total.json --db databases/function.json --mode rapid")
    ranged = "suites/own/ranged.json"
    lwstune(f"tune {ranged} --db databases/ranged.json --mode rapid --max-builds 1 --device cl:0")
    lwstune(f"db prune databases/ranged.json --suite {ranged} --for-shipping --out shipped.json")
    for name in ("acl_plain", "acl_with_header"):
        shutil.copy(TREE / f"tests/data/{name}.csv", "imported")
        lwstune(f"db import imported/{name}.csv --db databases/{name}.json")

    rules = [
        {"when": ["gather", "lws=64"], "ns": 50000},
        {"when": ["direct", "VEC=8", "ITEMS=2", "lws=32"], "fault": "wrong"},
    ]
    tune = "tune suites/flatten.json --db databases/fake.json"
    lwstune(f"{tune} --mode exhaustive --record landscapes", {"spread": 0.5, "rules": rules})
    lwstune(f"{tune} --mode rapid --shard 1/3", {"driver": "0.9"})


def write_interrupted(scratch):
    tune = "tune suites/flatten.json --mode exhaustive --timeout 1h --jobs 1"
    log = scratch / "log"
    hang = {"when": ["splice", "ITEMS=2", "lws=64", "bytes=8192"], "fault": "hang"}
    fake = {"spread": 0.5, "rules": [hang], "log": str(log)}
    process = start(f"{tune} --db databases/interrupted.json", fake)
    stop(process, signal.SIGINT, log, "splice VEC=16 ITEMS=2 lws=64 bytes=8192")

    slow = {"spread": 0.5, "sleep": True, "ns": 20_000_000}
    lwstune(f"{tune} --db databases/out-of-budget.json --shard 1/3 --budget 4s", slow)


def write_killed(scratch):
    database = Path("databases/killed.json")
    tune = f"--db {database} --mode exhaustive --jobs 1"
    # Rejected candidates take a database past 256 KiB, where the journal starts, in few entries.
    refusing = {"rules": [{"when": [f"ITEMS={items}"], "fault": "refuse"} for items in (2, 4, 8)]}
    size = 65536
    while not database.exists() or database.stat().st_size <= 256 * 1024:
        size += 1024
        case = {"op": "flatten", "shape": f"1x1x1x{size}", "dtype": "u8"}
        write_json(scratch / "one.json", {"cases": [case]})
        lwstune(f"tune {scratch}/one.json {tune}", refusing)
    # The last case is slow enough for a checkpoint.
    fake = {"sleep": True, "rules": [{"when": ["bytes=16384"], "ns": 50_000_000}]}
    process = start(f"tune suites/flatten.json {tune}", fake)
    stop(process, signal.SIGKILL, Path(f"{database}.journal"), '"trials"')


def write_results():
    def bench(name, flags, fake=None, code=0):
        usual = f"--benchmark_min_time=0.002 --commit {Path(name).name} --out results/{name}.json"
        lwstune(f"bench {flags} {usual}", fake, code)

    bench("median", "suites/ops.json --db databases/cpu.json --device cpu")
    bench("own", "suites/own/suite.json --db databases/pocl.json --processes 2 --device cl:0")
    flatten, noisy = "suites/flatten.json --shard 1/3", {"noise": 0.01}
    bench("processes", f"{flatten} --db databases/fake.json --processes 4 --cold", noisy)
    repeated = f"{flatten} --benchmark_repetitions=4"
    bench("repetitions", f"{repeated} --processes 2", noisy)
    bench("aggregates", f"{repeated} --benchmark_report_aggregates_only=true", noisy)
    wrong = {"rules": [{"when": ["gather"], "fault": "wrong"}]}
    bench("failed", f"{flatten} --db databases/fake.json", wrong, code=1)
    bench("skipped", "suites/too-large.json suites/flatten.json", noisy)
    lwstune(
        "profile --processes 4 --commit profile --out results/profile.json"
        " -- python3 suites/program.py"
    )
    for run in range(1, 7):
        # Runs are ordered by their dates, which have whole seconds.
        time.sleep(1)
        step = {"when": ["direct"], "ns": 100000 if run < 4 else 150000}
        bench(f"history/run{run}", flatten, {"noise": 0.002, "seed": run, "rules": [step]})


def flags_under(command):
    text = lwstune(f"{command} --help")
    found = {command: flags_in(text)}
    for name in re.findall(r"^  ([a-z]+) ", text.partition("Subcommands:")[2], re.MULTILINE):
        if name != "lwstune":
            found.update(flags_under(f"{command} {name}".strip()))
    return found


def sources_of(backend, op):
    patterns = SHARED_SOURCES[backend] + (IM2COL_SOURCES[backend] if op == "im2col" else [])
    paths = sorted(path for pattern in patterns for path in TREE.glob(f"kernels/{pattern}"))
    return {str(path.relative_to(TREE)): sha256(path) for path in paths}


def write_lists():
    flags = {command: " ".join(names) for command, names in flags_under("").items()}
    write_json("flags.json", flags)
    write_json(
        "sources.json",
        {backend: {op: sources_of(backend, op) for op in OPS} for backend in SHARED_SOURCES},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the new release's folder, with its suites/ in place")
    os.chdir(parser.parse_args().folder)
    # This fails on a folder that has been written already.
    for name in ("databases", "imported", "results/history"):
        Path(name).mkdir(parents=True)
    write_databases()
    with tempfile.TemporaryDirectory() as scratch:
        write_interrupted(Path(scratch))
        write_killed(Path(scratch))
    write_results()
    write_lists()


if __name__ == "__main__":
    main()
