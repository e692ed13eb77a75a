"""`lwstune capture`, and the suites that it writes."""

import json
import shutil
import struct
import unittest

from harness import ROOT
from program_harness import SCALE, ProgramTest


def floats(values):
    return b"".join(struct.pack("f", value) for value in values)


class CaptureTest(ProgramTest):
    def data(self, arg):
        names = [arg["init"] and arg["init"]["file"], arg.get("expected")]
        names = [name for name in names if name is not None]
        return [name and (self.folder / "out" / name).read_bytes() for name in names]

    def reasons(self):
        return [case["captured"].get("keeps_local_size") for case in self.cases()]

    def test_a_suite_has_the_programs_data_and_runs_wherever_it_is_moved(self):
        self.program(
            SCALE,
            """
            program = build(SOURCE)
            launch(kernel(program, "add_lane"), [y], (256,))
            launch(kernel(program, "reverse"), [y, 32], (256,), (8,))
            show(y, 1024)
            """,
        )
        done = self.capture()
        self.assertEqual(done.stdout, self.plain_output())
        self.assertIn("holds the program's data", done.stderr)
        scale, add_lane, reverse = self.cases()
        x, y, a = scale["args"]
        self.assertEqual(self.data(x), [floats(range(1, 257))])
        self.assertEqual(self.data(y), [0, floats(range(2, 514, 2))])
        self.assertEqual(a, {"name": "a", "type": "f32", "value": 2})
        self.assertEqual((scale["captured"], scale["default"]), ({"launches": 3}, {"LWS_X": 4}))
        self.assertEqual((add_lane["local"], reverse["local"]), ("auto", [8]))
        self.assertEqual(
            self.reasons(), [None, "it uses get_local_id, through lane", "it uses local memory"]
        )
        for path in [self.folder / "out", *(self.folder / "out").rglob("*")]:
            self.assertEqual(path.stat().st_mode & 0o77, 0, path)

        shutil.move(self.folder / "out", self.folder / "moved here")
        suite = "moved here/suite.json"
        counts = json.loads(self.lwstune("check", suite, "--json").stdout)["cases"]
        self.assertEqual([case["candidates"] > 1 for case in counts], [True, False, False])
        self.lwstune("tune", suite, "--db", "db.json", "--mode", "rapid")
        self.lwstune("bench", suite, "--db", "db.json", "--processes", 1)

    def test_images_samplers_structs_and_odd_values_are_described(self):
        self.program("""
            source = '''typedef struct { char c; float f; } Pair;
            typedef float real;
            kernel void paint(read_only image2d_t in, write_only image2d_t out, sampler_t sampler,
                              Pair pair, real3 gain, float limit, global int* none, ulong number) {
              int2 at = (int2)(get_global_id(0), get_global_id(1));
              float4 pixel = read_imagef(in, sampler, at + 1) * gain.y * pair.f;
              write_imagef(out, at, min(pixel, limit) + (none ? 1 : 0));
            }'''
            source = source.replace("real;", "real;\\ntypedef float3 real3;")
            pixels = image(bytes(range(128)), 8, 4)
            sampler = create("Sampler", context, 0, 0x1131, 0x1140)
            values = [struct.pack("bf", 1, 2), struct.pack("4f", 0, 0.1, 3, 0),
                      struct.pack("f", 1e999)]
            args = [pixels, image(bytes(128), 8, 4), sampler, *values, Handle(), x]
            launch(kernel(build(source), "paint"), args, (8, 4))
            call("Finish", queue)
            print(x.value)
            """)
        handle = int(self.capture().stdout)
        (case,) = self.cases()
        source, target, sampler, pair, gain, limit, none, number = case["args"]
        self.assertEqual(self.reasons(), [None])
        self.assertEqual(self.data(source), [bytes(range(128))])
        self.assertEqual(
            [target[key] for key in ("image", "type", "channels", "width", "height", "role")],
            ["2d", "unorm8", "rgba", 8, 4, "out"],
        )
        self.assertEqual(sampler["sampler"]["addressing"], "clamp_to_edge")
        self.assertEqual(bytes(pair["fields"][0]["value"]), struct.pack("bf", 1, 2))
        self.assertEqual((gain["type"], gain["value"]), ("f32", [0, 0.1, 3]))
        self.assertEqual(bytes(limit["fields"][0]["value"]), floats([float("inf")]))
        self.assertEqual((none["role"], number["value"]), ("null", handle))

    def test_sub_buffers_aliases_offsets_and_hidden_buffers_replay(self):
        self.program("""
            scale = kernel(build(SOURCE), "scale")
            launch(scale, [sub_buffer(x, 512, 256), sub_buffer(x, 0, 256), TWO], (64,))
            launch(scale, [y, y, TWO], (256,))
            launch(scale, [x, y, TWO], (32,), offset=(100,))
            launch(scale, [buffer(floats(8) + b"odd", 1 << 9), y, TWO], (8,), on=new_queue(1))
            """)
        self.capture()
        part, in_place, offset, hidden = self.cases()
        self.assertEqual(self.reasons(), [None] * 4)
        self.assertEqual(self.data(part["args"][0]), [floats(range(129, 193))])
        self.assertEqual(in_place["stages"][0]["args"], ["x", "x", "a"])
        self.assertEqual(len(offset["source"]), 2)
        self.assertEqual(self.data(hidden["args"][0]), [floats(range(1, 9)) + b"odd\0"])
        self.tune_capture()

    def test_what_cannot_be_checked_keeps_its_size_and_still_runs(self):
        self.program("""
            source = '''kernel void append(global int* count, global int* list) {
              list[atomic_inc(count)] = get_global_id(0);
            }
            kernel void count(global int* count) { atomic_inc(count); }
            kernel void talk(global int* y) { y[0] = 5; printf("hello\\\\n"); }'''
            program, scale = build(source), kernel(build(SOURCE), "scale")
            launch(kernel(program, "append"), [buffer(bytes(4)), y], (64,))
            launch(kernel(program, "count"), [buffer(bytes(4))], (64,))
            launch(kernel(program, "talk"), [y], (1,))
            launch(scale, [x, buffer(floats(256)), struct.pack("f", 1)], (256,))
            launch(scale, [sub_buffer(x, 0, 1024), sub_buffer(x, 512, 512), TWO], (128,))
            call("Finish", queue)
            """)
        self.assertEqual(self.capture().stdout, "hello\n")
        self.assertEqual(
            self.reasons(),
            [
                *["it uses atomic_inc"] * 2,
                "it uses printf",
                "its launches changed no data, so no check could fail",
                "an output overlaps another argument",
            ],
        )
        checked = ["is_not_checked" not in case["captured"] for case in self.cases()]
        self.assertEqual(checked, [False, True, True, True, False])
        self.tune_capture()
        self.lwstune("bench", "out/suite.json", "--processes", 1)

    def test_the_programs_own_size_stands_where_the_driver_understates_its_limit(self):
        self.env.update(
            OPENCL_LAYERS=str(ROOT / "tests/capture/libspy_layer.so"), SPY_GROUP_LIMIT="16"
        )
        self.program("""
            launch(kernel(build(SOURCE), "scale"), [x, y, TWO], (256,), (64,))
            launch(kernel(build(SOURCE), "add_lane"), [y], (256,), (64,))
            """)
        self.capture()
        self.assertNotIn("rejected", self.tune_capture().stderr)
        self.lwstune(
            "bench", "out/suite.json", "--db", "db.json", "--processes", 1, "--out", "r.json"
        )
        rows = json.loads(self.read("r.json"))["benchmarks"]
        defaults = [row["launch"] for row in rows if "/default" in row["name"]]
        self.assertEqual(defaults, ["scale lws=64", "add_lane lws=64"])

    def test_a_warm_up_on_zeros_gives_way_to_real_data(self):
        self.program("""
            scale = kernel(build(SOURCE), "scale")
            for source in [buffer(bytes(1024))] * 3 + [x, buffer(floats(256, 7))]:
                launch(scale, [source, y, TWO], (256,))
            """)
        self.capture()
        (case,) = self.cases()
        self.assertEqual(self.data(case["args"][0]), [floats(range(1, 257))])
        self.assertEqual(len(list((self.folder / "out/data").iterdir())), 2)

    def test_released_handles_headers_and_linked_programs_are_followed(self):
        self.write("headers/deep/step.h", '#include "../lane.h"\n#define STEP 3\n')
        self.write("headers/lane.h", "#define LANE get_local_id(0)\n")
        self.program("""
            import shutil
            source = '''#include <deep/step.h>
            kernel void plain(global float* y) { y[get_global_id(0)] += STEP; }
            kernel void laned(global float* y) { y[get_global_id(0)] += LANE; }'''
            program = build(source, "-I " + os.path.abspath("headers"))
            shutil.rmtree("headers")
            for name in "plain", "laned":
                one, data = kernel(program, name), buffer(floats(64, len(name) + ord(name[0])))
                call("RetainMemObject", data), call("ReleaseMemObject", data)
                launch(one, [data], (64,), (8,))
                call("Finish", queue), call("ReleaseKernel", one), call("ReleaseMemObject", data)
            parts = (Handle * 2)(
                from_source("float twice(float v) { return 2 * v; }"),
                from_source("float twice(float);"
                            "kernel void linked(global float* y) { y[0] = twice(y[1]); }"))
            for part in parts:
                call("CompileProgram", part, 0, None, None, 0, None, None, None, None)
            library.clLinkProgram.restype = Handle
            program = library.clLinkProgram(context, 0, None, None, 2, parts, None, None, None)
            linked = kernel(program, "linked")
            call("ReleaseProgram", program)
            launch(linked, [y], (1,))
            """)
        self.capture()
        self.assertEqual(self.reasons(), [None, "it uses get_local_id", None])
        self.assertEqual(self.data(self.cases()[0]["args"][0])[1], floats(range(120, 184)))

    def test_a_launch_that_waits_for_a_user_event_is_captured(self):
        self.program("""
            gate = create("UserEvent", context)
            launch(kernel(build(SOURCE), "scale"), [x, y, TWO], (256,), after=gate)
            call("SetUserEventStatus", gate, 0)
            show(y, 1024)
            """)
        self.capture()
        self.assertEqual(self.data(self.cases()[0]["args"][1])[1], floats(range(2, 514, 2)))

    def test_a_crash_keeps_what_its_children_and_it_had_captured(self):
        self.program(SCALE, name="child.py")
        self.program(
            SCALE,
            """
            os.system(f"cd / && {sys.executable} {os.path.abspath('child.py')}")
            launch(scale, [x, buffer(floats(64)), TWO], (64,))
            os.abort()
            """,
        )
        self.capture(code=134)
        self.assertEqual([case["captured"]["launches"] for case in self.cases()], [6, 1])

    def files(self):
        return {path: path.read_bytes() for path in self.folder.glob("out/**/*") if path.is_file()}

    def test_a_failed_program_leaves_an_earlier_capture_alone(self):
        self.program(SCALE)
        self.capture()
        whole = self.files()
        for end, code in ("os.abort()", 134), ("sys.exit(7)", 7):
            self.program(f'launch(kernel(build(SOURCE), "add_lane"), [x], (64,)); {end}')
            self.assertIn("earlier capture in out is kept", self.capture(code=code).stderr)
            self.assertEqual(self.files(), whole)

    def test_only_an_earlier_captures_files_are_replaced(self):
        self.program(SCALE)
        self.capture()
        (case,) = self.cases()
        self.write("out/" + case["args"][1]["expected"], "mine")
        self.assertIn("was edited", self.capture(code=2).stderr)
        for name in case["source"], case["args"][1]["expected"], ".captured":
            shutil.rmtree(self.folder / "out")
            self.write("out/" + name, "mine")
            self.assertIn("would be overwritten", self.capture(code=2).stderr)
            self.assertEqual(list(self.files().values()), [b"mine"])

    def test_limits_and_a_full_disk_cost_cases_and_not_the_program(self):
        self.program(
            SCALE,
            """
            import signal
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            large = buffer(floats(1 << 20))
            launch(scale, [large, y, TWO], (128,))
            launch(kernel(build(SOURCE), "add_lane"), [x], (256,))
            show(x, 1024)
            """,
        )
        plain = self.plain_output()
        self.assertIn("would pass --max-size", self.capture("--max-size", "1 MB").stderr)
        self.assertEqual([case["kernel"] for case in self.cases()], ["scale", "add_lane"])
        done = self.under_limit(2048, "capture", "--out", "out")
        self.assertEqual((done.returncode, done.stdout), (0, plain), done.stderr)
        self.assertIn("could not be written: File too large", done.stderr)
        self.assertEqual(len(self.cases()), 2)

        self.capture("--filter", r"^add\w+$")
        self.assertEqual([case["kernel"] for case in self.cases()], ["add_lane"])
        self.assertEqual(len(list((self.folder / "out/data").iterdir())), 2)
        self.assertIn("matches no kernel", self.capture("--filter", "absent", code=2).stderr)
        self.write("out/suite.json", self.read("out/suite.json") + " ")
        self.assertIn("was edited", self.capture(code=2).stderr)

    def test_a_binary_of_unknown_source_is_named_and_can_be_rebuilt(self):
        self.program('launch(kernel(build(SOURCE, cache="bin"), "scale"), [x, y, TWO], (256,))')
        self.plain_output()
        self.assertRegex(self.capture(code=3).stderr, "not captured: its source is not known")
        self.assertFalse((self.folder / "out/suite.json").exists())
        self.capture("--rebuild")
        built = self.cases()
        self.capture()
        self.assertEqual(self.cases(), built)

    def test_a_captured_output_must_agree_in_every_bit(self):
        self.program("""
            launch(kernel(build(SOURCE), "scale"), [buffer(floats(256, 0)), y, TWO], (256,))
            """)
        self.capture()
        expected = self.folder / "out" / self.cases()[0]["args"][1]["expected"]
        expected.write_bytes(floats([-0.0]) + expected.read_bytes()[4:])
        done = self.lwstune("tune", "out/suite.json", "--db", "db.json", "--mode", "rapid", code=1)
        self.assertIn("element 0 is 0, not -0", done.stderr)


if __name__ == "__main__":
    unittest.main()
