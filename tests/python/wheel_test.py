"""The installed wheel: what it holds, and that its command behaves as the plain program does."""

import importlib.metadata
import json
import os
import platform
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
import unittest
from pathlib import Path

from lwstune._program import program_path
from lwstune._version import __version__

TREE = Path(__file__).resolve().parents[2]
COMMAND = str(Path(sysconfig.get_path("scripts")) / "lwstune")
BOTH_WAYS = ([COMMAND], [sys.executable, "-m", "lwstune"])
ONE_CASE = ["tune", "quick", "--filter", "flatten", "--device", "cpu", "--mode", "rapid"]


class WheelTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *command: str, **variables: str) -> "subprocess.CompletedProcess[str]":
        environment = {**os.environ, **variables}
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=120
        )

    def succeed(self, *command: str, **variables: str) -> str:
        done = self.start(*command, **variables)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def script(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def test_the_package_and_its_program_have_the_trees_version(self) -> None:
        version = (TREE / "VERSION").read_text().strip()
        self.assertEqual(__version__, version)
        self.assertEqual(importlib.metadata.version("lwstune"), version)
        for command in BOTH_WAYS:
            self.assertRegex(self.succeed(*command, "--version"), f"^lwstune {version} ")

    def test_the_tag_names_the_processor_and_only_numpy_is_required(self) -> None:
        wheel = importlib.metadata.distribution("lwstune")
        tag = rf"Tag: py3-none-manylinux_2_\d+_{platform.machine()}\n"
        self.assertRegex(wheel.read_text("WHEEL") or "", tag)
        self.assertEqual([r for r in wheel.requires or [] if "extra" not in r], ["numpy"])

    def test_it_carries_its_libraries_and_their_licences_but_no_driver(self) -> None:
        bundle = program_path().parent
        self.assertIn(Path(sys.prefix), bundle.parents)
        loaded = self.succeed("ldd", str(bundle / "bin/lwstune"))
        for library in ("fmt", "hwy", "re2"):
            self.assertIn(f"=> {bundle}/bin/../lib/lwstune/lib{library}.so", loaded)
            self.assertTrue((bundle / f"licences/lib{library}-dev").read_text())
        self.assertEqual([p.parent.name for p in bundle.rglob("*OpenCL*")], ["stand-in"])
        self.assertIn("cl:0", self.succeed(COMMAND, "devices"))

    def test_the_command_needs_nothing_on_the_path(self) -> None:
        self.assertIn("Geometric", self.succeed(COMMAND, *ONE_CASE, "--db", "d.json", PATH="/none"))

    def test_exit_codes_pass_through(self) -> None:
        for command in BOTH_WAYS:
            self.assertEqual(self.start(*command, "tune", "no such suite").returncode, 2)
            self.assertEqual(
                self.start(*command, "profile", "--", "sh", "-c", "exit 7").returncode, 7
            )

    def test_a_signal_to_the_command_stops_tuning_and_saves(self) -> None:
        for sent in (signal.SIGINT, signal.SIGTERM):
            database = self.folder / f"{sent.name}.json"
            with subprocess.Popen(
                [
                    COMMAND,
                    "tune",
                    "networks",
                    "--device",
                    "cpu",
                    "--mode",
                    "rapid",
                    "--db",
                    database,
                ],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            ) as tuning:
                while tuning.poll() is None and not list(self.folder.glob(f"{sent.name}.json")):
                    time.sleep(0.02)
                tuning.send_signal(sent)
                self.assertEqual(tuning.wait(), 128 + sent)
            self.assertTrue(json.loads(database.read_text())["devices"][0]["entries"])

    def test_a_closed_pipe_ends_the_command_as_it_does_the_program(self) -> None:
        read, write = os.pipe()
        os.close(read)
        self.addCleanup(os.close, write)
        self.assertEqual(subprocess.call([COMMAND, "list"], stdout=write), -signal.SIGPIPE)

    def test_python_leaves_nothing_in_the_programs_environment(self) -> None:
        show = self.script("show", 'echo "${LC_CTYPE-unset}" "$@"; grep SigIgn /proc/$$/status')
        for locale in ([], ["LC_CTYPE=C"]):
            bare = ["env", "-i", f"LWSTUNE_PROGRAM={show}", *locale]
            self.assertEqual(
                self.succeed(*bare, COMMAND, "a b", "-m"),
                self.succeed(*bare, str(show), "a b", "-m"),
            )

    def test_the_variable_may_name_the_command_itself_but_not_a_missing_file(self) -> None:
        self.assertIn(__version__, self.succeed(COMMAND, "--version", LWSTUNE_PROGRAM=COMMAND))
        done = self.start(COMMAND, "--version", LWSTUNE_PROGRAM="/no/such")
        self.assertEqual(done.returncode, 3)
        self.assertEqual(
            done.stderr, "lwstune: LWSTUNE_PROGRAM is '/no/such', which is not a program\n"
        )

    def test_it_tunes_on_a_board(self) -> None:
        home = self.folder / "board"
        home.mkdir()
        self.script(
            "ssh", f'for last; do :; done; cd {home}; exec env -i HOME={home} sh -c "$last"'
        )
        path = f"{self.folder}:{os.environ['PATH']}"
        said = self.succeed(COMMAND, *ONE_CASE, "--db", "d.json", "--on", "board", PATH=path)
        self.assertIn(f"Sending the {platform.machine()} bundle to board", said)
        self.assertTrue(list(home.glob(".cache/lwstune/bundles/*/lib/lwstune/libfmt*")))
        self.assertIn("flatten_f32", self.succeed(COMMAND, "db", "show", "d.json"))

    def test_both_of_its_libraries_see_another_programs_launch(self) -> None:
        (self.folder / "in.bin").write_bytes(bytes(64))
        program = [COMMAND, "run", "flatten", "--shape=1x4x2x2", "--input=in.bin", "--output=o.bin"]
        for way in ("layer", "stand-in"):
            said = self.succeed(COMMAND, "profile", "--via", way, "--", *program)
            self.assertIn("1 launch of 1 shape", said)
