"""The program's messages in the caller's terms: Python's arguments, and no temporary file."""

from __future__ import annotations

import re
from pathlib import Path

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
_PHRASES = {
    "so it needs a count and the role in, out, inout or scratch, or else the role null": (
        "so pass an array, or None"
    ),
    "so it needs a value, or a struct's 'fields'": "so pass a numpy scalar, or a record",
    "so it needs a value": "so pass a numpy scalar, such as np.float32(2)",
    "so it needs a count and the role local": (
        "so pass {'role': 'local', 'type': 'f32', 'count': 'LWS_X'}, with its own type and count"
    ),
    "no buffer is out or inout, so there is no output to check": (
        "there is no output to check; mark one with lwstune.out(array) or lwstune.inout(array)"
    ),
    "what the suite gives": "what was passed",
    "A vector is aligned to its size, so give it a 'width'": (
        "Give the dtype those offsets and that itemsize"
    ),
    "the suite gives": "it was given",
    "an OpenCL kernel needs an OpenCL device, and `cpu` is the native one": (
        "device: it must be an OpenCL device; `lwstune devices` lists them, or says what to install"
    ),
    "source: source:": "source:",
    "the kernel does not compile": "source: it does not compile",
    "the source has no kernel": "kernel: the source has no",
}
_MISMATCH = re.compile(r"it is an? (.+?)(?:, which is made of (\w+))?, but the suite says (\w+)")


def in_callers_terms(message: str, files: Files, folder: Path, db: str) -> str:
    message = message.removeprefix("lwstune: ").replace(f"{folder}/", "")
    for name, argument in files.arguments.items():
        # A compiler's log reads better with a mark, as in "<source>:3:14: error".
        message = re.sub(rf"(\./)?{re.escape(name)}(?=:\d)", f"<{argument}>", message)
        message = message.replace(name, argument)
    # The rest is a compiler's log, which quotes the user's code.
    line, newline, rest = message.partition("\n")
    line = re.sub(rf"{re.escape(SUITE)}(: case 1)?( \([^)]*\))?: ", "", line)
    line = re.sub(r"(field 'args': )?\bargument (\d+)", r"args[\2]", line)
    line = re.sub(r"field '(\w+)'", lambda found: _KEYWORDS.get(found[1], found[1]), line)
    line = re.sub(r"^--([a-z-]+)", lambda found: found[1].replace("-", "_"), line)
    line = _MISMATCH.sub(_advise_on_type, line)
    for phrase, replacement in _PHRASES.items():
        line = line.replace(phrase, replacement)
    return ("db: " if line.startswith(db) else "") + line + newline + rest


def _advise_on_type(mismatch: re.Match[str]) -> str:
    declared, base, given = mismatch.groups()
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
