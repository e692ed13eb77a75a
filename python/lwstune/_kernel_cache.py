"""`KernelCache`: a tuned kernel, built for pyopencl and ready to launch at any sizes."""

from __future__ import annotations

import functools
import itertools
import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from . import _c_library as c
from ._errors import ArgumentError, DeviceError, Error
from ._lookup import StrPath, whole_sizes
from ._results import Stage
from ._sources import text_or_path
from ._values import absolute_path, kind_of, listed


class ReadyKernel:
    """Built kernels and their launch. Call it with a queue and the kernel's arguments.

    `match` is "exact", "stale" or "selected" for this device's own tuning, "borrowed" for that of
    the device `borrowed_from`, or "baseline".
    """

    def __init__(self, cache: KernelCache, ready: c.Ready, match: str) -> None:
        self._cache = cache
        self._ready = ready
        self._launch = ready.launch
        self.match = match
        self.borrowed_from: str | None = ready.borrowed_from and ready.borrowed_from.decode()
        self.stages = tuple(map(_stage_from, self._launch.stages[: self._launch.stage_count]))

    def __del__(self) -> None:
        self._cache._library.lwstune_release(self._ready)

    @functools.cached_property
    def kernels(self) -> list[Any]:
        """A `pyopencl.Kernel` for each stage. Once this object has gone, others use them."""
        return [self._cache._wrapped(one) for one in self._ready.kernels[: len(self.stages)]]

    @property
    def variant(self) -> str:
        return str(self._launch.variant.decode())

    @property
    def options(self) -> str:
        return str(self._launch.options.decode())

    @property
    def params(self) -> dict[str, int]:
        """Those that are integers or flags."""
        return _values_in(self._launch.params)

    @property
    def counts(self) -> dict[str, int]:
        """The elements of each named argument whose length follows the launch."""
        return _values_in(self._launch.counts)

    def __call__(self, queue: Any, *arguments: object, wait_for: Any = None) -> Any:
        """Enqueues a case of one kernel, and returns its event."""
        if len(self.stages) > 1:
            raise ArgumentError(
                f"it has {len(self.stages)} stages: call set_arguments for each, and then enqueue"
            )
        self.set_arguments(*arguments)
        return self.enqueue(queue, wait_for=wait_for)

    def set_arguments(self, *arguments: object, stage: int = 0) -> None:
        """Each is what pyopencl takes: a buffer, a numpy scalar, LocalMemory and so on."""
        kernel, set_bytes = self.kernels[stage], c.opencl().clSetKernelArg
        if len(arguments) != kernel.num_args:
            name = self.stages[stage].kernel
            raise ArgumentError(f"{name} takes {kernel.num_args} arguments, not {len(arguments)}")
        handle = kernel.int_ptr
        for index, one in enumerate(arguments):
            # pyopencl takes as long as a launch to recognise a scalar. It still words any failure.
            if not isinstance(one, np.generic) or set_bytes(
                handle, index, one.nbytes, one.tobytes()
            ):
                kernel.set_arg(index, one)

    def enqueue(self, queue: Any, *, wait_for: Any = None) -> Any:
        """Enqueues the stages, each after the last, and returns the last one's event."""
        import pyopencl

        for kernel, stage in zip(self.kernels, self.stages):
            event = pyopencl.enqueue_nd_range_kernel(
                queue, kernel, stage.global_size, stage.lws, None, wait_for
            )
            wait_for = [event]
        return event

    def __repr__(self) -> str:
        return f"ReadyKernel(match={self.match!r}, options={self.options!r}, stages={self.stages})"


