"""A temporary folder in which the program runs, and which nothing leaves behind."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from ._errors import ArgumentError, DeviceError, Error
from ._program import program_path

# It waits until no process holds its input open: Python may be killed, as by a notebook's restart.
_REMOVE_WHEN_ABANDONED = 'read -r _; rm -rf -- "$1"'
_BAD_INPUT = 2
_INTERRUPTED = (128 + signal.SIGINT, -signal.SIGINT)
# They may name a file relative to the caller's working folder.
_PATH_VARIABLES = ("OCL_ICD_VENDORS", "LWSTUNE_OPENCL_LIBRARY", "POCL_CACHE_DIR", "TMPDIR")


@dataclass(frozen=True)
class Workspace:
    folder: Path
    _lifeline: int

    def run(
        self,
        arguments: list[str],
        on_event: Callable[[str, Any], None],
        reword: Callable[[Any], str],
    ) -> None:
        """Passes on the program's events, and raises its failure.

        The program runs in the folder, so that a source has the same name in every call, and the
        driver's cache of compiled programs serves.
        """
        mistake = None
        with open(self.folder / "messages", "w+", encoding="utf-8", errors="replace") as messages:
            with subprocess.Popen(
                [os.path.abspath(program_path()), *arguments],
                cwd=self.folder,
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=messages,
                pass_fds=[self._lifeline],
            ) as process:
                try:
                    for line in process.stdout or ():
                        # A driver may print there too.
                        if not line.startswith(b'{"') or not line.endswith(b"}\n"):
                            continue
                        event, value = json.loads(line).popitem()
                        if event == "error":
                            mistake = value
                        else:
                            on_event(event, value)
                except BaseException:
                    _stop(process)
                    raise
            messages.seek(0)
            before, _, failure = ("\n" + messages.read()).partition("\nlwstune: ")
        for text in before.splitlines():
            if text.startswith("warning: "):
                on_event("warning", {"text": text.removeprefix("warning: ")})
        if process.returncode in _INTERRUPTED:
            raise KeyboardInterrupt
        if process.returncode != 0:
            kind: type[Error] = ArgumentError if process.returncode == _BAD_INPUT else DeviceError
            ending = f"the program ended with status {process.returncode}{before}"
            raise kind(reword(mistake or failure or ending).rstrip())


@contextlib.contextmanager
def workspace() -> Iterator[Workspace]:
    with contextlib.ExitStack() as cleanup:
        folder = os.path.realpath(tempfile.mkdtemp(prefix="lwstune-"))
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        remover = subprocess.Popen(
            ["/bin/sh", "-c", _REMOVE_WHEN_ABANDONED, "sh", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        cleanup.enter_context(remover)
        cleanup.callback(remover.kill)
        assert remover.stdin is not None
        yield Workspace(Path(folder), remover.stdin.fileno())


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Lets the program save its search, unless a second interrupt comes."""
    try:
        # Ctrl-C may have reached it too, and a second SIGINT would end it at once.
        process.terminate()
        process.communicate()
    finally:
        process.kill()
        process.wait()


def _environment() -> dict[str, str]:
    variables = dict(os.environ)
    for name in _PATH_VARIABLES:
        if os.path.exists(variables.get(name, "")):
            variables[name] = os.path.abspath(variables[name])
    return variables
