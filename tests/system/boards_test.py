"""--on and --farm, through the system's ssh and GNU Parallel."""

import json
import os
import re
import shutil
import signal
import struct
import subprocess
import unittest
from collections import Counter

from harness import FAKE_DRIVER, ROOT, CliTest, KernelTest, flatten, flatten_id
from repository import CASE, FAR_MORE_TURNS, RepositoryTest
from sshd import Sshd, family_of, make_key
from t1_problems import KTT_SOURCE, condition, ktt_problem

SIZES = [4096 * i for i in range(1, 13)]
IDS = {flatten_id(size) for size in SIZES}
SLOW = {"sleep": True, "ns": 2000000}


class BoardTest(CliTest):
    def setUp(self):
        super().setUp()
        self.suite(flatten(*SIZES))
        make_key(self.folder / "id")
        self.write("known_hosts", "")
        self.write(
            "ssh config",
            f"HostName 127.0.0.1\nIdentityFile {self.folder}/id\nIdentitiesOnly yes\n"
            f"UserKnownHostsFile {self.folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n",
        )
        self.ssh = ["--ssh-config", "ssh config"]

    def board(self, name, known=True):
        board = Sshd(name, self.folder / name, self.folder / "id.pub")
        self.addCleanup(board.kill)
        self.write("ssh config", self.read("ssh config") + f"Host {name}\nPort {board.port}\n")
        if known:
            line = f"[127.0.0.1]:{board.port} {board.public_key}"
            self.write("known_hosts", self.read("known_hosts") + line)
        return board

    def fake_program(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def finished(self):
        if not (self.folder / "db.json").exists():
            return set()
        return {name for name, entry in self.entries().items() if entry["finished"]}

    def ended(self, process, code):
        out, err = process.communicate(timeout=120)
        self.assertEqual(process.returncode, code, out + err)
        return err


class AgainstCommit(BoardTest, RepositoryTest):
    def setUp(self):
        super().setUp()
        self.board("one").log_in_with("export POCL_WORK_GROUP_SPECIALIZATION=0")
        self.on = ["--on", "one", *self.ssh]

    def test_both_sides_travel_with_their_own_files(self):
        self.gate(*self.on)
        self.assertRegex(self.log, "Device: .* on one")
        self.kernel(turns=FAR_MORE_TURNS)
        self.assertEqual(self.verdict(*self.on, code=1), "slower")
        self.kernel()
        self.write("include/factor.h", "#define FACTOR 3\n")
        self.assertEqual(self.verdict(*self.on, code=1), "output changed")

    def test_both_sides_functions_are_built_here(self):
        text = '#include "factor.h"\nvoid f(const float* x, float* y) { *y = FACTOR * *x; }'
        self.write("kernels/f.c", text)
        case = {"source": "f.c", "function": "f", "include": "../include", "sizes": {"N": 1}}
        self.suite({**case, "args": CASE["args"]}, name=self.SUITE)
        self.commit("kernels")
        self.gate(*self.on, "--compiler=gcc")
        self.write("include/factor.h", "#define FACTOR 3\n")
        self.assertEqual(self.verdict(*self.on, "--compiler=gcc", code=1), "output changed")


class OneBoard(BoardTest):
    def setUp(self):
        super().setUp()
        self.one = self.board("one")
        self.on = ["--on", "one", *self.ssh]

    def start_tuning(self):
        self.one.use_fake(**SLOW)
        process = self.start("tune", "suite.json", "--db", "db.json", "--mode=rapid", *self.on)
        self.wait_until(lambda: len(self.finished()) >= 2 or process.poll() is not None)
        return process

    def test_it_sends_the_bundle_once_and_merges_what_it_finds(self):
        self.tune("--device", "cpu", "--shard", "1/12")
        first = self.tune(*self.on, "--record", "times", "--t4", "t4")
        self.assertIn("Sending the", first.stderr)
        self.assertRegex(first.stderr, "Device: .*Fake GPU.* on one")
        devices = json.loads(self.read("db.json"))["devices"]
        self.assertEqual([len(device["entries"]) for device in devices], [1, 12])
        self.assertEqual({path.stem for path in self.folder.glob("times/*.csv")}, IDS)
        for name in IDS:
            recorded = json.loads(self.read(f"t4/{name}.t4.json"))
            self.assertEqual(
                len(recorded["results"]), self.read(f"times/{name}.csv").count("\n") - 1
            )

        second = self.lwstune("bench", "suite.json", "--db=db.json", "--out=out.json", *self.on)
        self.assertNotIn("Sending", second.stderr)
        results = json.loads(self.read("out.json"))
        self.assertEqual(results["context"]["board"], "one")
        self.assertEqual(results["benchmarks"][0]["launch_source"], "exact")

    def test_a_kernel_travels_with_its_files_whatever_their_names(self):
        self.one.log_in_with("export POCL_WORK_GROUP_SPECIALIZATION=0")
        folder = '-my "own" $(kernels)\''
        case = json.loads((ROOT / "examples/kernels/saxpy.json").read_text())["cases"][0]
        case.update(sizes={"N": 64}, params={"VEC": [1]}, source="a b.cl", include=["../lib"])
        case["args"][0]["init"] = {"file": "x.bin"}
        self.write(f"{folder}/x.bin", b"\x40" * 256)
        self.write(f"{folder}/a b.cl", '#include "saxpy.cl"\n')
        (self.folder / "lib").mkdir()
        shutil.copy(ROOT / "examples/kernels/saxpy.cl", self.folder / "lib")
        suite = self.suite(case, name=f"./{folder}/suite.json")
        for path in (suite, self.folder / suite):
            self.lwstune("tune", path, "--db", f"./{folder}/db", "--force", *self.on)
        lookup = self.lwstune("db", "lookup", f"./{folder}/db", "saxpy_N=64", "--suite", suite)
        self.assertIn("exact", lookup.stdout)

        self.write("lib/saxpy.cl", "\nnot C")
        failed = self.lwstune("tune", suite, "--db", "db.json", *self.on, code=2)
        self.assertIn("saxpy.cl:2", failed.stderr)

    def test_variants_travel_with_their_lists_of_sources_and_their_arrays(self) -> None:
        self.one.log_in_with("export POCL_WORK_GROUP_SPECIALIZATION=0")
        for name, start in {"x": 0, "want": 1}.items():
            header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (4, 4)}\n"
            data = struct.pack("<H", len(header)) + header
            data += struct.pack("16f", *range(start, start + 16))
            self.write(f"data/{name}.npy", b"\x93NUMPY\1\0" + data)
        self.write("common/one.cl", "#define ONE 1\n#define I (int)get_global_id(0)")
        kernel = "kernel void k({} x, global float4* y) {{ y[I] = {} + P * ONE; }}"
        self.write("own/buffer.cl", kernel.format("global float4*", "x[I]"))
        self.write("own/image.cl", kernel.format("read_only image1d_t", "read_imagef(x, I)"))
        x = {"type": "f32", "role": "in", "init": "../data/x.npy"}
        y = {"type": "f32", "count": 16, "role": "out", "expected": "../data/want.npy"}
        variants = [
            {"name": name, "source": ["../common/one.cl", f"{name}.cl"], "args": [x | shape, y]}
            for name, shape in {
                "buffer": {"count": 16},
                "image": {"image": "1d", "width": 4},
            }.items()
        ]
        variants[0]["params"] = {"P": [0]}
        case = {"kernel": "k", "global": [4], "local": [4], "params": {"P": [1]}}
        suite = self.suite({**case, "variants": variants}, name="own/suite.json")
        self.lwstune("tune", suite, "--db=db.json", "--mode=exhaustive", *self.on)
        entry = self.entries()["k"]
        self.assertEqual(
            (entry["variant"], list(entry["rejected"])), ("image", ["buffer P=0 lws=4"])
        )
        self.assertIn(
            "exact", self.lwstune("db", "lookup", "db.json", "k", "--suite", suite).stdout
        )

    def test_a_t1_problem_travels_with_its_generated_data(self) -> None:
        self.one.log_in_with("export POCL_WORK_GROUP_SPECIALIZATION=0")
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        problem = ktt_problem()
        problem["ConfigurationSpace"]["Conditions"] = [condition("GROUP == 8 and T == 'float'")]
        self.write("suite.json", json.dumps(problem))
        self.write("scale.cl", KTT_SOURCE)
        self.lwstune("tune", "suite.json", "--db=db.json", "--mode=exhaustive", "--t4=t4", *self.on)
        results = json.loads(self.read("t4/scale.t4.json"))["results"]
        found = [(result["configuration"]["SKIP"], result["invalidity"]) for result in results]
        self.assertEqual(found, [(False, "correct"), (True, "correctness")])

    def test_a_recipe_names_no_folder_of_either_machine_and_rates_come_back(self) -> None:
        self.one.log_in_with("export POCL_WORK_GROUP_SPECIALIZATION=0")
        case = json.loads((ROOT / "examples/kernels/reduction.json").read_text())["cases"][0]
        source = str(shutil.copy(ROOT / "examples/kernels/reduction.cl", self.folder))
        params = {"T": ["float2"], "WG": [64], "PER_UNIT": [4]}
        self.suite({**case, "sizes": {"N": 64}, "params": params, "source": source})
        self.assertRegex(self.tune(*self.on).stdout, r"(?s)GFLOP/s.* T=float2 ")
        self.assertEqual(self.entries()["sum_N=64"]["recipe"]["sources"], ["reduction.cl"])
        self.assertIn("kernel total", self.lwstune("db", "lookup", "db.json", "sum_N=64").stdout)
        flags = ["--out", "r.json", "--processes", 1, "--benchmark_min_time=0.001", *self.on]
        self.lwstune("bench", "suite.json", "--db", "db.json", *flags)
        row = json.loads(self.read("r.json"))["benchmarks"][0]
        self.assertIn("T=float2", row["launch"])
        self.assertAlmostEqual(row["bytes_per_second"] * row["real_time"] * 1e-9, 256, delta=1)

    def test_a_selector_is_made_on_the_board_and_comes_back(self):
        self.one.log_in_with("export POCL_WORK_GROUP_SPECIALIZATION=0")
        self.write("k.cl", "kernel void k(global int* y) { y[get_global_id(0)] = 1; }")
        case = {"source": "k.cl", "kernel": "k", "sizes": {"N": [8, 16]}, "covers": {"N": [1, 40]}}
        case |= {"params": {"WG": [1, 2]}, "global": "N", "local": "WG"}
        self.suite({**case, "args": [{"type": "s32", "count": "N", "role": "out"}]})
        done = self.tune("--max-builds=1", "--mode=rapid", *self.on)
        self.assertRegex(done.stdout, r"2 sizes use 1 build.*\nk: its selector has 1 build")
        found = self.lwstune("db", "lookup", "db.json", "k_N=7")
        self.assertIn("selected: k WG=1", found.stdout)

    def test_a_reboot_loses_no_finished_case_and_the_same_command_resumes(self):
        process = self.start_tuning()
        self.one.kill()
        self.assertIn("the same command continues", self.ended(process, 3))
        done = self.finished()
        self.assertTrue(2 <= len(done) < len(IDS))
        self.one.start()
        self.one.use_fake()
        self.tune("--mode=rapid", *self.on)
        self.assertEqual(self.finished(), IDS)
        self.assertEqual({flatten_id(size) for size in self.one.sizes_launched()}, IDS - done)

    def test_ctrl_c_and_kill_leave_the_board_idle(self):
        for sent, code in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
            process = self.start_tuning()
            self.wait_until(self.one.sizes_launched)
            process.send_signal(sent)
            self.ended(process, code)
            self.wait_until(lambda: len(family_of(self.one.process.pid)) == 1)
            self.wait_until(lambda: not list(self.one.home.glob(".cache/lwstune/jobs/*/")))
        self.assertTrue(2 <= len(self.finished()) < len(IDS))

    def test_a_benchmark_run_resumes(self):
        self.one.use_fake(**SLOW)
        command = ["bench", "suite.json", "--out", "out.json", "--processes", 2, *self.on]
        process = self.start(*command)
        self.wait_until(lambda: len(self.one.sizes_launched()) > 4)
        self.one.kill()
        self.ended(process, 3)
        self.one.start()
        self.assertIn("Continuing after", self.lwstune(*command).stderr)
        self.assertEqual(len(json.loads(self.read("out.json"))["benchmarks"]), 12 * 3 * 2)
        self.assertFalse(list(self.folder.glob("*.partial")))

    def test_an_unknown_key_is_refused_and_not_learned(self):
        self.board("stranger", known=False)
        before = self.read("known_hosts")
        refused = self.tune("--on", "stranger", *self.ssh, code=3)
        self.assertIn("Host key verification failed", refused.stderr)
        self.assertEqual(self.read("known_hosts"), before)

    def test_another_processor_needs_its_bundle(self):
        self.fake_program("uname", '[ "$1" = -m ] && echo $MACHINE || echo Linux')
        self.one.log_in_with(f"export PATH={self.folder}/bin:$PATH MACHINE=armv7l")
        self.assertIn("armv7l", self.tune(*self.on, code=3).stderr)
        for machine in ("aarch64", "armv8l"):
            self.one.log_in_with(f"export PATH={self.folder}/bin:$PATH MACHINE={machine}")
            said = self.tune(*self.on, "--bundle", "bin", code=2).stderr
            self.assertIn("tools/bundle aarch64", said)

    def test_a_32_bit_userland_runs_the_bundle_and_is_told_of_its_driver(self):
        self.suite(flatten(4096))
        self.fake_program("getconf", "echo 32")
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        # Under linux32 the kernel gives its 32-bit name.
        self.one.log_in_with(
            f"export PATH={path} OCL_ICD_VENDORS={self.folder}/bin\n"
            'exec linux32 sh -c "$SSH_ORIGINAL_COMMAND"'
        )
        why = "cannot load a 32-bit OpenCL driver"
        self.assertIn(why, self.tune(*self.on, "--device=cl:0", code=3).stderr)
        # With no 64-bit C library there, the program starts only through the bundle's own loader.
        (bundle,) = self.one.home.glob(".cache/lwstune/bundles/*")
        (bundle / "bin/lwstune").chmod(0o644)
        self.assertEqual(self.tune(*self.on, "--mode=rapid").stderr.count(why), 1)
        self.assertEqual(self.record()["backend"], "cpu")
        self.assertNotIn(why, self.tune(*self.on, "--device=cpu").stderr)
        said = self.tune(*self.on, f"--env=LWSTUNE_OPENCL_LIBRARY={FAKE_DRIVER}").stderr
        self.assertNotIn(why, said)
        self.assertEqual(self.record()["backend"], "opencl")

        command = [bundle / "lwstune", "--version"]
        by_hand = subprocess.run(command, env={"PATH": path}, capture_output=True, check=True)
        self.assertIn(why, by_hand.stderr.decode())
        (bundle / "runtime/ld.so").chmod(0o644)
        self.assertIn("It needs a 64-bit kernel", self.tune(*self.on, code=3).stderr)

    def test_variables_reach_the_driver_as_they_are(self):
        self.suite(flatten(4096))
        self.one.log_in_with(f"export OCL_ICD_VENDORS={self.folder}/one LWSTUNE_FAKE=overruled")
        driver = """a=b 'c' "d" $HOME $(echo e) `f` \\ ; ! [g,h]"""
        self.env["LWSTUNE_FAKE"] = json.dumps({"driver": driver}, indent=1)
        libraries = self.folder / os.fsdecode(b"caf\xc3\xa9, and not UTF-8 \xff")
        libraries.mkdir()
        shutil.copy(FAKE_DRIVER, libraries / "libmali.so")
        found = [f"--env=LD_LIBRARY_PATH={libraries}", "--env", "PATH="]
        for flags in (
            ["--env", "LWSTUNE_FAKE"],
            ["--env", "LWSTUNE_FAKE=first", "--env", "LWSTUNE_FAKE=" + self.env["LWSTUNE_FAKE"]],
        ):
            command = ["bench", *found, *flags, "suite.json", "--processes=1", "--out=out.json"]
            self.lwstune(*command, *self.on)
            self.assertEqual(json.loads(self.read("out.json"))["context"]["device_driver"], driver)

    def test_the_boards_clocks_come_back(self):
        self.suite(flatten(4096))
        self.write("sys/class/devfreq/fb000000.gpu/governor", "simple_ondemand\n")
        flags = ["--sysfs", self.folder / "sys", "--processes=1", "--out=out.json"]
        said = self.lwstune("bench", "suite.json", *flags, *self.on).stderr
        self.assertIn("warning: the GPU's governor is simple_ondemand", said)
        context = json.loads(self.read("out.json"))["context"]
        self.assertEqual(context["gpu_governor"], "simple_ondemand")