class KernelCache:
    """Builds each of a database's programs once, for the device of a `pyopencl.CommandQueue`.

    `db` is a path, or a database's contents as bytes. `binaries` names a folder that keeps up to
    `most_bytes` of built programs for the next start. Any thread may use it.
    """

    def __init__(
        self,
        db: StrPath | bytes,
        queue: Any,
        *,
        binaries: StrPath | None = None,
        most_bytes: int = 256 << 20,
    ) -> None:
        import pyopencl

        if not hasattr(queue, "context") or not hasattr(queue, "device"):
            raise ArgumentError(f"queue: pass a pyopencl.CommandQueue, not {kind_of(queue)}")
        folder = None if binaries is None else os.fsencode(absolute_path(binaries, "binaries"))
        library = self._library = c.library()
        if isinstance(db, bytes):
            database = library.lwstune_open_text(db, len(db))
        else:
            database = library.lwstune_open(os.fsencode(absolute_path(db, "db")))
        if not database:
            raise _failure(ArgumentError)
        self._cache = library.lwstune_open_cache(
            database, queue.context.int_ptr, queue.device.int_ptr, folder, most_bytes
        )
        library.lwstune_close(database)
        if not self._cache:
            raise _failure(DeviceError)
        # pyopencl takes far longer than a launch to wrap a kernel, and the same few recur.
        self._wrapped = functools.cache(pyopencl.Kernel.from_int_ptr)
        # At exit the driver may have gone first.
        closer = weakref.finalize(self, library.lwstune_close_cache, self._cache)
        closer.atexit = False  # type: ignore[misc]  # the stubs lack this property

    def get(
        self,
        name: str,
        sizes: Mapping[str, SupportsIndex] | None,
        source: StrPath | bytes | Sequence[StrPath | bytes],
        *,
        headers: Mapping[str, str] | None = None,
        include: StrPath | Sequence[StrPath] | None = None,
    ) -> ReadyKernel:
        """The best launch of the case `name` that fits the device at these sizes.

        `source` and `include` are as for `tune_kernel`, and `headers` has texts by the names that
        include them. Raises an ArgumentError if no launch is legal, or the code is not as tuned.
        """
        values = [c.Value(key.encode(), value) for key, value in whole_sizes(name, sizes).items()]
        ready = c.Ready()
        match = c.library().lwstune_get(
            self._cache,
            name.encode(),
            (c.Value * len(values))(*values),
            len(values),
            _source_for_c(source, headers, include),
            ready,
        )
        if match == c.ERROR:
            raise _failure(ArgumentError)
        return ReadyKernel(self, ready, c.MATCHES[match])

    def build_all(
        self,
        name: str,
        source: StrPath | bytes | Sequence[StrPath | bytes],
        *,
        headers: Mapping[str, str] | None = None,
        include: StrPath | Sequence[StrPath] | None = None,
    ) -> None:
        """Builds now what `get` needs at the tuned sizes and the covered ones."""
        whole_sizes(name, None)
        given = _source_for_c(source, headers, include)
        if c.library().lwstune_build_all(self._cache, name.encode(), given) == c.ERROR:
            raise _failure(ArgumentError)


def _failure(kind: type[Error]) -> Error:
    return kind(c.library().lwstune_error().decode(errors="replace"))


def _stage_from(stage: c.Stage) -> Stage:
    local = tuple(stage.local_size[: stage.dimensions])
    extents = tuple(stage.global_size[: stage.dimensions])
    return Stage(stage.kernel.decode(), extents, local if local[0] else None)


def _values_in(values: Iterable[c.Value]) -> dict[str, int]:
    named = itertools.takewhile(lambda one: one.name is not None, values)
    return {one.name.decode(): one.value for one in named}


def _source_for_c(source: object, headers: Mapping[str, str] | None, include: object) -> c.Source:
    if isinstance(source, str) and "\n" in source and headers is None and include is None:
        return _text_for_c(source)
    parts = [text_or_path(part, "source") for part in listed(source, "source")]
    paths = [part for part in parts if isinstance(part, str)]
    folders = [absolute_path(one, "include") for one in listed(include or [], "include")]
    texts = []
    # The library takes texts or files, so a mixture becomes texts.
    if len(paths) < len(parts):
        texts = [Path(part).read_bytes() if isinstance(part, str) else part for part in parts]
        folders, paths = [*map(os.path.dirname, paths), *folders], []
    named = [text.encode() for header in (headers or {}).items() for text in header]
    return c.Source(
        None,
        c.string_list(texts),
        c.string_list([*map(os.fsencode, paths)]),
        c.string_list(named),
        c.string_list([*map(os.fsencode, folders)]),
    )


@functools.lru_cache(maxsize=64)
def _text_for_c(text: str) -> c.Source:
    return c.Source(text.encode(errors="replace"))
