"""numpy's types and arrays as a device holds them. No array of the user's is ever written to."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._values import kind_of

# By the suite's name.
DTYPES: dict[str, np.dtype[Any]] = {
    f"{letter}{8 * size}": np.dtype(f"<{kind}{size}")
    for letter, kind, sizes in [
        ("u", "u", (1, 2, 4, 8)),
        ("s", "i", (1, 2, 4, 8)),
        ("f", "f", (2, 4, 8)),
    ]
    for size in sizes
}


def as_array(value: object, where: str) -> NDArray[Any]:
    if not hasattr(value, "__array__"):
        raise ArgumentError(
            f"{where}: pass a numpy array, such as np.array(values, np.float32), "
            f"not {kind_of(value)}"
        )
    try:
        return np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ArgumentError(f"{where}: pass a numpy array in the host's memory ({error})") from None


def type_name(dtype: np.dtype[Any], where: str) -> str:
    """The suite's name for the numbers that an array is made of."""
    if dtype.names is not None:
        members = [member.dtype for member in members_of(dtype)]
        names = {type_name(member.base, where) for member in members}
        is_dense = sum(member.itemsize for member in members) == dtype.itemsize
        # Such as pyopencl's float4. Any other struct is bytes.
        return names.pop() if len(names) == 1 and is_dense else "u8"
    kind, size = dtype.kind, dtype.itemsize
    if kind == "c":
        kind, size = "f", size // 2
    name = f"{ {'b': 'u', 'u': 'u', 'i': 's', 'f': 'f'}.get(kind) }{8 * size}"
    if name not in DTYPES:
        raise ArgumentError(
            f"{where}: OpenCL has no type for {dtype}; pass integers, floats of up to 64 bits, "
            "complex numbers, bools, or records of those"
        )
    return name


def count_of(array: NDArray[Any], where: str) -> int:
    return array.size * array.itemsize // DTYPES[type_name(array.dtype, where)].itemsize


def require_buffer(array: NDArray[Any], where: str) -> None:
    if array.size == 0:
        raise ArgumentError(
            f"{where}: it is empty, and OpenCL has no empty buffers; pass None for a null pointer"
        )
    # pyopencl would copy its memory as it lies, and numpy's meaning is the other order.
    if array.flags.f_contiguous and not array.flags.c_contiguous:
        raise ArgumentError(
            f"{where}: it is in Fortran order; pass np.ascontiguousarray(a) if the kernel reads "
            "it row by row, or a.T if column by column"
        )


def device_copy(array: NDArray[Any], where: str) -> NDArray[Any]:
    """Its numbers in C order and little-endian. It shares the memory if they are so already."""
    numbers = DTYPES[type_name(array.dtype, where)]
    dtype = array.dtype.newbyteorder("<")
    if dtype.names is None:
        stored = np.ascontiguousarray(array, dtype)
    else:
        # The padding between members holds whatever was there.
        stored = np.zeros(array.shape or 1, dtype)
        _copy_members(array, stored)
    return stored if stored.dtype == numbers else stored.view(numbers)


def converted(value: object, dtype: np.dtype[Any], where: str) -> NDArray[Any]:
    """An expected output in its buffer's type, since numpy likes to compute in 64 bits."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ArgumentError(f"{where}: pass a numpy array ({error})") from None
    if array.dtype == dtype:
        return array
    if dtype.names is not None and array.dtype.names == dtype.names:
        return array.astype(dtype)
    kinds = array.dtype.kind + dtype.kind
    if set(kinds) <= set("biufc") and (kinds[0] != "c" or kinds[1] == "c"):
        with np.errstate(all="ignore"):
            cast = array.astype(dtype)
        if dtype.kind in "fc" or np.array_equal(cast, array):
            return cast
    raise ArgumentError(
        f"{where}: its {array.dtype} values do not fit the output's {dtype}; convert it first"
    )


class Member(NamedTuple):
    """A record's number, or an array of numbers."""

    name: str
    offset: int
    dtype: np.dtype[Any]


def members_of(dtype: np.dtype[Any], name: str = "", offset: int = 0) -> list[Member]:
    """With those of inner records, by offset."""
    base = dtype.base
    if base.names is None or base.fields is None:
        # Raw bytes in a record are its padding.
        return [] if base.kind == "V" and name else [Member(name, offset, dtype)]
    members = []
    for i in range(dtype.itemsize // max(base.itemsize, 1)):
        owner = f"{name}[{i}]" if dtype.shape else name
        for field in base.names:
            inner, start = base.fields[field][:2]
            path = f"{owner}.{field}" if owner else field
            members += members_of(inner, path, offset + i * base.itemsize + start)
    return sorted(members, key=lambda member: member.offset)


def _copy_members(source: NDArray[Any], target: NDArray[Any]) -> None:
    if source.dtype.names is None:
        target[...] = source
    for name in source.dtype.names or ():
        _copy_members(source[name], target[name])