class Farm(BoardTest):
    def setUp(self):
        super().setUp()
        self.boards = [self.board(name) for name in ("a", "b", "c")]
        self.farm = ["--farm", self.write("my hosts", "# the lab\r\na\r\nb \r\nc\r\n"), *self.ssh]

    def test_each_kind_gets_every_case_exactly_once(self):
        self.boards[2].use_fake(driver="2.0")
        self.tune(*self.farm)
        devices = json.loads(self.read("db.json"))["devices"]
        self.assertEqual([set(device["entries"]) for device in devices], [IDS, IDS])
        a, b, c = (board.sizes_launched() for board in self.boards)
        self.assertTrue(a and b)
        self.assertEqual((sorted([*a, *b]), sorted(c)), (SIZES, SIZES))

    def test_variables_reach_the_survey_and_the_shards_and_warnings_come_back(self):
        self.suite(flatten(4096, 8192))
        self.boards[2].use_fake(driver="2.0")
        self.write("sys/class/devfreq/dmc/governor", "dmc_ondemand\n")
        driver = "it's {} $HOME"
        script = json.dumps({"driver": driver}, indent=1)
        flags = ["--env", f"LWSTUNE_FAKE={script}", "--sysfs", self.folder / "sys"]
        said = self.tune(*flags, *self.farm).stderr
        (device,) = json.loads(self.read("db.json"))["devices"]
        self.assertEqual((device["driver"], len(device["entries"])), (driver, 2))
        self.assertEqual(said.count("[b] warning: the memory's governor is dmc_ondemand"), 1)

    def test_the_shards_of_a_board_that_dies_go_to_the_others(self):
        for board in self.boards:
            board.use_fake(**SLOW)
        process = self.start("tune", "suite.json", "--db", "db.json", "--mode=rapid", *self.farm)
        self.wait_until(lambda: self.boards[1].sizes_launched() or process.poll() is not None)
        self.boards[1].kill()
        self.assertIn("a shard failed on b", self.ended(process, 0))
        self.assertEqual(self.finished(), IDS)

    def test_if_every_board_dies_the_same_command_continues(self):
        for board in self.boards:
            board.use_fake(**SLOW)
        process = self.start("tune", "suite.json", "--db", "db.json", "--mode=rapid", *self.farm)
        self.wait_until(lambda: self.finished() or process.poll() is not None)
        for board in self.boards:
            board.kill()
        self.ended(process, 3)
        self.assertIn("none of the boards", self.tune(*self.farm, code=3).stderr)
        self.boards[0].start()
        self.boards[0].use_fake()
        self.assertIn("left out b", self.tune("--mode=rapid", *self.farm).stderr)
        self.assertEqual(self.finished(), IDS)

    def test_ctrl_c_and_kill_stop_every_board(self):
        for sent, code in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
            for board in self.boards:
                board.use_fake(sleep=True, ns=50000000)
            process = self.start("tune", "suite.json", "--db", "db.json", *self.farm)
            self.wait_until(lambda: all(board.sizes_launched() for board in self.boards))
            process.send_signal(sent)
            self.ended(process, code)
            self.wait_until(lambda: all(len(family_of(b.process.pid)) == 1 for b in self.boards))
        self.assertLess(len(self.finished()), 3)

    def test_a_spent_budget_is_no_failure(self):
        for board in self.boards:
            board.use_fake(**SLOW)
        said = self.tune("--budget", "500ms", *self.farm).stderr
        self.assertIn("The budget is spent", said)
        self.assertNotIn("failed", said)

    def test_a_kind_that_cannot_run_a_kernel_costs_the_others_nothing(self):
        self.boards[0].log_in_with("export POCL_WORK_GROUP_SPECIALIZATION=0")
        self.boards[1].log_in_with(f"export OCL_ICD_VENDORS={self.folder}/b")
        self.boards[2].use_fake(rules=[{"when": [], "fault": "build"}])
        suite = ROOT / "examples/kernels/saxpy.json"
        flags = ["--filter", "1048576", "--out", "run", "--processes", 1]
        said = self.lwstune("bench", suite, *flags, *self.farm, code=3).stderr
        self.assertIn("left out b", said)
        self.assertIn("the script says so", said)
        self.assertEqual(len(list(self.folder.glob("run/*.json"))), 1)
        self.assertIn("saxpy", self.read("run/report.html"))

    def test_bench_ends_with_results_for_each_kind_and_a_report(self):
        self.boards[2].use_fake(driver="2.0")
        self.lwstune("bench", "suite.json", "--out", "the run", "--processes", 2, *self.farm)
        files = sorted(self.folder.glob("the run/*"))
        self.assertEqual([path.suffix for path in files], [".json", ".json", ".html"])
        for path in files[:2]:
            self.assertEqual(len(json.loads(path.read_text())["benchmarks"]), 12 * 3 * 2)

        files[1].write_text("mine")
        before = {path: path.read_bytes() for path in files}
        self.lwstune("bench", "suite.json", "--out", "the run", *self.farm, code=2)
        self.assertEqual(
            {path: path.read_bytes() for path in self.folder.glob("the run/*")}, before
        )


