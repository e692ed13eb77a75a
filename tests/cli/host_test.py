"""Cores, heat and OpenCL libraries, on a board that is described by a fake sysfs tree."""

import json
import os
import shutil
import unittest

from harness import FAKE_DRIVER, CliTest, flatten, flatten_id

ZONE = "sys/class/thermal/thermal_zone0"
BRAKE = "sys/class/thermal/cooling_device0"
CORES = sorted(os.sched_getaffinity(0))


class Board(CliTest):
    def setUp(self):
        super().setUp()
        self.use_fake()
        self.suite(flatten(4096))
        self.describe(big=[CORES[-1], CORES[-1] + 1])
        for name, text in {
            f"{ZONE}/temp": "45000",
            f"{BRAKE}/type": "cpufreq-cpu4",
            f"{BRAKE}/cur_state": "0",
        }.items():
            self.write(name, text + "\n")

    def describe(self, big):
        little = [core for core in range(max(big) + 5) if core not in big][:4]
        for core in big + little:
            folder = f"sys/devices/system/cpu/cpu{core}"
            self.write(f"{folder}/cpu_capacity", "1024\n" if core in big else "446\n")
            self.write(f"{folder}/cpufreq/scaling_governor", "schedutil\n")

    def sysfs(self):
        return {path: path.read_text() for path in self.folder.glob("sys/**/*") if path.is_file()}

    def bench(self, *args):
        flags = ["--sysfs", "sys", "--processes", 2, "--benchmark_format=json"]
        return json.loads(self.lwstune("bench", "suite.json", *flags, *args).stdout)

    def test_it_pins_to_the_big_cores_and_changes_no_setting(self):
        before = self.sysfs()
        context = self.bench("--device", "cpu")["context"]
        self.assertEqual(context["cpu_affinity"], str(CORES[-1]))
        self.assertEqual(context["device_compute_units"], "1")
        self.assertEqual((context["cpu_governor"], context["temperature_c"]), ("schedutil", "45.0"))
        self.tune("--sysfs", "sys")
        self.assertEqual(self.entries()[flatten_id(4096)]["cores"], str(CORES[-1]))
        self.assertEqual(self.sysfs(), before)

    @unittest.skipIf(len(CORES) < 2, "it needs two cores")
    def test_a_flag_chooses_other_cores(self):
        def used(choice):
            context = self.bench("--device", "cpu", "--cores", choice)["context"]
            return int(context["device_compute_units"])

        self.assertEqual((used("little"), used("all")), (len(CORES) - 1, len(CORES)))
        self.assertEqual(self.bench("--cores", CORES[0])["context"]["cpu_affinity"], str(CORES[0]))
        for wrong in ("medium", "1000", "3-1"):
            self.assertIn("--cores", self.tune("--cores", wrong, code=2).stderr)

    def test_a_mistyped_sysfs_is_refused(self):
        self.assertIn("--sysfs: sis", self.tune("--sysfs", "sis", code=2).stderr)

    def test_it_waits_until_the_board_has_cooled(self):
        self.write(f"{ZONE}/temp", "80000\n")
        process = self.start("tune", "suite.json", "--db=db.json", "--sysfs=sys", "--max-temp=60")
        self.assertTrue(any("80.0 C; waiting for 60.0 C" in line for line in process.stderr))
        self.assertNotIn("launch", self.read("log"))
        self.write(f"{ZONE}/temp", "55000\n")
        self.assertEqual(process.wait(), 0)
        self.assertNotIn("throttled", self.entries()[flatten_id(4096)])

    def test_what_is_timed_while_throttled_is_flagged(self):
        self.assertFalse(any("throttled" in row for row in self.bench()["benchmarks"]))
        self.write(f"{BRAKE}/cur_state", "2\n")
        self.assertTrue(all(row["throttled"] for row in self.bench()["benchmarks"]))
        self.assertIn("throttled", self.tune("--sysfs", "sys").stderr)
        self.assertTrue(self.entries()[flatten_id(4096)]["throttled"])

    def test_bench_skips_a_case_that_is_too_large(self):
        self.suite(flatten(4096), {"op": "flatten", "shape": "4096x1024x1024x64"})
        skipped = [row for row in self.bench()["benchmarks"] if row.get("skipped")]
        self.assertEqual(len({row["name"] for row in skipped}), 3)
        self.assertIn("memory", skipped[0]["skip_message"])


class Libraries(CliTest):
    def setUp(self):
        super().setUp()
        self.use_fake()
        self.write("vendors/none", "")
        self.env["OCL_ICD_VENDORS"] = str(self.folder / "vendors")
        self.suite(flatten(4096))

    def test_without_a_driver_the_cpu_works_and_the_message_says_what_was_looked_for(self):
        self.tune()
        self.assertEqual(self.record()["backend"], "cpu")
        said = self.tune("--device", "cl:0", code=3).stderr
        self.assertRegex(said, r"libOpenCL\.so\.1.*libmali\.so")

    def test_a_vendors_library_is_used_though_no_loader_knows_it(self):
        shutil.copy(FAKE_DRIVER, self.folder / "libmali.so")
        self.env["LD_LIBRARY_PATH"] = str(self.folder)
        self.tune()
        self.assertEqual(self.record()["backend"], "opencl")

    def test_a_library_can_be_named(self):
        self.env["LWSTUNE_OPENCL_LIBRARY"] = str(FAKE_DRIVER)
        self.tune()
        self.assertEqual(self.record()["backend"], "opencl")
        self.env["LWSTUNE_OPENCL_LIBRARY"] = "/no/such.so"
        self.assertIn("/no/such.so", self.tune("--device", "cl:0", code=3).stderr)


class Hosts(CliTest):
    """What is refused before ssh is started."""

    def setUp(self):
        super().setUp()
        self.suite(flatten(4096))
        self.env["PATH"] = str(self.folder)

    def test_a_name_never_becomes_an_option_or_code(self):
        for name in ("-oProxyCommand=touch x", "a b", "a;b", "$(id)", "a'b", "me@-x", "me@", ""):
            self.assertIn("[USER@]HOST", self.tune("--on", name, code=2).stderr)

    def test_a_hosts_file_names_its_bad_line(self):
        self.write("hosts", "\ufeff# the lab\r\none\r\n\r\n-two\r\n")
        self.assertIn("hosts: line 4", self.tune("--farm", "hosts", code=2).stderr)
        self.write("hosts", "# none yet\n")
        self.assertIn("no host", self.tune("--farm", "hosts", code=2).stderr)

    def test_a_missing_program_is_named(self):
        self.write("hosts", "one\n")
        self.assertIn("GNU Parallel", self.tune("--farm", "hosts", code=3).stderr)
        self.assertIn("cannot run ssh", self.tune("--on", "one", code=3).stderr)


if __name__ == "__main__":
    unittest.main()
