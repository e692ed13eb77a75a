#!/usr/bin/env python3
"""Times PyTorch and lwstune side by side, case by case, on a GPU or on the CPU.

    bench/scripts/peers.py --device cpu --db tuning.json
    bench/scripts/peers.py --device cuda --db tuning.json --compile

PyTorch writes into a preallocated output or, where compiled code is faster so, into a new one.
Its result is first compared with `lwstune run`.
Other flags, such as --processes=1, go to `lwstune bench`.
"""

import argparse
import json
import math
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

from lwstune_cli import LWSTUNE, bench, geometric_mean, op_cases

Case = dict[str, Any]
Form = Callable[[Any, Any], object]
TYPES = {"f32": torch.float32, "f16": torch.float16, "u8": torch.uint8, "qasymm8": torch.uint8}


def numbers(text: str) -> list[int]:
    return [int(part) for part in re.split("[x,]", text)]


class CopyView:
    def __init__(self, view: Callable[[Any], Any]) -> None:
        self.view = view

    def __call__(self, x: Any, out: Any) -> None:
        source = self.view(x)
        out.view(source.shape).copy_(source)

    def into_new(self, x: Any, _: Any) -> Any:
        """torch.compile can make far better code of this than of a write into its argument."""
        return self.view(x).clone(memory_format=torch.contiguous_format)


def im2col_forms(case: Case, nhwc: bool) -> list[Form]:
    (kh, kw), (sh, sw) = numbers(case["kernel"]), numbers(case.get("stride", "1x1"))
    top, bottom, left, right = numbers(case.get("pad", "0,0,0,0"))
    dh, dw = numbers(case.get("dilation", "1x1"))
    margins = (0, 0, left, right, top, bottom) if nhwc else (left, right, top, bottom)
    y = 1 if nhwc else 2

    def windows(x: Any) -> Any:
        padded = torch.nn.functional.pad(x, margins) if any(margins) else x
        spans = padded.unfold(y, (kh - 1) * dh + 1, sh).unfold(y + 1, (kw - 1) * dw + 1, sw)
        order = (0, 1, 2, 4, 5, 3) if nhwc else (0, 2, 3, 1, 4, 5)
        return spans[..., ::dh, ::dw].permute(order)

    return [CopyView(windows)]


def forms_of(case: Case) -> tuple[list[int], list[Form]]:
    """The input's shape in memory, and the ways to write the op. The fastest counts."""
    if case["op"] == "permute":
        order = numbers(case["order"])
        return numbers(case["shape"]), [CopyView(lambda x: x.permute(order))]
    n, c, h, w = numbers(case["shape"])
    nhwc = case.get("layout") == "nhwc"
    shape = [n, h, w, c] if nhwc else [n, c, h, w]
    if case["op"] == "flatten":
        return shape, [CopyView(lambda x: x)]
    if case["op"] == "im2col":
        return shape, im2col_forms(case, nhwc)
    if case["op"] == "convert_fc_weights":
        rows = [h * w, c] if nhwc else [c, h * w]
        return [*rows, case["outputs"]], [CopyView(lambda x: x.transpose(0, 1))]
    if case["op"] == "channel_shuffle":
        axis = 3 if nhwc else 1
        groups = (case["groups"], -1)
        return shape, [CopyView(lambda x: x.unflatten(axis, groups).transpose(axis, axis + 1))]

    taps, axis = ([n, h * w, c], 1) if nhwc else ([n * c, h * w], 1)

    def select(x: Any, out: Any) -> None:
        backwards = torch.arange(h * w - 1, -1, -1, device=x.device)
        torch.index_select(x, axis, backwards, out=out.view(taps))

    def gather(x: Any, out: Any) -> None:
        backwards = torch.arange(h * w - 1, -1, -1, device=x.device)
        index = backwards.view([1, -1, 1][: len(taps)]).expand(taps)
        torch.gather(x, axis, index, out=out.view(taps))

    return taps, [CopyView(lambda x: x.flip(axis)), select, gather]


def median_ns(run: Callable[[], object], cuda: bool) -> float:
    samples = []
    for _ in range(8 if cuda else 4):
        if cuda:
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            # The first call keeps the GPU busy, so that Python's own time is not counted.
            run()
            start.record()
            run()
            run()
            end.record()
            end.synchronize()
            samples.append(start.elapsed_time(end) * 1e6 / 2)
        else:
            began = time.perf_counter_ns()
            run()
            samples.append(time.perf_counter_ns() - began)
    return float(statistics.median(samples[1:]))