class OneSearchOnAFarm(BoardTest, KernelTest):
    def setUp(self):
        super().setUp()
        self.boards = [self.board(name) for name in ("a", "b", "c")]
        for board in self.boards:
            board.use_slow_builds(is_slower=board.name == "b")

    def start_tuning(self, steps=3000, sizes=(64, 128), values=6):
        self.settings = 3 * values
        self.write("my kernels/steps.h", f"#define STEPS (SLOW * {steps})\n")
        self.case(
            "volatile float s = x[i];\n"
            "for (int k = 0; k < STEPS; ++k) s = x[i];\ny[i] = s + 0 * A;",
            prelude='#include "steps.h"\n',
            sizes={"N": sizes},
            params={"SLOW": [2, 1, 0], "A": list(range(values))},
            local=[8],
        )
        hosts = self.write("hosts", "a\nb\nc\n")
        self.process = self.start("tune", "suite.json", "--db=db.json", "--farm", hosts, *self.ssh)

    def settings_built_by(self, board):
        found = (re.search(r"-DA=(\d).*SLOW=(\d)", line) for line in board.builds())
        return [match.groups() for match in found if match]

    def lead_and_helper(self):
        """Once a helper has begun. The lead has built the default."""
        self.start_tuning()

        def working():
            return [board for board in self.boards if self.settings_built_by(board)]

        self.wait_until(lambda: len(working()) > 1 or self.process.poll() is not None)
        return sorted(working(), key=lambda one: ("0", "2") not in self.settings_built_by(one))[:2]

    def assert_tuned(self, sizes=2):
        said = self.ended(self.process, 0)
        found = [(one["params"]["SLOW"], one["evaluated"]) for one in self.entries().values()]
        self.assertEqual((found, len(self.finished())), ([(0, self.settings)] * sizes, sizes), said)

    def assert_each_is_built_once(self, sizes=2):
        """But for the baseline, which a board needs to time anything."""
        self.assert_tuned(sizes)
        built = [self.settings_built_by(board) for board in self.boards]
        counts = Counter(sum(built, []))
        del counts["0", "2"]
        self.assertEqual(list(counts.values()), [1] * (self.settings - 1), built)
        self.assertTrue(all(built), built)

    def test_the_boards_share_the_builds_and_none_is_made_twice(self):
        self.start_tuning()
        self.assert_each_is_built_once()

    def test_nor_where_the_sizes_have_too_few_settings_to_share_a_search(self):
        self.start_tuning(values=4)
        self.assert_each_is_built_once()

    def test_helpers_time_long_launches_against_their_own_baseline(self):
        self.start_tuning(steps=500000, sizes=[64])
        self.assert_each_is_built_once(sizes=1)
        self.assertEqual(["timed" in board.builds() for board in self.boards], [True] * 3)

    def test_a_helper_that_drops_loses_nothing(self):
        self.lead_and_helper()[1].kill()
        self.assert_tuned()

    def test_a_helper_that_hangs_loses_nothing(self):
        self.lead_and_helper()[1].hang()
        self.assert_tuned()

    def test_another_board_goes_on_where_the_lead_drops(self):
        self.lead_and_helper()[0].kill()
        self.assert_tuned()


if __name__ == "__main__":
    unittest.main()
