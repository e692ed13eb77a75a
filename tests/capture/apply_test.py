"""`lwstune apply`. A layer below lwstune's shows the local sizes that reach the driver."""

import json
import shutil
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

    def test_a_macro_counts_as_the_programs_driver_has_it(self):
        self.program("""
            for name in "as_uint", "LANED":
                source = f'''kernel void k(global int* y, int mode) {{
                #ifdef {name}
                  if (mode) y[get_global_id(0)] = get_local_id(0);
                #endif
                  y[get_global_id(0)] += 1;
                }}'''
                launch(kernel(build(source), "k"), [y, bytes(4)], (256,), (4,))
            show(y, 1024)
            """)
        self.assertRegex(self.capture().stderr, "kept: it uses get_local_id\n.* searched\n")
        self.tune_to(TUNED)
        self.assertEqual(self.apply(), [OWN, TUNED])
        for flags in "-DLANED", "-cl-fast-relaxed-math":
            self.env["POCL_EXTRA_BUILD_FLAGS"] = flags
            self.assertEqual(self.apply(), [OWN, OWN])

    def test_what_an_earlier_release_searched_is_judged_again(self):
        shutil.copytree(ROOT / "tests/capture/unsafe_capture", self.folder / "out")
        shutil.copy(self.folder / "out/program.py", self.folder)
        self.tune_to(TUNED)
        self.assertEqual(self.apply(), [OWN, OWN, OWN, OWN, TUNED])
        for reason in "get_local_id", "depends on data", "-cl-fast-relaxed-math", "these values":
            self.assertIn(reason, self.said)
        done = self.through("capture", "--out", "again")
        self.assertIn("5 cases, 2 with a local size to search", done.stderr)

    def test_a_hit_needs_the_scalars_that_decided_where_the_kernel_stored(self):
        spread = """
            source = '''kernel void spread(global int* y, int stride, int add) {
              y[get_global_id(0) * stride] = get_global_id(0) + add;
            }'''
            for stride, add in %s:
                args = [y, struct.pack("i", stride), struct.pack("i", add)]
                launch(kernel(build(source), "spread"), args, (64,), (4,))
            """
        for stride in 1, 2:
            self.program(spread % [(stride, 0)])
            self.capture()
            self.tune_to(TUNED)
        self.program(spread % [(1, 5), (0, 0), (2, 5), (3, 0)])
        self.assertEqual(self.apply(), [TUNED, OWN, TUNED, OWN])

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