def our_output(case: Case, x: Any, folder: Path) -> Any:
    x.cpu().numpy().tofile(folder / "in")
    flags = [f"--{name}={value}" for name, value in case.items() if name != "op"]
    files = ["--input", str(folder / "in"), "--output", str(folder / "out")]
    command = [LWSTUNE, "run", case["op"], *flags, *files, "--device", "cpu"]
    subprocess.run(command, check=True, capture_output=True)
    data = bytearray((folder / "out").read_bytes())
    return torch.frombuffer(data, dtype=x.dtype).to(x.device)


def random_input(case: Case, device: str) -> Any:
    shape, _ = forms_of(case)
    # Drawing every element would take longer than the timing. The period is a prime.
    period = torch.randint(1, 255, [1_000_003], device=device).to(TYPES[case["dtype"]])
    count = math.prod(shape)
    return period.repeat(count // len(period) + 1)[:count].view(shape)


def time_torch(case: Case, options: argparse.Namespace, folder: Path) -> dict[str, float]:
    # The forms are checked on a small batch, which takes less time than timing them does.
    small = {**case, "shape": re.sub(r"^\d+", "2", case["shape"])}
    if "outputs" in case:
        small |= {"shape": "1x7x3x2", "outputs": 5}
    x = random_input(small, options.device)
    expected = our_output(small, x, folder)
    for form in forms_of(small)[1]:
        out = torch.zeros_like(expected)
        form(x, out)
        if not torch.equal(out, expected):
            raise SystemExit(f"PyTorch and lwstune disagree on {small}")

    growth = expected.numel() / x.numel()
    x = random_input(case, options.device)
    out = torch.zeros(round(x.numel() * growth), dtype=x.dtype, device=x.device)
    forms = forms_of(case)[1]
    cuda = options.device != "cpu"
    times = {"eager": min(median_ns(partial(form, x, out), cuda) for form in forms)}
    if options.compile:
        torch.compiler.reset()
        view = next(form for form in forms if isinstance(form, CopyView))
        times["compile"] = min(
            median_ns(partial(torch.compile(form, dynamic=False), x, out), cuda)
            for form in (view, view.into_new)
        )
    return times


def summarise(rows: list[dict[str, Any]], peers: list[str]) -> None:
    print(f"\n{'op':20} {'share':>6} {'worst':>6}", *(f"{'x ' + peer:>10}" for peer in peers))
    for op in [*sorted({row["op"] for row in rows}), "all"]:
        some = [row for row in rows if op in (row["op"], "all")]
        shares = [min(1, row["copy"] / row["tuned"]) for row in some]
        gains = [geometric_mean(row[peer] / row["tuned"] for row in some) for peer in peers]
        figures = f"{geometric_mean(shares):6.3f} {min(shares):6.2f}"
        print(f"{op:20} {figures}", *(f"{gain:10.2f}" for gain in gains))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], required=True)
    parser.add_argument("--db", required=True, help="from `lwstune tune` on the same suite")
    parser.add_argument("--suite", default="large", help="a built-in suite's name, or a file")
    parser.add_argument("--compile", action="store_true", help="time torch.compile too")
    parser.add_argument("--out", type=Path, help="write every time, in nanoseconds, as JSON")
    options, bench_flags = parser.parse_known_args()
    device = "cpu" if options.device == "cpu" else torch.cuda.get_device_name()
    peers = ["eager", "compile"] if options.compile else ["eager"]
    print(
        f"PyTorch {torch.__version__} on {device}, {torch.get_num_threads()} threads; times in us"
    )

    rows = []
    cases = op_cases(options.suite)
    # Opening a GPU takes longer than timing it, and it has no neighbours to drift with.
    batch = 1 if options.device == "cpu" else len(cases)
    with tempfile.TemporaryDirectory() as name:
        suite = Path(name) / "suite.json"
        while cases:
            now, cases = cases[:batch], cases[batch:]
            suite.write_text(json.dumps({"cases": now}))
            ours = bench(suite, "--db", options.db, "--device", device, *bench_flags)
            for case, (config_id, times) in zip(now, ours.items(), strict=True):
                row = {**times, **time_torch(case, options, Path(name))}
                rows.append({"config_id": config_id, "op": case["op"], **row})
                print(
                    f"{config_id:66}",
                    *(f"{key} {ns / 1e3:.1f}" for key, ns in row.items()),
                    flush=True,
                )
    summarise(rows, peers)
    if options.out:
        result = {"torch": torch.__version__, "device": device, "cases": rows}
        options.out.write_text(json.dumps(result, indent=1) + "\n")


if __name__ == "__main__":
    main()
