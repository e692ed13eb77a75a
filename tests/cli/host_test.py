"""Cores, clocks, heat and OpenCL libraries, on a board that is described by a fake sysfs tree."""

import json
import os
import shutil
import unittest

from harness import FAKE_DRIVER, CliTest, flatten, flatten_id

ZONE = "sys/class/thermal/thermal_zone0"
BRAKE = "sys/class/thermal/cooling_device0"
CORES = sorted(os.sched_getaffinity(0))


class FakeBoard(CliTest):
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

    def run_bench(self, *args):
        flags = ["--sysfs", "sys", "--processes", 2, "--benchmark_format=json"]
        return self.lwstune("bench", "suite.json", *flags, *args)

    def bench(self, *args):
        return json.loads(self.run_bench(*args).stdout)

    def put(self, folder, **files):
        for name, value in files.items():
            self.write(f"sys/{folder}/{name}", f"{value}\n")


class Board(FakeBoard):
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


class Clocks(FakeBoard):
    def clock(self, name, governor, low, high):
        limits = {"min_freq": low * 10**6, "max_freq": high * 10**6}
        self.put(f"class/devfreq/{name}", governor=governor, cur_freq=low * 10**6, **limits)

    def test_the_gpus_and_the_memorys_are_recorded_and_warned_of(self):
        self.assertNotIn("gpu_governor", self.bench()["context"])
        self.clock("fb000000.gpu", "simple_ondemand", 300, 1000)
        self.clock("dmc", "dmc_ondemand", 528, 2112)
        self.clock("fdab0000.npu", "rknpu_ondemand", 300, 1000)
        before = self.sysfs()
        ran = self.run_bench()
        context = json.loads(ran.stdout)["context"]
        self.assertEqual(
            {key: value for key, value in context.items() if key.startswith(("gpu_", "memory_"))},
            {
                "gpu_governor": "simple_ondemand",
                "gpu_clock_mhz": "300",
                "gpu_clock_range_mhz": "300-1000",
                "memory_governor": "dmc_ondemand",
                "memory_clock_mhz": "528",
                "memory_clock_range_mhz": "528-2112",
            },
        )
        for said in (ran.stderr, self.tune("--sysfs", "sys").stderr):
            self.assertIn("warning: the GPU's governor is simple_ondemand (300 to 1000 MHz)", said)
            self.assertRegex(said, "warning: the memory's .* sys/class/devfreq/dmc/governor")
            self.assertIn("warning: the CPU's governor is schedutil", said)
            self.assertEqual(said.count("governor is"), 3)
        self.assertNotIn("GPU's", self.run_bench("--device", "cpu").stderr)
        self.assertEqual(self.sysfs(), before)

    def test_a_clock_that_is_held_needs_no_warning(self):
        self.clock("fb000000.gpu", "performance", 300, 1000)
        self.clock("dmc", "dmc_ondemand", 2112, 2112)
        cpufreq = f"devices/system/cpu/cpu{CORES[-1]}/cpufreq"
        self.put(cpufreq, scaling_governor="performance")
        self.assertNotIn("governor", self.run_bench().stderr)
        self.put(cpufreq, scaling_governor="schedutil", scaling_min_freq=9, scaling_max_freq=9)
        self.assertNotIn("governor", self.run_bench().stderr)

    def test_other_vendors_names_and_older_kernels(self):
        self.clock("17000000.gv11b", "nvhost_podgov", 0, 0)
        self.put("class/devfreq/17000000.gv11b", available_frequencies="114750000 1377000000 ")
        self.clock("soc:qcom,gpubw", "bw_vbif", 0, 7)
        self.put("class/devfreq/devfreq0", name="memory-controller", max_freq="junk")
        context = self.bench()["context"]
        self.assertEqual(context["gpu_governor"], "nvhost_podgov")
        self.assertEqual(context["gpu_clock_range_mhz"], "115-1377")
        self.assertEqual([key for key in context if "memory_" in key], ["memory_governor"])

    def test_compare_warns_if_they_differ(self):
        for name, governor, top in (("a", "performance", 2112), ("b", "powersave", 1560)):
            self.clock("fb000000.gpu", governor, 300, 1000)
            self.clock("dmc", governor, 528, top)
            self.run_bench("--out", name)
        compared = self.lwstune("compare", "a", "b")
        said = compared.stdout + compared.stderr
        self.assertIn("GPU governors differ: performance, then powersave", said)
        self.assertIn("memory governors differ", said)
        self.assertIn("528-2112, then 528-1560", said)


