"""Keeps a call's suite in a folder that works on another machine."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

from ._errors import ArgumentError
from ._files import DESCRIPTION, FOLDER, SUITE, UserPath, suite_text

_COPIES = f"{FOLDER}/copies"


def require_replaceable(folder: Path, db: str | None) -> None:
    """Only an earlier kept suite may be replaced."""
    suite = folder / SUITE
    if folder.exists() and not folder.is_dir():
        raise ArgumentError(f"keep: {folder} is not a folder")
    if db is not None and (Path(db) == suite or Path(db).is_relative_to(folder / FOLDER)):
        raise ArgumentError(f"keep: the suite would replace the database {db}")
    if suite.is_file() and DESCRIPTION.encode() in suite.read_bytes():
        return
    for path in (suite, folder / FOLDER):
        if os.path.lexists(path):
            raise ArgumentError(f"keep: {path} is not from tune_kernel, and would be replaced")


def keep_suite(case: dict[str, Any], written: Path, used: list[str], folder: Path) -> None:
    """`written` has the call's own suite, and `used` is every file that the program reads for it.

    The user's files are copied with their places relative to each other, so that each `#include`
    finds what it does here.
    """
    theirs = [path for path in used if os.path.isabs(path)]
    for path in theirs:
        if Path(path).resolve().is_relative_to(folder.resolve() / FOLDER):
            raise ArgumentError(f"keep: {path} is an input too, and would be replaced")
    include: list[str] = []
    case = _with_used_folders(case, theirs, include)
    root = os.path.commonpath(
        [os.path.dirname(os.path.normpath(path)) for path in theirs] + include or ["/"]
    )

    def locate(path: str) -> str:
        return os.path.normpath(os.path.join(_COPIES, os.path.relpath(path, root)))

    folder.mkdir(parents=True, exist_ok=True)
    # First, since it marks the folder beside it as ours.
    (folder / SUITE).write_text(suite_text(case, locate), encoding="utf-8")
    if (folder / FOLDER).exists():
        shutil.rmtree(folder / FOLDER)
    shutil.copytree(written / FOLDER, folder / FOLDER, copy_function=_link_or_copy)
    for path in theirs:
        copy = folder / locate(path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    for path in include:
        (folder / locate(path)).mkdir(parents=True, exist_ok=True)


def _with_used_folders(fields: dict[str, Any], files: list[str], used: list[str]) -> dict[str, Any]:
    def is_used(folder: UserPath) -> bool:
        return any(Path(path).is_relative_to(folder.path) for path in files)

    fields = {**fields, "include": list(filter(is_used, fields["include"]))}
    used += [folder.path for folder in fields["include"]]
    if "variants" in fields:
        fields["variants"] = [_with_used_folders(one, files, used) for one in fields["variants"]]
    return fields


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
