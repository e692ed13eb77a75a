"""The program's messages in the caller's terms: Python's arguments, and no temporary file."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ._arrays import DTYPES
from ._files import SUITE, Files

_NUMPY_TYPES = {
    "char": "int8",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
}
_KEYWORDS = {"global": "global_size", "local": "local_size"}
_OTHER_LAYOUT = "it is a {declared}, which has {wanted}, but what was passed has {given}"
# By a mistake's cause, in place of the words for the author of a suite.
_WORDINGS = {
    "needs_buffer": "{text}, so pass an array, or None",
    "needs_struct": "{text}, so pass a numpy scalar, or a record",
    "needs_scalar": "{text}, so pass a numpy scalar, such as np.float32(2)",
    "needs_local": "{text}, so pass {{'role': 'local', 'type': 'f32', 'count': 'LWS_X'}}, with its "
    "own type and count",
    "no_output": "there is no output to check; mark one with lwstune.out(array) or "
    "lwstune.inout(array), or give a function's `returns`",
    "wrong_size": _OTHER_LAYOUT,
    "wrong_layout": _OTHER_LAYOUT + ". Give the dtype those offsets and that itemsize",
    "wrong_image": "it is an {declared}, but it was given an {given}",
    "needs_opencl": "it must be an OpenCL device; `lwstune devices` lists them, or says what to "
    "install",
    "does_not_compile": "it does not compile:\n{log}",
}
# The argument to blame, where the program's path has none.
_CULPRITS = {"needs_opencl": "device", "does_not_compile": "source", "no_such_kernel": "kernel"}

# As base/diagnostic.h has it. Only "text" is always there.
Diagnostic = dict[str, Any]


def in_callers_terms(message: str | Diagnostic, files: Files, folder: Path, db: str) -> str:
    text = _renamed(message if isinstance(message, str) else _worded(message), files, folder)
    return ("db: " if text.startswith(db) else "") + text


def _worded(mistake: Diagnostic) -> str:
    cause, facts, path = mistake.get("cause", ""), mistake.get("facts", {}), mistake.get("path", [])
    steps = []
    for step, following in zip(path, [*path[1:], {}]):
        if step["kind"] == "flag":
            steps.append(step["name"].lstrip("-").replace("-", "_"))
        elif step["kind"] != "field":
            steps.append(step["name"])
        elif following.get("kind") != "argument" and cause != "extra_argument":
            steps.append(_KEYWORDS.get(step["name"], step["name"]))
    if cause in _CULPRITS:
        steps.append(_CULPRITS[cause])
    if cause == "wrong_type":
        text = _advise_on_type(**facts)
    elif cause in _WORDINGS:
        text = _WORDINGS[cause].format(text=mistake["text"], **facts)
    else:
        text = mistake["text"] + mistake.get("advice", "")
    return ": ".join([*steps, text])


def _renamed(message: str, files: Files, folder: Path) -> str:
    """With the caller's names for the files and the arguments of the suite that was written."""
    message = message.replace(f"{folder}/", "")
    for name, argument in files.arguments.items():
        # A compiler's log reads better with a mark, as in "<source>:3:14: error".
        message = re.sub(rf"(\./)?{re.escape(name)}(?=:\d)", f"<{argument}>", message)
        message = message.replace(name, argument)
    # The rest is a compiler's log, which quotes the user's code.
    line, newline, rest = message.partition("\n")
    line = re.sub(rf"{re.escape(SUITE)}(: case 1)?( \([^)]*\))?: ", "", line)
    line = re.sub(r"\bargument (\d+)", r"args[\1]", line)
    # A file that stands for `source` is named after that field.
    return line.replace("source: source:", "source:") + newline + rest


def _advise_on_type(declared: str, base: str, given: str) -> str:
    text = f"the kernel takes {declared}, but was given {DTYPES.get(given, given)}"
    parts = re.fullmatch(r"(u|unsigned )?([a-z]+?)(\d*) ?(\*?)", base or declared)
    if parts is None or parts[2] not in _NUMPY_TYPES:
        return text
    wanted = f"np.{'u' if parts[1] else ''}{_NUMPY_TYPES[parts[2]]}"
    if "*" in declared:
        return f"{text}; pass array.astype({wanted}), or array.view({wanted}) for the same bytes"
    if parts[3]:
        return f"{text}; pass {{'type': {wanted}, 'value': [...]}} with {parts[3]} values"
    return f"{text}; pass {wanted}(value)"
