"""Reads a model without its weights.

Protobuf can only parse a whole message, which for inline weights takes twice the file's size in
memory. So the file is mapped, and copied field by field without the data of its large tensors.
"""

from __future__ import annotations

import contextlib
import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from .errors import InputError

# A message up to this size is kept whole. It holds any tensor that shape inference needs.
SMALL_BYTES = 16 << 10
MAX_DEPTH = 100
MAX_FIELD_NUMBER = (1 << 29) - 1
VARINT, FIXED64, LENGTH_DELIMITED, FIXED32 = 0, 1, 2, 5


def read_model(path: Path) -> onnx.ModelProto:
    """Returns the model. A large tensor has its name, type and shape, and no data."""
    try:
        with contents_of(path) as data:
            if data[:23] == b"version https://git-lfs":
                raise InputError("this is a Git LFS pointer; `git lfs pull` fetches the model")
            if data[4:8] == b"ORTM":
                raise InputError("this is in ONNX Runtime's own format; give the .onnx file")
            light = without_weights(data, 0, len(data), onnx.ModelProto.DESCRIPTOR)
        model = onnx.ModelProto.FromString(light)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error
    except DecodeError as error:
        raise InputError("this is not a binary ONNX model, or it is cut short") from error
    if not model.HasField("graph"):
        raise InputError("this is not an ONNX model: it has no graph")
    if not model.opset_import and model.ir_version >= 3:
        raise InputError("this model is incomplete: it names no operator set")
    return model


@contextlib.contextmanager
def contents_of(path: Path) -> Iterator[bytes | mmap.mmap]:
    with path.open("rb") as file, contextlib.ExitStack() as stack:
        data: bytes | mmap.mmap
        try:
            data = stack.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except (OSError, ValueError):  # A pipe, or an empty file.
            data = file.read(onnx.checker.MAXIMUM_PROTOBUF)
        yield data


def without_weights(
    data: bytes | mmap.mmap, at: int, end: int, descriptor: Any, depth: int = 0
) -> bytes:
    """Returns the message in data[at:end], whose type the protobuf descriptor gives."""
    if end - at <= SMALL_BYTES:
        return data[at:end]
    if depth > MAX_DEPTH:
        raise DecodeError
    is_tensor = descriptor is onnx.TensorProto.DESCRIPTOR
    kept = bytearray()
    while at < end:
        start = at
        tag, after_tag = read_varint(data, at, end)
        payload, at = extent_of_value(data, tag & 7, after_tag, end)
        field = descriptor.fields_by_number.get(min(tag >> 3, MAX_FIELD_NUMBER))
        if tag >> 3 == 0:
            raise DecodeError
        if field is None or (is_tensor and field.name not in ("name", "dims", "data_type")):
            continue
        if field.message_type is not None and tag & 7 == LENGTH_DELIMITED:
            inner = without_weights(data, payload, at, field.message_type, depth + 1)
            kept += data[start:after_tag] + varint_of(len(inner)) + inner
        else:
            kept += data[start:at]
    return bytes(kept)


def extent_of_value(data: bytes | mmap.mmap, wire_type: int, at: int, end: int) -> tuple[int, int]:
    if wire_type == VARINT:
        length = read_varint(data, at, end)[1] - at
    elif wire_type == LENGTH_DELIMITED:
        length, at = read_varint(data, at, end)
    elif wire_type in (FIXED32, FIXED64):
        length = 4 if wire_type == FIXED32 else 8
    else:
        raise DecodeError
    if at + length > end:
        raise DecodeError
    return at, at + length


def read_varint(data: bytes | mmap.mmap, at: int, end: int) -> tuple[int, int]:
    """Returns the number, and where the next thing starts."""
    number = 0
    for index, byte in enumerate(data[at : min(at + 10, end)]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number, at + index + 1
    raise DecodeError


def varint_of(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])
