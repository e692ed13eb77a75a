"""Finds the lwstune program."""

import os
import shutil
from pathlib import Path

PROGRAM_VARIABLE = "LWSTUNE_PROGRAM"


def program_path() -> Path:
    """Returns the program that LWSTUNE_PROGRAM names, or else the one inside this package.

    The path is absolute. Raises FileNotFoundError if there is no such program.
    """
    if named := os.environ.get(PROGRAM_VARIABLE):
        found = shutil.which(os.path.expanduser(named))
        if found is None:
            raise FileNotFoundError(f"{PROGRAM_VARIABLE} is {named!r}, which is not a program")
        return Path(found).absolute()
    launcher = Path(__file__).absolute().with_name("_bundle") / "lwstune"
    if not launcher.is_file():
        raise FileNotFoundError(
            f"there is no program in {launcher.parent}. Install lwstune's wheel, or name the "
            f"program in {PROGRAM_VARIABLE}; tools/build makes bazel-bin/cli/lwstune"
        )
    return launcher
