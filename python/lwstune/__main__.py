"""The `lwstune` command, and `python -m lwstune`.

The program replaces this process, so it has the terminal, the signals and the exit code to itself.
"""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from ._program import PROGRAM_VARIABLE, program_path

CANNOT_RUN = 3


def undo_python_startup() -> None:
    """Takes back what the program, and any that it runs, would otherwise inherit from Python."""
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    # In the C locale, Python sets LC_CTYPE (PEP 538).
    try:
        first_environment = Path("/proc/self/environ").read_bytes()
    except OSError:
        return
    os.environ.pop("LC_CTYPE", None)
    for entry in first_environment.split(b"\0"):
        name, _, value = entry.partition(b"=")
        if name == b"LC_CTYPE":
            os.environb[name] = value


def main() -> NoReturn:
    try:
        program = program_path()
        # If the variable names this very command, it would start itself for ever.
        os.environ.pop(PROGRAM_VARIABLE, None)
        undo_python_startup()
        os.execv(program, [str(program), *sys.argv[1:]])
    except OSError as error:
        print(f"lwstune: {error}", file=sys.stderr)
        sys.exit(CANNOT_RUN)


if __name__ == "__main__":
    main()
