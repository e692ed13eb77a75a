"""`lookup`: a stored winner, for an application's launch."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, SupportsIndex, Union

from ._errors import ArgumentError
from ._files import Files
from ._messages import in_callers_terms
from ._progress import Progress
from ._results import Launch, launch_from
from ._sources import header_folders, sources_of, split_options
from ._values import absolute_path, kind_of, named, plain
from ._workspace import workspace

StrPath = Union[str, "os.PathLike[str]"]


def lookup(
    db: StrPath,
    name: str,
    sizes: Mapping[str, SupportsIndex] | None = None,
    *,
    device: object = None,
    source: StrPath | Sequence[StrPath] | None = None,
    options: str | Sequence[str] | None = None,
    include: StrPath | Sequence[StrPath] | None = None,
) -> Launch | None:
    """The winner that `db` holds for the case `name` at these `sizes`, or None. It tunes nothing.

    At sizes that the case covers but that were not tuned, it is the selector's choice.
    `device` is a `pyopencl.Device`, or as for `tune_kernel`. With `source`, and the `options` and
    `include` that it was tuned with, a winner for other source is a miss too.
    """
    database = absolute_path(db, "db")
    values = whole_sizes(name, sizes)
    name += "".join(f"_{size}={value}" for size, value in values.items())
    request = {"db": database, "config_id": name, "device": _identity_of(device)}
    files = Files()
    if source is not None:
        request["source"] = sources_of(source, files, "source")
        request["options"], folders = split_options(options, "options")
        request["include"] = header_folders(include, folders, "include")
    if not os.path.exists(database):
        return None

    found: list[Launch] = []

    def on_event(event: str, value: Any) -> None:
        if event == "launch":
            found.append(launch_from(value, values))
        else:
            Progress(is_wanted=False).warn(value["text"])

    with workspace() as space:
        files.write(space.folder)
        space.run(
            ["python-lookup", json.dumps(request, default=lambda one: one.path)],
            on_event,
            lambda mistake: in_callers_terms(mistake, files, space.folder, database),
        )
    return found[0] if found else None


def whole_sizes(name: object, sizes: object) -> dict[str, int]:
    """Checks a case's name and sizes, and returns those in the order of their names."""
    if not isinstance(name, str):
        raise ArgumentError(f"name: pass the case's name, not {kind_of(name)}")
    values = plain(named({} if sizes is None else sizes, "sizes"), "sizes")
    for size, value in values.items():
        if not isinstance(value, (int, float)) or value != int(value) or abs(value) >= 2**63:
            raise ArgumentError(f"sizes[{size!r}]: pass a whole number, not {value!r}")
    return {size: int(value) for size, value in sorted(values.items())}


def device_selector(device: object) -> str:
    """For `--device`."""
    identity = _identity_of(device)
    return identity if isinstance(identity, str) else identity["name"]


def _identity_of(device: Any) -> Any:
    """A selector, or a pyopencl device's fields as a database spells them."""
    if device is None or isinstance(device, str):
        return device or ""
    if not hasattr(device, "driver_version"):
        raise ArgumentError(
            "device: pass a pyopencl.Device, part of a device's name, or its place as in 'cl:0', "
            f"not {kind_of(device)}"
        )

    def spelled(text: str) -> str:
        return re.sub(rb"[^ -~]", b"?", text.strip().encode()).decode()

    return {
        "backend": "opencl",
        "name": spelled(device.name),
        "vendor": spelled(device.vendor),
        "driver": spelled(device.driver_version),
        "version": spelled(device.version),
        "compute_units": device.max_compute_units,
    }
