"""lwstune/c.h, through ctypes."""

from __future__ import annotations

import ctypes
import functools
from ctypes import POINTER, c_char, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p

from ._program import program_path

ERROR = -1
MATCHES = ("baseline", "exact", "stale", "selected", "borrowed")
_MAX_STAGES, _MAX_COUNTS, _MAX_OPTIONS = 16, 32, 4095


class Value(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("value", c_int64)]


class Stage(ctypes.Structure):
    _fields_ = [
        ("kernel", c_char_p),
        ("dimensions", c_uint32),
        ("global_size", c_size_t * 3),
        ("local_size", c_size_t * 3),
    ]


class Launch(ctypes.Structure):
    _fields_ = [
        ("variant", c_char_p),
        ("sources", c_void_p),
        ("params", POINTER(Value)),
        ("stage_count", c_size_t),
        ("stages", Stage * _MAX_STAGES),
        ("counts", Value * (_MAX_COUNTS + 1)),
        ("options", c_char * (_MAX_OPTIONS + 1)),
        ("internal", c_void_p),
    ]


class Ready(ctypes.Structure):
    _fields_ = [
        ("kernels", c_void_p * _MAX_STAGES),
        ("borrowed_from", c_char_p),
        ("launch", Launch),
        ("internal", c_void_p),
    ]


class Source(ctypes.Structure):
    _fields_ = [("text", c_char_p)] + [
        (name, POINTER(c_char_p)) for name in ("texts", "paths", "headers", "include")
    ]


def string_list(strings: list[bytes]) -> ctypes.Array[c_char_p]:
    return (c_char_p * (len(strings) + 1))(*strings)


@functools.cache
def opencl() -> ctypes.CDLL:
    """The loader that pyopencl's handles belong to, made visible so that the library finds it."""
    import pyopencl

    loaded = ctypes.CDLL(pyopencl._cl.__file__, ctypes.RTLD_GLOBAL)
    loaded.clSetKernelArg.argtypes = [c_void_p, c_uint32, c_size_t, c_char_p]
    return loaded


@functools.cache
def library() -> ctypes.CDLL:
    opencl()
    folder = program_path().resolve().parent
    # In a bundle, in a package, and in a build.
    places = (
        folder / "lib/lwstune",
        folder.parent / "lib/lwstune",
        folder.parent / "runtime/launch",
    )
    paths = [place / "liblwstune_c.so" for place in places]
    loaded = ctypes.CDLL(str(next((path for path in paths if path.is_file()), paths[0])))
    for name, result, *arguments in (
        ("error", c_char_p),
        ("open", c_void_p, c_char_p),
        ("open_text", c_void_p, c_char_p, c_size_t),
        ("close", None, c_void_p),
        ("open_cache", c_void_p, c_void_p, c_void_p, c_void_p, c_char_p, c_int64),
        ("close_cache", None, c_void_p),
        (
            "get",
            c_int,
            c_void_p,
            c_char_p,
            POINTER(Value),
            c_size_t,
            POINTER(Source),
            POINTER(Ready),
        ),
        ("release", None, POINTER(Ready)),
        ("build_all", c_int, c_void_p, c_char_p, POINTER(Source)),
    ):
        function = getattr(loaded, f"lwstune_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded
