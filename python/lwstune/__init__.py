"""Tunes OpenCL kernels from Python, and looks their winners up for a launch.

result = lwstune.tune_kernel(source, "saxpy", [x, lwstune.inout(y), np.float32(2), np.uint32(n)],
                             global_size=["N / VEC"], sizes={"N": n}, params={"VEC": [1, 2, 4]})
"""

from typing import TYPE_CHECKING

from ._version import __version__

__all__ = [
    "ArgumentError",
    "DeviceError",
    "Error",
    "KernelCache",
    "Launch",
    "ReadyKernel",
    "Result",
    "Stage",
    "WrongOutputError",
    "__version__",
    "inout",
    "lookup",
    "out",
    "tune_kernel",
]

if TYPE_CHECKING:
    from ._api import (
        ArgumentError,
        DeviceError,
        Error,
        KernelCache,
        Launch,
        ReadyKernel,
        Result,
        Stage,
        WrongOutputError,
        inout,
        lookup,
        out,
        tune_kernel,
    )
else:
    # The `lwstune` command starts through this package, and should not wait for numpy.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'lwstune' has no attribute '{name}'")
        from . import _api

        return getattr(_api, name)

    def __dir__() -> list[str]:
        return __all__