class RaspberryPi(FakeBoard):
    def check(self, throttled, warning):
        ran = self.run_bench()
        rows = json.loads(ran.stdout)["benchmarks"]
        self.assertEqual({row.get("throttled", False) for row in rows}, {throttled})
        self.assertRegex(ran.stderr, "warning: the firmware " + warning)

    def test_throttling_now_flags_the_samples_and_earlier_throttling_does_not(self):
        for folder in ("soc/soc:firmware", "soc@107c000000/soc@107c000000:firmware"):
            for flags, throttled, warning in (
                ("50005", True, "is throttling.*power supply"),
                ("e000e", True, "is throttling.*cooling"),
                ("e0000", False, "lowered.*before this run.*cooling"),
            ):
                self.put(f"devices/platform/{folder}", get_throttled=flags)
                self.check(throttled, warning)
            self.put(f"devices/platform/{folder}", get_throttled=0)
            self.assertNotIn("firmware", self.run_bench().stderr)
            shutil.rmtree(self.folder / "sys/devices/platform")

    def test_an_entry_is_flagged(self):
        self.put("devices/platform/soc/soc:firmware", get_throttled="20002")
        self.tune("--sysfs", "sys")
        self.assertTrue(self.entries()[flatten_id(4096)]["throttled"])

    def test_a_kernel_without_the_flags_still_tells_of_under_voltage(self):
        self.put("class/hwmon/hwmon2", name="rpi_volt", in0_lcrit_alarm=1)
        self.check(True, "is throttling.*power supply")


class Sensors(FakeBoard):
    def zone(self, name, millidegrees, **more):
        self.put("class/thermal/thermal_zone4", type=name, temp=millidegrees, **more)

    def test_a_placeholder_is_not_waited_on_or_reported(self):
        passive = {"trip_point_0_type": "passive", "trip_point_0_temp": 48000}
        for name, value in (
            ("PMIC-Die", 100000),
            ("PMIC-Die", 50000),
            ("lmh-dcvs-00", 75000),
            ("acpitz", 127000),
        ):
            self.zone(name, value, **passive)
            ran = self.run_bench("--max-temp", 47)
            self.assertIn(f"give a fixed value: {name}", ran.stderr)
            self.assertNotIn("waiting", ran.stderr)
            results = json.loads(ran.stdout)
            self.assertEqual(results["context"]["temperature_c"], "45.0")
            for row in results["benchmarks"]:
                self.assertEqual((row["temperature_c"], row.get("throttled")), (45, None))

    def test_real_heat_is_waited_on(self):
        for name, value, processor, hottest in (
            ("PMIC-Die", 100000, 80000, 80),
            ("PMIC-Die", 120000, 45000, 120),
            ("GPU-therm", 100000, 45000, 100),
            ("nvme", 100500, 45000, 100.5),
            ("nvme", 100000, 90000, 100),
        ):
            self.zone(name, value)
            self.write(f"{ZONE}/temp", f"{processor}\n")
            process = self.start("tune", "suite.json", "--db=db", "--sysfs=sys", "--max-temp=60")
            waiting = f"{hottest:.1f} C; waiting for 60.0 C"
            self.assertTrue(any(waiting in line for line in process.stderr), (name, value))
            process.terminate()
            process.wait()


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

    def test_a_variable_needs_a_name_a_value_and_a_board(self):
        for wrong in ("", "=1", "1A=1", "A-B=1", "A B", "$(id)=1", "É=1"):
            self.assertIn(
                "not a variable's name", self.tune("--on=a", "--env", wrong, code=2).stderr
            )
        self.assertIn("UNSET is not set", self.tune("--on=a", "--env=UNSET", code=2).stderr)
        self.assertIn("--on or --farm", self.tune("--env", "A=1", code=2).stderr)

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
