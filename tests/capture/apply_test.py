"""`lwstune apply`. A layer below lwstune's shows the local sizes that reach the driver."""

import json
import unittest

from harness import ROOT
from program_harness import SCALE, ProgramTest

OWN, TUNED = 4, 32


class ApplyTest(ProgramTest):
    def tune_to(self, size):
        """Timing cannot choose a known winner, so it is put in afterwards."""
        self.tune_capture()
        self.edit_database(lambda device, entry: entry.update(lws=size and [size, 1, 1]))

    def edit_database(self, edit):
        database = json.loads(self.read("db.json"))
        for entry in database["devices"][0]["entries"].values():
            edit(database["devices"][0], entry)
        self.write("db.json", json.dumps(database))

    def apply(self, *args, command="apply"):
        plain = self.plain_output()
        self.env.update(OPENCL_LAYERS=str(ROOT / "tests/capture/libspy_layer.so"), SPY_LOG="spy")
        self.write("spy", "")
        done = self.through(command, "--db", "db.json", *args)
        del self.env["OPENCL_LAYERS"]
        self.assertEqual(done.stdout, plain)
        self.said = done.stderr
        return [int(size) for size in self.read("spy").split()]

    def test_only_an_exact_hit_is_changed(self):
        self.program(SCALE)
        self.capture()
        self.tune_to(TUNED)
        self.program(
            SCALE,
            """
            launch(scale, [x, y, TWO], (128,), (4,))
            launch(scale, [x, y, TWO], (256,), (8,))
            launch(scale, [y, y, TWO], (256,), (4,))
            launch(scale, [buffer(floats(260)), buffer(floats(260)), TWO], (256,), (4,), (4,))
            for program in build(SOURCE + " "), build(SOURCE, "-DSTEP=2"), build(SOURCE):
                launch(kernel(program, "scale"), [x, y, struct.pack("f", 3)], (256,), (4,))
            show(y, 1024)
            """,
        )
        for way in "layer", "stand-in":
            self.assertEqual(self.apply("--via", way), [TUNED] * 3 + [4, 8, 4, 4, 4, 4, TUNED])
            self.assertIn("10 launches: 4 hits, 6 misses", self.said)
        self.assertEqual(self.apply(command="profile").count(TUNED), 4)

    def test_another_device_or_driver_or_a_refusal_gets_the_programs_size(self):
        self.program(SCALE)
        self.capture()
        self.tune_to(None)
        self.assertEqual(self.apply(), [0] * 3)
        self.edit_database(lambda device, entry: entry.update(lws=[TUNED]))
        tuned = self.read("db.json")
        for edit, reason in [
            (lambda device, entry: device.update(name="other"), "another device"),
            (lambda device, entry: device.update(driver="0"), "another driver"),
            (lambda device, entry: entry.update(device_version="0"), "another driver"),
            (lambda device, entry: entry.update(lws=[48]), "48 was refused"),
        ]:
            self.edit_database(edit)
            self.assertEqual(self.apply(), [OWN] * 3)
            self.assertIn(reason, self.said)
            self.write("db.json", tuned)
        self.env["SPY_REFUSES"] = str(TUNED)
        self.assertEqual(self.apply(), [OWN] * 3)
        self.assertRegex(self.said, "32 was refused\n3 launches: 0 hits")

    def test_a_size_that_was_tuned_for_an_edited_case_is_not_used(self):
        self.program(SCALE)
        self.capture()
        (case,) = self.cases()
        for edit in [
            {"params": {"STEP": [1]}},
            {"define": {"STEP": 1}},
            {"options": "-DSTEP=1"},
            {"tolerance": 0.5},
        ]:
            self.suite({**case, **edit}, name="out/suite.json")
            self.tune_to(TUNED)
            self.assertEqual(self.apply(), [OWN] * 3, edit)
            self.assertIn("edited after the capture", self.said)
        self.suite(case, {**case, "name": "mine", "params": {"STEP": [1]}}, name="out/suite.json")
        self.tune_to(TUNED)
        self.assertEqual(self.apply(), [TUNED] * 3)

    def test_a_kernel_that_depends_on_its_size_keeps_it_whatever_the_database_says(self):
        self.program('launch(kernel(build(SOURCE), "add_lane"), [y], (256,), (4,)); show(y, 1024)')
        self.capture()
        self.tune_to(TUNED)
        self.assertEqual(self.apply(), [OWN])
        self.assertIn("must keep its local size", self.said)

    def test_a_cached_binary_hits_and_a_changed_header_misses(self):
        self.write("step.h", "#define STEP 1\n")
        self.program("""
            program = build('#include "step.h"' + SOURCE, "-I.", cache="bin")
            launch(kernel(program, "scale"), [x, y, TWO], (256,), (4,))
            show(y, 1024)
            """)
        self.capture()
        self.tune_to(TUNED)
        self.assertEqual(self.apply(), [TUNED])
        (stored,) = (self.folder / "cache/lwstune/sources").iterdir()
        stored.write_bytes(stored.read_bytes()[:-1] + b"!")
        self.assertEqual(self.apply(), [OWN])
        self.assertIn("its source is not known", self.said)

        self.program(self.read("program.py").replace(', cache="bin"', ""))
        self.assertEqual(self.apply(), [TUNED])
        self.write("step.h", "#define STEP 2\n")
        self.assertEqual(self.apply(), [OWN])


if __name__ == "__main__":
    unittest.main()
