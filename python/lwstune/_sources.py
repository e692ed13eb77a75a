"""A kernel's sources, its options and the folders of its headers."""

from __future__ import annotations

import contextlib
import os
import re
from typing import Any

from ._errors import ArgumentError
from ._files import Files, UserPath
from ._values import absolute_path, kind_of, listed, plain

_INCLUDE_OPTION = re.compile(r"""(?<!\S)-I\s*("[^"]*"|'[^']*'|\S+)\s*""")


def sources_of(value: object, files: Files, where: str) -> list[str | UserPath]:
    parts = listed(value, where)
    return [
        _source(part, files, where if part is value else f"{where}[{i}]")
        for i, part in enumerate(parts)
    ]


def split_options(value: object, where: str) -> tuple[str, list[str]]:
    """The options without their -I folders, and those folders.

    A folder among the options would make the entry stale wherever it has another name.
    """
    words: list[Any] = plain(listed("" if value is None else value, where), where)
    if not all(isinstance(word, str) for word in words):
        raise ArgumentError(f"{where}: pass text, or a list of texts")
    for i, word in enumerate(words):
        folder = word if i > 0 and words[i - 1] == "-I" else word.removeprefix("-I")
        # In a list, a folder's name may have spaces.
        if (folder != word or (i > 0 and words[i - 1] == "-I")) and os.path.isdir(folder):
            words[i] = word.replace(folder, f'"{folder}"')
    text = " ".join(words)
    folders = [folder.strip("\"'") for folder in _INCLUDE_OPTION.findall(text)]
    found = [os.path.realpath(folder) for folder in folders if os.path.isdir(folder)]
    return _INCLUDE_OPTION.sub("", text).strip(), found


def header_folders(include: object, from_options: list[str], where: str) -> list[UserPath]:
    """With the working folder last, since the program runs in another."""
    given = [] if include is None else listed(include, where)
    folders = [os.path.realpath(absolute_path(folder, where)) for folder in given] + from_options
    with contextlib.suppress(FileNotFoundError):
        folders.append(os.getcwd())
    return [UserPath(folder) for folder in dict.fromkeys(folders)]


def _source(value: object, files: Files, where: str) -> str | UserPath:
    part = text_or_path(value, where)
    return files.add_source(part, where) if isinstance(part, bytes) else UserPath(part)


def text_or_path(value: object, where: str) -> bytes | str:
    if isinstance(value, bytes):
        return value
    if isinstance(value, str) and re.search(r"[\n{;#]", value) and not os.path.isfile(value):
        return value.encode(errors="replace")
    if not isinstance(value, (str, os.PathLike)):
        raise ArgumentError(f"{where}: pass the code as text, or a path, not {kind_of(value)}")
    path = absolute_path(value, where)
    if not os.path.isfile(path):
        raise ArgumentError(f"{where}: {os.fspath(value)!r} is neither code nor a file")
    return path
