#!/usr/bin/env python3
"""Prints a suite of random cases of the same kinds as those of `awkward` or `permute`."""

import argparse
import json
import math
import random
from collections.abc import Iterator

Case = dict[str, str | int]

# Well past any cache.
OUTPUT_BYTES = 100e6
SIZES = {"u8": 1, "qasymm8": 1, "f16": 2, "f32": 4}


def joined(numbers: list[int], separator: str = "x") -> str:
    return separator.join(map(str, numbers))


def odd(draw: random.Random, least: int, most: int) -> int:
    return draw.randint(least, most) | 1


def batch_for(dtype: str, *extents: int) -> int:
    return math.ceil(OUTPUT_BYTES / SIZES[dtype] / math.prod(extents))


def im2col(dtype: str, layout: str, image: list[int], window: list[int]) -> Case:
    (channels, side), (kernel, stride, pad, dilation) = image, window
    positions = (side + 2 * pad - dilation * (kernel - 1) - 1) // stride + 1
    batch = batch_for(dtype, positions, positions, channels, kernel, kernel)
    return {
        "op": "im2col",
        "shape": joined([batch, channels, side, side]),
        "kernel": joined([kernel] * 2),
        "stride": joined([stride] * 2),
        "pad": joined([pad] * 4, ","),
        "dilation": joined([dilation] * 2),
        "layout": layout,
        "dtype": dtype,
    }


def awkward(draw: random.Random) -> Iterator[Case]:
    for dtype in ("qasymm8", draw.choice(["f16", "f32"])):
        for layout in ("nchw", "nhwc"):
            stem = draw.choice([[3, 2, 0, 1], [3, 2, 1, 1], [7, 2, 3, 1], [11, 4, 2, 1]])
            yield im2col(dtype, layout, [3, odd(draw, 200, 340)], stem)
            strided = draw.choice([[3, 2, 1, 1], [5, 2, 2, 1]])
            yield im2col(dtype, layout, [8 * draw.randint(3, 12), odd(draw, 25, 60)], strided)
            groups = odd(draw, 3, 17)
            image = [groups * odd(draw, 20, 110), 1, odd(draw, 3, 13)]
            shape = joined([batch_for(dtype, *image), *image])
            fields: Case = {"shape": shape, "layout": layout, "dtype": dtype}
            yield {"op": "channel_shuffle", "groups": groups, **fields}
        dilation = draw.choice([4, 6, 12, 18])
        image = [32 * draw.randint(2, 8), odd(draw, 29, 65)]
        yield im2col(dtype, "nchw", image, [3, 1, dilation, dilation])
        yield im2col(dtype, "nchw", [odd(draw, 90, 300), odd(draw, 13, 29)], [1, 1, 0, 1])
        side, outputs = odd(draw, 41, 71), draw.randint(3, 15)
        shape = joined([1, batch_for(dtype, side, side, outputs) | 1, side, side])
        yield {"op": "convert_fc_weights", "shape": shape, "outputs": outputs, "dtype": dtype}


def permute(draw: random.Random) -> Iterator[Case]:
    for dtype in ("u8", draw.choice(["f16", "f32"])):
        side, block = draw.randint(14, 120), draw.randint(2, 4)
        heads = [draw.choice([197, 384, 577]), draw.choice([6, 12, 20]), draw.choice([40, 64, 80])]
        kinds = [
            ([draw.choice([24, 48, 96, 160, 256]), side, side], [0, 2, 3, 1]),
            ([2 * side, 3 * side, draw.choice([3, 4, 32])], [0, 3, 1, 2]),
            (heads, [0, 2, 1, 3]),
            (heads, [0, 2, 3, 1]),
            ([3, block, block, 2 * side, 4 * side], [0, 1, 4, 2, 5, 3]),
            ([odd(draw, 6000, 11000)], [1, 0]),
            ([draw.randint(30, 45) for _ in range(4)], [4, 3, 2, 1, 0]),
            ([draw.randint(17, 25) for _ in range(5)], [*draw.sample([0, 1, 3, 4, 5], 5), 2]),
        ]
        for inner, order in kinds:
            shape = joined([batch_for(dtype, *inner), *inner])
            yield {"op": "permute", "shape": shape, "order": joined(order, ","), "dtype": dtype}


def main() -> None:
    kinds = {"awkward": awkward, "permute": permute}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    cases = ",\n".join(map(json.dumps, kinds[args.kind](random.Random(args.seed))))
    print(f'{{"cases": [\n{cases}\n]}}')


if __name__ == "__main__":
    main()
