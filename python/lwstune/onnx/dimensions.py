"""--dim: the sizes of a model's symbolic dimensions."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

import onnx

from .errors import InputError

MAX_SIZE = 1 << 40
Dimension = onnx.TensorShapeProto.Dimension


def parse_sizes(options: list[str]) -> dict[str, int]:
    """Each option is NAME=N, or several of those. A name may be an expression, like max(1,n)."""
    sizes: dict[str, int] = {}
    for option in options:
        for part in re.sub(r"(=\s*\d+)[,; ]+(?=[^=]+=)", "\\1\0", option).split("\0"):
            name, _, number = (text.strip() for text in part.rpartition("="))
            if not name:
                raise InputError(f"--dim {option!r} is not NAME=N, such as batch_size=1")
            if not re.fullmatch("[0-9]{1,13}", number) or int(number) > MAX_SIZE:
                raise InputError(
                    f"--dim {name}: {number!r} is not a whole number in plain digits, up to 2^40"
                )
            if sizes.setdefault(name, int(number)) != int(number):
                raise InputError(f"--dim {name} is given as both {sizes[name]} and {number}")
    return sizes


def fix_dimensions(graph: onnx.GraphProto, sizes: dict[str, int]) -> None:
    """Puts the sizes in the graph's declared shapes. Every dimension of an input needs one."""
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [info for info in graph.input if info.name not in weights]
    names: dict[str, None] = {}
    missing: dict[str, None] = {}
    used: set[str] = set()
    for info in inputs:
        for axis, dimension in enumerate(info.type.tensor_type.shape.dim):
            if dimension.dim_value > 0:
                continue
            place = f"{info.name}:{axis}"
            name = name_of(dimension) or place
            names[name] = None
            used |= {name, place}
            size = sizes.get(place, sizes.get(name))
            if size is None:
                missing[name] = None
            else:
                dimension.dim_value = size
    # Inputs that were made symbolic after the export leave the other shapes out of date.
    inner = (d for info in graph.value_info for d in info.type.tensor_type.shape.dim)
    if names and not any(dimension.dim_param for dimension in inner):
        del graph.value_info[:]
    for dimension in declared_dimensions(graph):
        if name_of(dimension) in sizes:
            used.add(name_of(dimension))
            dimension.dim_value = sizes[name_of(dimension)]

    if unknown := [name for name in sizes if name not in used]:
        known = f"its inputs have {listed(names)}" if names else "its inputs have fixed sizes"
        raise InputError(f"--dim: the model has no symbolic dimension {listed(unknown)}; {known}")
    if missing:
        options = " ".join(f"--dim {shlex.quote(f'{name}=N')}" for name in missing)
        raise InputError(f"no size is given for the symbolic {listed(missing)}; add {options}")
    # One empty input is normal: a decoder's first step has no past keys.
    zeros = [name for name, size in sizes.items() if size == 0]
    shapes = [shape for info in inputs if (shape := info.type.tensor_type.shape.dim)]
    if zeros and all(any(d.dim_value == 0 for d in shape) for shape in shapes):
        raise InputError(f"--dim: with {listed(zeros)} at 0, the model's inputs are empty")


def name_of(dimension: Dimension) -> str:
    """Empty where the exporter wrote a placeholder, which does not tie dimensions together."""
    name = f"{dimension.dim_param}".strip()
    return "" if name in ("?", "None", "-1") else name


def declared_dimensions(graph: onnx.GraphProto) -> Iterator[Dimension]:
    for info in (*graph.input, *graph.value_info, *graph.output):
        yield from info.type.tensor_type.shape.dim
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from declared_dimensions(attribute.g)


def listed(names: list[str] | dict[str, None]) -> str:
    return ", ".join(repr(name) for name in names)
