"""A kernel's arguments, from Python's values to a suite's."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _records
from ._errors import ArgumentError
from ._files import Files, UserPath
from ._values import absolute_path, is_list, kind_of, listed, named, plain

# numpy adds in another order than a kernel, so its floats are never quite the same.
_USUAL_TOLERANCE = {"f16": 1e-2, "f32": 1e-4, "f64": 1e-10}
_IMAGE_AXES = {
    "1d": ("width",),
    "1d_buffer": ("width",),
    "1d_array": ("depth", "width"),
    "2d": ("height", "width"),
    "2d_array": ("depth", "height", "width"),
    "3d": ("depth", "height", "width"),
}
_CHANNELS = {(): "r", (1,): "r", (2,): "rg", (4,): "rgba"}


def out(array: ArrayLike, expected: ArrayLike | None = None, **fields: Any) -> dict[str, Any]:
    """Marks an output that the kernel only writes. The array gives its type and shape.

    `expected` is the right output. Other keywords are the argument's fields in a suite, such as
    `check="sum"`, `tolerance`, `name` or `image="2d"`. The array is not changed.
    """
    return {"array": array, "role": "out", "expected": expected, **fields}


def inout(array: ArrayLike, expected: ArrayLike | None = None, **fields: Any) -> dict[str, Any]:
    """Marks an output that starts as the array before every launch. The rest is as for `out`."""
    return {"array": array, "role": "inout", "expected": expected, **fields}


class Arguments:
    def __init__(self, files: Files, has_tolerance: bool) -> None:
        self._files = files
        self._has_tolerance = has_tolerance
        self._alive: list[object] = []  # so that no id() is used twice

    def of_case(self, args: object, where: str) -> list[Any]:
        if isinstance(args, Mapping):
            return [
                {"name": name, **self._argument(value, f"{where}[{name!r}]", f"arg{i}")}
                for i, (name, value) in enumerate(named(args, where).items())
            ]
        if not is_list(args) or isinstance(args, np.ndarray):
            raise ArgumentError(
                f"{where}: pass a list of the kernel's arguments, not {kind_of(args)}"
            )
        return [
            self._argument(value, f"{where}[{i}]", f"arg{i}")
            for i, value in enumerate(listed(args, where))
        ]

    def of_stage(self, args: object, where: str) -> list[Any]:
        """Text names one of the case's arguments."""
        return [
            value if isinstance(value, str) else self._argument(value, f"{where}[{i}]", f"arg{i}")
            for i, value in enumerate(listed(args, where))
        ]

    def of_result(self, returns: object, where: str) -> dict[str, Any]:
        """From a dtype, or a suite's fields with a number as `expected`."""
        given = named(returns, where) if isinstance(returns, Mapping) else {"type": returns}
        if isinstance(given.get("expected"), (int, float, np.generic)):
            given["expected"] = [given["expected"]]
        return self._described(given, where, "result")

    def _argument(self, value: object, where: str, stem: str) -> dict[str, Any]:
        if value is None:
            return {"role": "null"}
        if isinstance(value, Mapping):
            return self._described(named(value, where), where, stem)
        if isinstance(value, str):
            raise ArgumentError(
                f"{where}: an expression needs a type; pass {{'type': 'u32', 'value': {value!r}}}"
            )
        if isinstance(value, (int, float, complex)) and not isinstance(value, np.generic):
            value = _typed(value, where)
        array = _arrays.as_array(value, where)
        if array.ndim == 0:
            return _by_value(array, where)
        return self._described({"array": value}, where, stem)

    def _described(self, given: dict[str, Any], where: str, stem: str) -> dict[str, Any]:
        """A dictionary is a suite's argument, with arrays in place of files."""
        expected = given.pop("expected", None)
        init = given.pop("init", None)
        source = given.pop("array", init if _is_array(init) else None)
        members = given.pop("fields", None)
        if isinstance(given.get("type"), (type, np.dtype)):
            given["type"] = _arrays.type_name(np.dtype(given["type"]), f"{where}['type']")
        fields: dict[str, Any] = plain(given, where)
        if members is not None:
            is_buffer = source is not None or "role" in given
            convert = _members_of_buffer if is_buffer else self.of_case
            fields["fields"] = convert(members, f"{where}['fields']")
        array = None
        if source is not None:
            array = _arrays.as_array(source, where)
            fields = {**_fields_of(array, fields, where), **fields}
            if init is None and fields["role"] in ("in", "inout"):
                init = source
        if _is_array(init):
            contents = _arrays.as_array(init, where)
            _arrays.require_buffer(contents, where)
            fields["init"] = self._add(contents, init, stem, where, fields)
        elif init is not None:
            fields["init"] = _contents(init, f"{where}['init']")
        if expected is not None:
            self._add_expected(fields, expected, array, f"{where}: expected", stem)
        return fields

    def _add_expected(
        self,
        fields: dict[str, Any],
        given: object,
        output: NDArray[Any] | None,
        where: str,
        stem: str,
    ) -> None:
        if isinstance(given, (str, os.PathLike, Mapping)):
            fields["expected"] = _contents(given, where)
            return
        name = str(fields.get("type"))
        dtype = output.dtype if output is not None else _arrays.DTYPES.get(name)
        array = (
            _arrays.as_array(given, where)
            if dtype is None
            else _arrays.converted(given, dtype, where)
        )
        if output is not None and fields.get("check") != "sum":
            _require_same_shape(array, output, where)
        fields["expected"] = self._add(array, given, f"{stem}_expected", where, fields)
        if self._has_tolerance or "tolerance" in fields:
            return
        for numbers in fields.get("fields", [fields]):
            if numbers.get("type") in _USUAL_TOLERANCE:
                numbers.setdefault("tolerance", _USUAL_TOLERANCE[numbers["type"]])

    def _add(
        self, array: NDArray[Any], original: object, stem: str, where: str, fields: dict[str, Any]
    ) -> str:
        self._alive.append(original)
        stored = _arrays.device_copy(array, where)
        if "fields" in fields or (array.dtype.names is not None and fields.get("type") == "u8"):
            stored = stored.view(np.uint8)
        return self._files.add_array(stored, (id(original), array.dtype, stored.dtype), stem, where)


