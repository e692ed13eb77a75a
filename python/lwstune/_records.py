"""A record's dtype as a struct's `fields`, so that the program holds it against the kernel's."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from . import _arrays
from ._errors import ArgumentError

# As pyopencl names the fourth lane of a float3.
_PADDING = re.compile(r"(.*\.)?padding\d+")
# The program's limit. A larger record is compared as its bytes.
_MOST_MEMBERS = 1024


def layout_of(dtype: np.dtype[Any], where: str) -> dict[str, Any]:
    fields = []
    end = 0
    for name, offset, member in _arrays.members_of(dtype):
        if member.itemsize == 0:
            continue
        if offset < end:
            raise ArgumentError(
                f"{where}: its member {name} overlaps another; view it with one member of each "
                "union"
            )
        end = offset + member.itemsize
        number = _arrays.type_name(member.base, where)
        count = member.itemsize // _arrays.DTYPES[number].itemsize
        field = {"name": name, "type": number, "count": count, "offset": offset}
        fields.append({**field, "check": "none"} if _PADDING.fullmatch(name) else field)
    if not 0 < len(fields) <= _MOST_MEMBERS:
        fields = [{"type": "u8", "count": dtype.itemsize, "offset": 0, "tolerance": 0}]
    return {"fields": fields, "bytes": dtype.itemsize}


def by_value(stored: bytes, dtype: np.dtype[Any], where: str) -> dict[str, Any]:
    layout = layout_of(dtype, where)
    for field in layout["fields"]:
        values = np.frombuffer(
            stored, _arrays.DTYPES[field["type"]], field["count"], field["offset"]
        )
        if not np.isfinite(values).all():
            return as_bytes(stored)
        for of_buffers in ("check", "tolerance"):
            field.pop(of_buffers, None)
        field["value"] = values.tolist()
    return layout


def as_bytes(stored: bytes) -> dict[str, Any]:
    """For infinity and NaN, which JSON lacks."""
    return {"fields": [{"type": "u8", "count": len(stored), "value": list(stored)}]}
