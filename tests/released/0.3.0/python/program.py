"""Every public name of the Python package. It runs in an empty folder."""

from pathlib import Path

import numpy as np

import lwstune

SOURCE = """
kernel void scale(global const float* x, global float* y, global float* sum, float a) {
  y[get_global_id(0)] = a * x[get_global_id(0)] * GAIN;
  sum[get_global_id(0)] += 1;
}
"""
x = np.arange(16, dtype=np.float32)


def tune(expected=6 * x, **more):
    return lwstune.tune_kernel(
        source=SOURCE,
        kernel="scale",
        args=[x, lwstune.out(x, expected=expected), lwstune.inout(x, expected=x + 1), 2.0],
        global_size=["N"],
        local_size=["WG"],
        sizes={"N": 16},
        params={"GAIN": [3], "WG": [4]},
        progress=False,
        **more,
    )


def raises(kind, **more):
    try:
        tune(**more)
    except lwstune.Error as error:
        return isinstance(error, kind)
    return False


limits = {"budget": "5m", "timeout": 60, "build_timeout": "5m", "jobs": 1}
result = tune(db="db.json", keep="kept", device="cl:0", mode="rapid", seed=1, force=True, **limits)
assert isinstance(result, lwstune.Result) and Path("kept/suite.json").exists()
assert result.device and result.time_ns > 0 and result.default_time_ns > 0
assert (result.candidates, result.finished) == (1, True)
(trial,) = result.trials
assert {"GAIN", "WG", "time_ns", "build_ns", "status", "reason"} <= trial.keys()

found = lwstune.lookup("db.json", "scale", {"N": 16}, device="cl:0", source=SOURCE)
assert isinstance(found, lwstune.Launch)
for launch in (result, found):
    assert (launch.config_id, launch.sizes) == ("scale_N=16", {"N": 16})
    assert (launch.variant, launch.params) == ("scale", {"GAIN": 3, "WG": 4})
    assert (launch.options, launch.counts) == ("-DGAIN=3 -DWG=4", {})
    (stage,) = launch.stages
    assert isinstance(stage, lwstune.Stage)
    for one in (launch, stage):
        assert (one.kernel, one.global_size, one.lws) == ("scale", (16,), (4,))
assert lwstune.lookup("db.json", "scale", {"N": 16}, source=SOURCE, options="-DEDITED") is None

assert raises(lwstune.ArgumentError, mode="unknown") and raises(ValueError, mode="unknown")
assert raises(lwstune.WrongOutputError, expected=x)
assert issubclass(lwstune.DeviceError, lwstune.Error) and lwstune.__version__
