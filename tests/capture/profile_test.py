"""`lwstune profile`, and what all three commands share: the ways in, and passing things through."""

import ctypes.util
import json
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from harness import BINARY, ROOT
from program_harness import SCALE, ProgramTest

NAME = "scale/global:256/local:4"


class ProfileTest(ProgramTest):
    def profile(self, *args, out="results.json", **options):
        return self.through("profile", "--out", out, *args, **options)

    def rows(self):
        return json.loads(self.read("results.json"))["benchmarks"]

    def counts(self, is_whole=True):
        rows = self.rows()
        if not is_whole:
            self.assertTrue(rows.pop()["error_occurred"])
        self.assertTrue(all(row["real_time"] > 0 for row in rows))
        return {row["name"]: row["launches"] for row in rows}

    def test_launches_are_counted_by_kernel_build_and_shape(self):
        self.program(
            SCALE,
            """
            for _ in range(300):
                launch(scale, [x, y, TWO], (128,))
            launch(kernel(build(SOURCE, "-DSTEP=2"), "scale"), [x, y, TWO], (128,))
            for shape in (1, None, sizes(9), sizes(2)), (9, None, None, None):
                assert status("EnqueueNDRangeKernel", queue, scale, *shape, 0, None, None)
            show(y, 1024)
            """,
        )
        done = self.profile()
        self.assertEqual(done.stdout, self.plain_output())
        self.assertRegex(done.stderr, r"scale +128 +auto +300 ")
        self.assertEqual(
            self.counts(),
            {NAME: 3, "scale/global:128/local:auto": 300, "scale#2/global:128/local:auto": 1},
        )

    def test_a_slower_kernel_fails_the_gate_and_shows_in_the_history_and_report(self):
        self.program("""
            source = f'''kernel void spin(global float* y) {{
              for (int i = 0; i < {sys.argv[1]}; ++i)
                y[get_global_id(0)] = sin(y[get_global_id(0)]);
            }}'''
            spin = kernel(build(source), "spin")
            for _ in range(10):
                launch(spin, [y], (16,), (16,))
            call("Finish", queue)
            """)
        (self.folder / "runs").mkdir()
        for name, turns in ("base", "10"), ("new", "20000"):
            program = (sys.executable, "program.py", turns)
            self.profile("--processes", 3, out=f"runs/{name}.json", program=program)
        verdict = self.lwstune("compare", "runs/base.json", "runs/new.json", code=1)
        self.assertRegex(verdict.stdout, "spin/global:16/local:16 .* slower")
        self.lwstune("history", "runs")
        self.lwstune("report", "runs", "--out", "report.html")
        self.assertIn("spin/global:16", self.read("report.html"))

    def test_builds_transfers_and_wall_time_are_given(self):
        self.program("import time; time.sleep(0.2)", SCALE, 'build(SOURCE, "-DSTEP=2")')
        said = self.profile("--processes", 2).stderr
        self.assertRegex(said, "Wall time .*, with 2 builds in .* and 3 transfers")
        runs = json.loads(self.read("results.json"))["runs"]
        self.assertEqual([run["transfer_bytes"] for run in runs], [3 * 1024] * 2)
        for run in runs:
            self.assertGreater(min(run["build_time_ns"], run["transfer_time_ns"]), 0)
            self.assertGreater(run["wall_time_ns"], 2e8 + run["build_time_ns"])

    def test_the_program_does_not_see_that_it_is_profiled(self):
        self.program("""
            scale = kernel(build(SOURCE), "scale")
            listed = create("CommandQueueWithProperties", context, device, None)
            for one in queue, listed, new_queue(2):
                event, value = launch(scale, [x, y, TWO], (256,), (4,), on=one), c_uint64()
                call("Finish", one)
                call("GetCommandQueueInfo", one, 0x1093, c_size_t(8), byref(value), None)
                print(value.value, end=" ")
                start = 0x1282, c_size_t(8), byref(value), None
                print(status("GetEventProfilingInfo", event, *start))
                call("ReleaseEvent", event)
            """)
        self.assertEqual(self.profile().stdout, "0 -7\n0 -7\n2 0\n")
        self.assertEqual(self.counts(), {NAME: 3})

    def test_threads_children_and_a_crash_are_all_counted(self):
        self.program(SCALE, name="child.py")
        self.program("""
            import subprocess, threading
            program = build(SOURCE)
            def work():
                own, out = new_queue(), buffer(floats(256))
                for _ in range(100):
                    scale = kernel(program, "scale")
                    launch(scale, [x, out, TWO], (256,), (4,), on=own)
                    call("ReleaseKernel", scale)
                call("Finish", own)
            threads = [threading.Thread(target=work) for _ in range(4)]
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
            if os.fork() == 0:
                os.execv(sys.executable, [sys.executable, "child.py"])
            os.wait()
            # A GPU's driver needs its own descriptors, which are not files.
            for descriptor in range(3, 1000):
                if os.path.isfile(f"/proc/self/fd/{descriptor}"):
                    os.close(descriptor)
            launch(kernel(program, "add_lane"), [y], (64,))
            call("Finish", queue)
            os.kill(os.getpid(), 9)
            """)
        self.assertIn("signal 9", self.profile(code=137).stderr)
        self.assertEqual(
            self.counts(is_whole=False), {NAME: 403, "add_lane/global:64/local:auto": 1}
        )

    def test_input_output_arguments_and_the_exit_code_pass_through(self):
        words = ["[a,b]", "--", "--out", "", "two words", "++"]
        script = 'cat; printf "<%s>" "$@"; echo oops >&2; exit 7'
        self.write("db.json", '{"format": "lwstune-db", "version": 1, "devices": []}')
        for command in ["profile"], ["capture", "--out", "out"], ["apply", "--db", "db.json"]:
            done = self.run_here(
                BINARY, *command, "--", "sh", "-c", script, "sh", *words, input="in"
            )
            self.assertEqual(done.returncode, 7, done.stderr)
            self.assertEqual(done.stdout, "in" + "".join(f"<{word}>" for word in words))
            self.assertRegex(done.stderr, "oops\n.*no launch was seen: the program never loaded")

    def test_each_run_reads_an_input_file_from_its_start(self):
        self.program("print(input())", SCALE)
        with open(self.folder / self.write("input", "first\n")) as file:
            command = ["profile", "--processes", "2", "--", sys.executable, "program.py"]
            done = self.run_here(BINARY, *command, stdin=file)
        self.assertEqual(done.stdout.count("first"), 2, done.stderr)

    def test_each_run_reads_the_same_from_a_pipe_even_one_that_never_ends(self):
        self.program("print('read', sum(map(int, open(sys.argv[1]))), input(), input())", SCALE)
        script = 'seq inf | "$0" profile --processes 3 -- "$1" program.py <(seq 100000)'
        done = self.run_here("bash", "-c", script, BINARY, sys.executable, timeout=200)
        self.assertEqual(done.stdout.count("read 5000050000 1 2\n"), 3, done.stderr)

    def assert_incomplete(self, done, reason):
        self.assertRegex(done.stderr, "the profile is incomplete: .*" + reason)
        self.assertIn(reason, json.loads(self.read("results.json"))["context"]["incomplete"])
        verdict = self.lwstune("compare", "results.json", "results.json", code=1)
        self.assertRegex(verdict.stdout, "incomplete profile .* failed")

    def test_a_command_buffer_makes_the_profile_incomplete(self):
        self.program(
            SCALE,
            """
            def extension(name, result=c_int):
                find = library.clGetExtensionFunctionAddressForPlatform
                find.restype = ctypes.c_void_p
                return ctypes.CFUNCTYPE(result)(find(platform, f"cl{name}KHR".encode()))
            commands = extension("CreateCommandBuffer", Handle)(1, byref(queue), None, None)
            shape = 1, None, sizes(256), sizes(4), 0, None, None, None
            assert not extension("CommandNDRangeKernel")(commands, None, None, scale, *shape)
            assert not extension("FinalizeCommandBuffer")(commands)
            enqueue = extension("EnqueueCommandBuffer")
            for _ in range(int(sys.argv[1])):
                assert not enqueue(0, None, commands, 0, None, None)
                call("Finish", queue)
            """,
        )
        done = self.profile(program=(sys.executable, "program.py", "0"))
        self.assertNotIn("incomplete", done.stderr + self.read("results.json"))
        for way in "layer", "stand-in":
            done = self.profile("--via", way, program=(sys.executable, "program.py", "5"))
            self.assert_incomplete(done, "5 command buffers")

    def test_a_child_that_outlives_the_program_makes_the_profile_incomplete(self):
        self.program(
            SCALE,
            """
            import time
            lwstune = os.getppid()
            if os.fork() == 0:
                os.closerange(0, 3)
                while not os.path.exists("results.json") and os.path.exists(f"/proc/{lwstune}"):
                    time.sleep(0.1)
                os._exit(0)
            """,
        )
        self.assert_incomplete(self.profile(), "a child of it")

    def test_a_failed_program_leaves_earlier_results_alone(self):
        self.program(SCALE, "sys.exit(7)", name="failing.py")
        failing = sys.executable, "failing.py"
        self.assert_incomplete(self.profile(program=failing, code=7), "exited with 7")
        self.program(SCALE)
        self.profile()
        whole = self.read("results.json")
        second_fails = f"mkdir ran && {sys.executable} program.py"
        for program, code in (failing, 7), (["true"], 3), (["sh", "-c", second_fails], 1):
            self.profile("--processes", 2, program=program, code=code)
            self.assertEqual(self.read("results.json"), whole)

    def test_a_signal_reaches_the_program_and_the_results_are_kept(self):
        self.program(SCALE, "import time; time.sleep(60)")
        process = self.start("profile", "--out", "results.json", "--", sys.executable, "program.py")
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(timeout=30), 143)
        self.assertEqual(self.counts(is_whole=False), {NAME: 3})

    def test_having_seen_no_launch_is_a_failure_that_writes_nothing(self):
        self.program("")
        self.write("db.json", '{"format": "lwstune-db", "version": 1, "devices": []}')
        for args in "profile --out out", "capture --out out", "apply --db db.json":
            done = self.through(*args.split(), code=3)
            self.assertIn("loaded OpenCL, but launched no kernel", done.stderr)
            self.assertFalse((self.folder / "out").exists())

    def test_the_stand_in_has_what_a_program_linked_with_opencl_3_1_asks_for(self):
        name = "clGetKernelSuggestedLocalWorkSize"
        self.write("loader.c", f"int {name}(void) {{ return 42; }}")
        self.write("loader.lds", f"OPENCL_3.1 {{ global: {name}; }};")
        self.write("main.c", f"int {name}(void); int main(void) {{ return {name}(); }}")
        linking = "-Wl,-soname,libOpenCL.so.1,--version-script,loader.lds"
        self.run_here("cc", "-shared", "-fPIC", linking, "loader.c", "-o", "new.so", check=True)
        self.run_here("cc", "main.c", "new.so", check=True)
        self.env["LWSTUNE_OPENCL_LIBRARY"] = str(self.folder / "new.so")
        self.profile("--via", "stand-in", program=["./a.out"], code=42)

    def test_each_way_in_sees_each_launch_once(self):
        self.program(SCALE)
        linked = [ROOT / "examples/saxpy_from_c", "db.json", ROOT / "examples/kernels/saxpy.cl"]
        self.write("db.json", '{"format": "lwstune-db", "version": 1, "devices": []}')
        plain = self.run_here(*linked, check=True)
        for way in "layer", "stand-in", "preload":
            self.profile("--via", way)
            self.assertEqual(self.counts(), {NAME: 3})
            done = self.profile("--via", way, program=linked)
            self.assertEqual(list(self.counts().values()), [1])
            self.assertEqual(done.stdout, plain.stdout)
            self.assertTrue(done.stderr.startswith(plain.stderr + "Device: "), done.stderr)

    def test_a_driver_with_no_loader_gets_the_stand_in_unasked(self):
        ctypes.CDLL(ctypes.util.find_library("pocl") or "libpocl.so.2")
        maps = Path("/proc/self/maps").read_text().split()
        (self.folder / "vendor").mkdir()
        (self.folder / "vendor/libOpenCL.so").symlink_to(next(w for w in maps if "/libpocl." in w))
        path = [str(self.folder / "vendor"), *filter(None, [self.env.get("LD_LIBRARY_PATH")])]
        self.env.update(LD_LIBRARY_PATH=":".join(path), OPENCL_NAME="libOpenCL.so")
        self.program(SCALE)
        self.profile()
        self.assertEqual(self.counts(), {NAME: 3})

    def test_a_stand_in_that_is_installed_by_hand_finds_the_loader(self):
        self.program(SCALE)
        plain = self.plain_output()
        self.env["OPENCL_NAME"] = str(ROOT / "capture/library/liblwstune_stand_in.so")
        self.assertEqual(self.plain_output(), plain)
        self.assertEqual(self.profile().stdout, plain)
        self.assertEqual(self.counts(), {NAME: 3})

    def test_the_libraries_export_only_opencl_and_need_only_the_c_library(self):
        for name, count in ("layer", 4), ("stand_in", 134):
            file = ROOT / f"capture/library/liblwstune_{name}.so"
            symbols = subprocess.check_output(["nm", "-D", "--defined-only", file], text=True)
            names = [line.split()[-1] for line in symbols.splitlines() if "OPENCL_" not in line]
            self.assertEqual([one[:2] for one in names], ["cl"] * count)
            dynamic = subprocess.check_output(["readelf", "-d", file], text=True)
            self.assertNotRegex(dynamic, r"NEEDED.*\[(?!ld-|lib(c|dl|pthread)\.)")

    def test_bad_usage_runs_nothing(self):
        self.suite({"op": "flatten"})
        run = ["--", "touch", "ran"]
        for args, message in [
            (["profile"], "name the program"),
            (["profile", "touch", "ran"], "goes after --"),
            (["profile", "--", "./absent"], "cannot run ./absent"),
            (["profile", "--via", "magic", *run], "--via"),
            (["profile", "--out", "suite.json", *run], "it is a suite"),
            (["capture", "--out", ".", *run], "it was not captured"),
            (["capture", "--out", "suite.json", *run], "not a folder"),
            (["capture", "--out", "out", "--filter", "(", *run], "--filter"),
            (["capture", "--out", "out", "--max-size", "200", *run], "with a unit"),
            (["apply", "--db", "absent.json", *run], "absent.json"),
            (["apply", "--db", "suite.json", *run], "suite.json"),
        ]:
            self.assertIn(message, self.lwstune(*args, code=2).stderr)
        self.assertFalse((self.folder / "ran").exists())


if __name__ == "__main__":
    unittest.main()
