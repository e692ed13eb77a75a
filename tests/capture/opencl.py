"""Just enough OpenCL for the programs that the tests put lwstune in front of."""

import ctypes
import hashlib
import os
import struct
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64
from typing import Any

library = ctypes.CDLL(os.environ.get("OPENCL_NAME", "libOpenCL.so.1"))
COPY_HOST_PTR = 1 << 5


class Handle(ctypes.c_void_p):
    pass


def status(name: str, *args: Any) -> int:
    return int(getattr(library, "cl" + name)(*args))


def call(name: str, *args: Any) -> None:
    code = status(name, *args)
    assert code == 0, f"cl{name}: {code}"


def create(name: str, *args: Any) -> Handle:
    function = getattr(library, "clCreate" + name)
    function.restype = Handle
    handle: Handle = function(*args, None)
    return handle


def sizes(*values: int) -> Any:
    return (c_size_t * len(values))(*values) if values else None


platform, device = Handle(), Handle()
call("GetPlatformIDs", 1, byref(platform), None)
call("GetDeviceIDs", platform, c_uint64(0xFFFFFFFF), 1, byref(device), None)
context = create("Context", None, 1, byref(device), None, None)


def new_queue(properties: int = 0) -> Handle:
    return create("CommandQueue", context, device, c_uint64(properties))


queue = new_queue()


def from_source(source: str) -> Handle:
    return create("ProgramWithSource", context, 1, byref(ctypes.c_char_p(source.encode())), None)


def build(source: str, options: str = "", cache: str = "") -> Handle:
    """With `cache`, it keeps the binary in that file, and prefers it to the source."""
    program = Handle()
    if os.path.exists(cache):
        with open(cache, "rb") as file:
            binary = file.read()
        pointer = byref(ctypes.c_char_p(binary))
        program = create(
            "ProgramWithBinary", context, 1, byref(device), sizes(len(binary)), pointer, None
        )
    is_cached = bool(program)
    program = program or from_source(source)
    call("BuildProgram", program, 0, None, options.encode(), None, None)
    if cache and not is_cached:
        size = c_size_t()
        call("GetProgramInfo", program, 0x1165, c_size_t(8), byref(size), None)
        room = ctypes.create_string_buffer(size.value)
        call("GetProgramInfo", program, 0x1166, c_size_t(8), sizes(ctypes.addressof(room)), None)
        with open(cache, "wb") as file:
            file.write(room.raw)
    return program


def kernel(program: Handle, name: str) -> Handle:
    return create("Kernel", program, name.encode())


def floats(count: int, start: float = 1) -> bytes:
    return struct.pack(f"{count}f", *(start + i for i in range(count)))


def buffer(data: bytes, flags: int = 0) -> Handle:
    return create("Buffer", context, c_uint64(flags | COPY_HOST_PTR), c_size_t(len(data)), data)


def blank_buffer(length: int, flags: int) -> Handle:
    return create("Buffer", context, c_uint64(flags), c_size_t(length), None)


def sub_buffer(whole: Handle, start: int, length: int) -> Handle:
    return create("SubBuffer", whole, c_uint64(0), 0x1220, sizes(start, length))


def image(data: bytes, width: int, height: int) -> Handle:
    """Of RGBA bytes that stand for fractions."""
    rgba_unorm8 = (c_uint * 2)(0x10B5, 0x10D2)
    extents = map(c_size_t, (width, height, 0))
    return create("Image2D", context, c_uint64(COPY_HOST_PTR), rgba_unorm8, *extents, data)


def launch(
    kernel: Handle,
    args: list[Any],
    size: tuple[int, ...],
    local: tuple[int, ...] = (),
    offset: tuple[int, ...] = (),
    on: Handle = queue,
    after: Handle | None = None,
) -> Handle:
    """An argument is a handle, bytes by value, or the size of some local memory."""
    for index, arg in enumerate(args):
        if isinstance(arg, int):
            call("SetKernelArg", kernel, index, c_size_t(arg), None)
        else:
            call("SetKernelArg", kernel, index, c_size_t(len(bytes(arg))), bytes(arg))
    event = Handle()
    waits = (0, None) if after is None else (1, byref(after))
    shape = (len(size), sizes(*offset), sizes(*size), sizes(*local))
    call("EnqueueNDRangeKernel", on, kernel, *shape, *waits, byref(event))
    return event


def show(memory: Handle, length: int, on: Handle = queue) -> None:
    data = ctypes.create_string_buffer(length)
    call("Finish", on)
    call(
        "EnqueueReadBuffer",
        on,
        memory,
        c_int(1),
        c_size_t(0),
        c_size_t(length),
        data,
        0,
        None,
        None,
    )
    print(hashlib.sha256(data.raw).hexdigest(), flush=True)
