"""The public names, which the package loads at their first use."""

from ._arguments import inout as inout
from ._arguments import out as out
from ._errors import ArgumentError as ArgumentError
from ._errors import DeviceError as DeviceError
from ._errors import Error as Error
from ._errors import WrongOutputError as WrongOutputError
from ._kernel_cache import KernelCache as KernelCache
from ._kernel_cache import ReadyKernel as ReadyKernel
from ._lookup import lookup as lookup
from ._results import Launch as Launch
from ._results import Result as Result
from ._results import Stage as Stage
from ._tune import tune_kernel as tune_kernel
