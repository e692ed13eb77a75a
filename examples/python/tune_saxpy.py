"""Tunes a kernel against numpy's answer, and shows the fastest trials. It needs pandas.

usage: tune_saxpy.py [DATABASE]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import lwstune

source = (Path(__file__).parents[1] / "kernels/saxpy.cl").read_text()
n = 1 << 20
x, y = np.random.default_rng().random((2, n), np.float32)

result = lwstune.tune_kernel(
    source,
    "saxpy",
    args=[x, lwstune.inout(y, expected=2 * x + y), np.float32(2), np.uint32(n)],
    global_size=["N / VEC"],
    sizes={"N": n},
    params={"VEC": [1, 2, 4, 8]},
    mode="rapid",
    db=sys.argv[1] if len(sys.argv) > 1 else "tuning.json",
)
print(result.params, result.lws, result.time_ns)
print(pd.DataFrame(result.trials).nsmallest(3, "time_ns")[["VEC", "lws_x", "time_ns", "status"]])
