"""A release's commands, flags and exit codes. README.md describes calls.json."""

import json
import re
import shlex
import signal
import subprocess
import unittest
from pathlib import Path

from release import ReleaseTest, flags_in

from harness import BINARY, FAKE_DRIVER

# Calls that need an upgrade step of CHANGELOG.md, with what the step adds to them.
UPGRADES = {
    "compare results/skipped.json results/history/run1.json --threshold 60%": " --allow-missing",
}


def steps(call):
    return [call, *call.get("then", [])]


def version_of(folder):
    return [int(part) for part in folder.name.split(".")]


class CommandsTest(ReleaseTest):
    def test_every_flag_is_in_the_help(self):
        for command, flags in self.load("flags.json").items():
            for ask in ("-h", "--help"):
                with self.subTest(command):
                    listed = flags_in(self.lwstune(*command.split(), ask).stdout)
                    self.assertEqual(set(flags.split()) - set(listed), set())

    def test_the_calls_leave_out_no_command_flag_or_exit_code(self):
        paths = self.release.parent.glob("*/calls.json")
        so_far = [path for path in paths if version_of(path.parent) <= version_of(self.release)]
        lists = [json.loads(path.read_text()) for path in so_far]
        calls = [step for listed in lists for call in listed for step in steps(call)]
        self.assertEqual({call.get("exit", 0) for call in calls}, {0, 1, 2, 3, 4, 130, 143})
        # Exit code 2 is also what an unknown flag gets.
        lines = [call["run"] + " " for call in calls if call.get("exit") != 2]
        for command, flags in self.load("flags.json").items():
            own = [line for line in lines if line.startswith(f"{command} " if command else "-")]
            used = set(re.split(r"[ =]", " ".join(own))) | {"-h", "--help"}
            self.assertTrue(own, command)
            self.assertEqual(set(flags.split()) - used, set(), command)

    def test_every_call(self):
        for call in self.load("calls.json"):
            with self.subTest(call["run"]):
                self.restore()
                for step in steps(call):
                    self.check(step)

    def files(self):
        paths = filter(Path.is_file, self.folder.rglob("*"))
        return {path: path.read_bytes() for path in paths if path.name != "log"}

    def launch(self, call):
        usual = dict(self.env)
        if call.get("commit"):
            git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
            for step in ("init -q", "add .", "commit -q -m all"):
                subprocess.run([*git, *step.split()], cwd=self.folder, check=True)
        if call.get("fake") is not False:
            self.use_fake(**call.get("fake", {}))
        if call.get("fake") is not False and not call.get("commit"):
            # With no ssh to be found, a call for a board ends once its flags have been taken.
            self.env["PATH"] = str(self.folder)
        for name, value in call.get("env", {}).items():
            self.env[name] = value.replace("$FAKE_DRIVER", str(FAKE_DRIVER))
        line = call["run"] + UPGRADES.get(call["run"], "")
        process = self.start(*shlex.split(line.replace("$LWSTUNE", shlex.quote(str(BINARY)))))
        self.env = usual
        return process

    def check(self, call):
        self.write("in", bytes((1 + index) % 256 for index in range(call.get("input", 0))))
        for name, text in call.get("files", {}).items():
            self.write(name, text)
        code = call.get("exit", 0)
        before = self.files() if code == 2 else {}
        process = self.launch(call)
        if "signal" in call:
            self.wait_until(lambda: re.search(call["when"], self.read("log")))
            process.send_signal(signal.Signals[call["signal"]])
        out, err = process.communicate(timeout=240)
        self.assertEqual(process.returncode, code, f"{call['run']}\n{out}{err}")
        if code == 2:
            self.assertTrue(err)
            self.assertEqual([path for path in before if path.read_bytes() != before[path]], [])

        def contents(name):
            streams = {"stdout": out, "stderr": err}
            return streams[name] if name in streams else self.read(name)

        for name, patterns in call.get("text", {}).items():
            for pattern in patterns:
                self.assertRegex(contents(name), pattern)
        for name, patterns in call.get("lacks", {}).items():
            for pattern in patterns:
                self.assertNotRegex(contents(name), pattern)
        for name, part in call.get("json", {}).items():
            self.assert_holds(json.loads(contents(name)), part, name)
        if "output" in call:
            self.assertEqual(list((self.folder / "out").read_bytes()), call["output"])


if __name__ == "__main__":
    unittest.main()
