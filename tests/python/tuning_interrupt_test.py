"""Progress and interrupts in a terminal and in a notebook, and a caller that is killed."""

from __future__ import annotations

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable

from jupyter_client.manager import KernelManager

from tuning_support import TuningTest

PATIENCE_SECONDS = 60
# A hundred builds. The bar moves once a candidate has been timed.
LONG_CALL = """
import numpy as np, lwstune
source = "kernel void fill(global int* y) { y[get_global_id(0)] = 1 + P / 10000; }"
def call():
    lwstune.tune_kernel(source, "fill", [lwstune.out(np.empty(64, np.int32))], db="tuning.json",
                        global_size=64, local_size=8, params={"P": range(100)}, mode="exhaustive")
call()
"""


def candidates_saved() -> int:
    (device,) = json.loads(Path("tuning.json").read_text())["devices"]
    return len(device["searches"]["fill"]["trials"])


def percent_in(shown: str) -> int:
    return max(map(int, re.findall(r"\] +(\d+)%", shown)), default=0)


class InterruptTest(TuningTest):
    def start_in_terminal(self) -> tuple[subprocess.Popen[bytes], int]:
        terminal, theirs = pty.openpty()
        self.addCleanup(os.close, terminal)
        process = subprocess.Popen(
            [sys.executable, "-c", LONG_CALL], stderr=theirs, start_new_session=True
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        os.close(theirs)
        self.read_until(terminal, lambda shown: percent_in(shown) >= 2)
        return process, terminal

    def read_until(self, terminal: int, is_enough: Callable[[str], bool]) -> None:
        shown = ""
        while not is_enough(shown):
            self.assertTrue(select.select([terminal], [], [], PATIENCE_SECONDS)[0], shown)
            shown += os.read(terminal, 4096).decode()

    def test_ctrl_c_keeps_the_work(self) -> None:
        process, terminal = self.start_in_terminal()
        os.killpg(process.pid, signal.SIGINT)
        self.read_until(terminal, lambda shown: "The work is saved in tuning.json" in shown)
        self.assertEqual(process.wait(PATIENCE_SECONDS), -signal.SIGINT)
        self.assertGreaterEqual(candidates_saved(), 2)

    def test_a_killed_caller_leaves_no_files_and_no_search_running(self) -> None:
        process, _ = self.start_in_terminal()
        process.kill()
        # The folder goes only once the program has ended.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while any(self.temporary.iterdir()) and time.monotonic() < deadline:
            time.sleep(0.05)
        stored = Path("tuning.json")
        self.assertNotIn('"finished": true', stored.read_text() if stored.exists() else "")

    def test_a_notebook_shows_a_bar_and_goes_on_after_an_interrupt(self) -> None:
        os.environ["IPYTHONDIR"] = str(self.folder)
        manager = KernelManager(transport="ipc", connection_file=str(self.folder / "kernel.json"))
        manager.start_kernel()
        self.addCleanup(manager.shutdown_kernel, now=True)
        client = manager.blocking_client()
        client.start_channels()
        self.addCleanup(client.stop_channels)
        client.wait_for_ready(PATIENCE_SECONDS)
        saved = [0]
        for code in (LONG_CALL, "call()"):
            shown, is_interrupted = "", False
            client.execute(code, stop_on_error=False)
            while "ename" not in (
                content := client.get_iopub_msg(timeout=PATIENCE_SECONDS)["content"]
            ):
                shown += content["text"] if content.get("name") == "stdout" else ""
                if percent_in(shown) >= saved[-1] + 2 and not is_interrupted:
                    manager.interrupt_kernel()
                    is_interrupted = True
            self.assertEqual(content["ename"], "KeyboardInterrupt")
            self.assertIn("The work is saved", shown)
            client.get_shell_msg(timeout=PATIENCE_SECONDS)
            saved.append(candidates_saved())
        self.assertGreater(saved[2], saved[1])
