#!/usr/bin/env python3
"""Prints the share of copy for each op, and the furthest cases, from `lwstune bench --out`."""

import argparse
import json
from pathlib import Path

from lwstune_cli import geometric_mean, times_in

OPS = ["flatten", "channel_shuffle", "im2col", "convert_fc_weights", "flip_weights", "permute", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--by-layout", action="store_true")
    options = parser.parse_args()
    cases = times_in(json.loads(options.results.read_text()))
    layouts = ["", "_nchw", "_nhwc"] if options.by_layout else [""]

    def share(name: str, role: str) -> float:
        return min(1, cases[name]["copy"] / cases[name][role])

    print("| op | cases | tuned | worst | default |\n|---|---|---|---|---|")
    for op in [op + layout for op in OPS for layout in layouts]:
        if names := [name for name in cases if name.startswith(op)]:
            tuned = [share(name, "tuned") for name in names]
            default = geometric_mean(share(name, "default") for name in names)
            figures = f"{geometric_mean(tuned):.3f} | {min(tuned):.2f} | {default:.3f}"
            print(f"| {op or 'all'} | {len(names)} | {figures} |")
    for name in sorted(cases, key=lambda name: share(name, "tuned"))[:5]:
        print(f"{share(name, 'tuned'):.2f} {name}")


if __name__ == "__main__":
    main()
