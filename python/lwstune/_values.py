"""Python's and numpy's values as JSON has them. `where` is the argument's name, for errors."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import ArgumentError

MOST_VALUES = 1_000_000


def plain(value: object, where: str) -> Any:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.floating):
        # As it was typed: 0.1, and not 0.10000000149.
        value = float(str(value))
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        raise ArgumentError(f"{where}: it must be finite, not {value}")
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {name: plain(one, f"{where}[{name!r}]") for name, one in named(value, where).items()}
    if isinstance(value, (set, frozenset)):
        values = plain(list(value), where)
        return sorted(values, key=lambda one: (isinstance(one, str), one))
    if is_list(value):
        return [plain(one, f"{where}[{i}]") for i, one in enumerate(listed(value, where))]
    if callable(value):
        raise ArgumentError(
            f"{where}: a function cannot go into a suite; write an expression as text, "
            "such as 'N % VEC == 0'"
        )
    raise ArgumentError(f"{where}: pass a number, text, a list or a dict, not {kind_of(value)}")


def is_list(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))


def listed(value: Any, where: str) -> list[Any]:
    """A single value counts as a list of one."""
    if not is_list(value):
        return [value]
    values = list(itertools.islice(value, MOST_VALUES + 1))
    if len(values) > MOST_VALUES:
        raise ArgumentError(f"{where}: it has more than the limit of {MOST_VALUES} values")
    return values


def named(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ArgumentError(f"{where}: pass a dict, not {kind_of(value)}")
    for name in value:
        if not isinstance(name, str):
            raise ArgumentError(f"{where}: its keys must be text, not {name!r}")
    return dict(value)


def absolute_path(value: object, where: str) -> str:
    if not isinstance(value, (str, os.PathLike)):
        raise ArgumentError(f"{where}: pass a path, not {kind_of(value)}")
    path = os.fsdecode(value)
    if not path:
        raise ArgumentError(f"{where}: the path is empty")
    folder, name = os.path.split(os.path.expanduser(path))
    # A link to a file stays, since its headers are looked for beside the link.
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def kind_of(value: object) -> str:
    return "None" if value is None else f"a value of type {type(value).__name__}"