def _is_array(value: object) -> bool:
    return hasattr(value, "__array__") and not isinstance(value, np.generic)


def _typed(number: complex, where: str) -> np.generic:
    """As kernels mostly take them. The program holds the type against the kernel's."""
    if isinstance(number, complex):
        return np.complex64(number)
    if isinstance(number, float):
        return np.float32(number)
    if not -(2**31) <= number < 2**31:
        raise ArgumentError(
            f"{where}: a Python int is passed in 32 bits, which {number} does not fit; pass "
            "np.uint32, np.int64 or np.uint64, as the kernel has it"
        )
    return np.int32(number)


def _members_of_buffer(members: object, where: str) -> list[Any]:
    def converted(member: object, where: str) -> Any:
        given = named(member, where)
        if isinstance(given.get("type"), (type, np.dtype)):
            given["type"] = _arrays.type_name(np.dtype(given["type"]), f"{where}['type']")
        if "fields" in given:
            given["fields"] = _members_of_buffer(given["fields"], f"{where}['fields']")
        return plain(given, where)

    return [converted(one, f"{where}[{i}]") for i, one in enumerate(listed(members, where))]


def _by_value(scalar: NDArray[Any], where: str) -> dict[str, Any]:
    numbers = _arrays.device_copy(scalar, where)
    if scalar.dtype.names is not None:
        return _records.by_value(numbers.tobytes(), scalar.dtype, where)
    # JSON has no infinity and no NaN, so those go as their bytes.
    if not np.isfinite(numbers).all():
        return _records.as_bytes(numbers.tobytes())
    values = numbers.tolist()
    return {
        "type": _arrays.type_name(scalar.dtype, where),
        "value": values[0] if len(values) == 1 else values,
    }


def _fields_of(array: NDArray[Any], given: dict[str, Any], where: str) -> dict[str, Any]:
    """What the array says of its buffer or image."""
    _arrays.require_buffer(array, where)
    fields = {"type": _arrays.type_name(array.dtype, where), "role": "in"}
    if "fields" in given:
        return {"role": "in", "count": array.size}
    # A type that is stated is meant, whatever the kernel declares.
    if "image" not in given and "type" in given:
        size = _arrays.DTYPES.get(given["type"], np.dtype("u1")).itemsize
        count = array.nbytes // size if array.dtype.names else _arrays.count_of(array, where)
        return {"role": "in", "count": count}
    if "image" not in given and array.dtype.names is not None:
        layout = _records.layout_of(array.dtype, where)
        return {**layout, "role": "in", "count": array.size, "shape": [array.size]}
    if "image" not in given:
        shape = [*array.shape, 2] if array.dtype.kind == "c" else list(array.shape)
        return {**fields, "count": _arrays.count_of(array, where), "shape": shape}
    axes = _IMAGE_AXES.get(str(given["image"]))
    if axes is None or "width" in given:
        return fields
    channels = _CHANNELS.get(array.shape[len(axes) :])
    if array.ndim < len(axes) or channels is None:
        raise ArgumentError(
            f"{where}: its shape is {array.shape}, but a {given['image']} image needs "
            f"({', '.join(axes)}), and then 1, 2 or 4 channels"
        )
    return {**fields, **dict(zip(axes, array.shape)), "channels": channels}


def _contents(value: object, where: str) -> Any:
    """An `init` or an `expected` that is no array."""
    if isinstance(value, Mapping) and list(value) == ["file"]:
        value = value["file"]
    if isinstance(value, os.PathLike) or (isinstance(value, str) and value.lower() != "random"):
        return {"file": UserPath(absolute_path(value, where))}
    return plain(value, where)


def _require_same_shape(expected: NDArray[Any], output: NDArray[Any], where: str) -> None:
    shapes = expected.squeeze().shape, output.squeeze().shape
    is_flat = min(len(shape) for shape in shapes) <= 1
    if expected.size != output.size or not (is_flat or shapes[0] == shapes[1]):
        raise ArgumentError(
            f"{where}: its shape is {expected.shape}, but the output's is {output.shape}"
        )
