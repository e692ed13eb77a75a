"""The files of one call's suite: those that it writes, and the user's own that it names."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

SUITE = "suite.json"
FOLDER = "files"
DESCRIPTION = "Written by lwstune.tune_kernel, which replaces this file and the folder files/."


@dataclass(frozen=True)
class UserPath:
    """A file or a folder of the user's. A kept suite names its copy instead."""

    path: str


class Files:
    def __init__(self) -> None:
        # By name in the suite: the Python argument, and what to write.
        self.arguments: dict[str, str] = {}
        self._contents: dict[str, bytes | NDArray[Any]] = {}
        self._names: dict[object, str] = {}

    def add_source(self, text: bytes, where: str) -> str:
        return self._add(text, text, "inline_source", ".cl", where)

    def add_array(self, array: NDArray[Any], identity: object, stem: str, where: str) -> str:
        """Variants must name one file for the data that they share, so `identity` has one name."""
        return self._add(identity, array, stem, ".npy", where)

    def write(self, folder: Path) -> None:
        (folder / FOLDER).mkdir()
        for name, contents in self._contents.items():
            if isinstance(contents, bytes):
                (folder / name).write_bytes(contents)
            else:
                np.save(folder / name, contents, allow_pickle=False)

    def _add(
        self, identity: object, contents: bytes | NDArray[Any], stem: str, suffix: str, where: str
    ) -> str:
        if identity not in self._names:
            name = f"{FOLDER}/{stem}{suffix}"
            if name in self._contents:
                name = f"{FOLDER}/{stem}_{len(self._contents)}{suffix}"
            self._names[identity] = name
            self._contents[name] = contents
            self.arguments[name] = where
        return self._names[identity]


def suite_text(case: dict[str, Any], locate: Callable[[str], str] = os.fspath) -> str:
    suite = {"description": DESCRIPTION, "cases": [case]}
    return json.dumps(suite, indent=1, default=lambda one: locate(one.path)) + "\n"
