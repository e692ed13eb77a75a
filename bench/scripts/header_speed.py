#!/usr/bin/env python3
"""Gives the size of a database's C header, and the time of its first selector at random sizes."""

import argparse
import json
import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from lwstune_cli import lwstune

DRAWS = 4096
ROUNDS = 500
# The device's name and the sizes come at run time, and the launch escapes, so that none folds away.
PROGRAM = r"""
#include <stdio.h>
#include <time.h>
#include "tuned.h"
static int64_t sizes[DRAWS][AXES];
int main(int count, char** arguments) {
  LAUNCH launch;
  long misses = 0;
  double least = 1e9;
  for (int i = 0; i < DRAWS * AXES; ++i) {
    long long size;
    if (count < 2 || scanf("%lld", &size) != 1) return 1;
    sizes[i / AXES][i % AXES] = size;
  }
  for (int round = 0; round < ROUNDS; ++round) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < DRAWS; ++i) {
      misses += !CHOOSE;
      __asm__ volatile("" : : "r"(&launch) : "memory");
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    const double ns = (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
    if (ns < least) least = ns;
  }
  printf("%.0f ns a call in the best round; %ld of %d missed\n", least / DRAWS, misses / ROUNDS,
         DRAWS);
}
"""


def drawn_sizes(covers: dict[str, Any], names: list[str]) -> list[int]:
    draw = random.Random(0)
    sizes: list[int] = []
    for _ in range(DRAWS):
        one = dict(draw.choice(covers["listed"] or [{}]))
        for name, (least, most) in covers["ranges"].items():
            one[name] = round(max(least, 1) * (most / max(least, 1)) ** draw.random())
        sizes += [one[name] for name in names]
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    database: Path = parser.parse_args().database
    document = json.loads(database.read_text())
    record = document["devices"][0]
    name, selector = next(iter(record["selectors"].items()))
    name = re.sub(r"\W", "_", name)
    axes = document["families"][selector["family"]]["sizes"]
    values = "".join(f"sizes[i][{axis}], " for axis in range(len(axes)))
    macros = {"DRAWS": DRAWS, "ROUNDS": ROUNDS, "AXES": len(axes), "LAUNCH": f"{name}_launch"}
    macros["CHOOSE"] = f"{name}_choose(arguments[1], {values}&launch)"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lwstune("db", "export", database, "--format=c", "--out", folder / "tuned.h")
        print(f"{(folder / 'tuned.h').stat().st_size} bytes", flush=True)
        (folder / "main.c").write_text(PROGRAM)
        flags = [f"-D{macro}={value}" for macro, value in macros.items()]
        subprocess.run(["cc", "-O2", *flags, "main.c", "-lm"], cwd=folder, check=True)
        sizes = " ".join(map(str, drawn_sizes(selector["covers"], axes)))
        subprocess.run([folder / "a.out", record["name"]], input=sizes, text=True, check=True)


if __name__ == "__main__":
    main()
