"""No command loses a stored winner or a user's file."""

import json
import os
import subprocess
import unittest

from harness import BINARY, ROOT, CliTest, KernelTest, flatten, flatten_id

CASE = flatten_id(4096)
BENCH = "bench suite.json --processes 1 --benchmark_min_time=0.0001 --benchmark_filter=tuned"


class FakeTest(CliTest):
    def setUp(self):
        super().setUp()
        self.use_fake()
        self.suite(flatten(4096))

    def look_up(self, *args, file="db.json"):
        return json.loads(self.lwstune("db", "lookup", file, CASE, "--json", *args).stdout)

    def bash(self, script):
        command = ["bash", "-ec", f'lwstune() {{ "$0" "$@"; }}\n{script}', BINARY]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout


class Overwriting(FakeTest):
    WRITERS = (
        "report results.json --out",
        f"{BENCH} --out",
        "db export rows.json --out",
        "run flatten --shape 1x1x1x4 --dtype u8 --device cpu --input in --output",
    )

    def setUp(self):
        super().setUp()
        self.tune("--mode", "rapid", "--record", "times")
        self.lwstune(*BENCH.split(), "--out", "results.json")
        self.lwstune("db", "import", self.write("acl.csv", "a;1;1;1\n"), "--db", "rows.json")
        self.write("in", "abcd")

    def assert_spared(self, command, name):
        path = self.folder / name
        before = path.exists() and path.read_bytes()
        self.assertIn(name, self.lwstune(*command.split(), name, code=2).stderr)
        self.assertEqual(path.exists() and path.read_bytes(), before)

    def test_a_database_is_spared_whole_or_not(self):
        whole = self.read("db.json")
        files = {
            "whole": whole,
            "newer": whole.replace('"version": 1', '"version": 2'),
            "conflict": "<<<<<<< HEAD\n" + whole,
            "half": whole[: len(whole) // 2],
            "start": whole[:20],
            "end": whole[len(whole) // 2 :],
            "utf-16": whole.encode("utf-16"),
            "moved-journal": '\n{"config_id":"a","entry":{"source_hash":"0"}}\n',
        }
        for name, text in files.items():
            self.write(name, text)
        (self.folder / "link").symlink_to("db.json.journal")
        for command in self.WRITERS:
            for name in [*files, "db.json.journal", "link"]:
                with self.subTest(f"{command} {name}"):
                    self.assert_spared(command, name)
        for name in ("half", "newer", "db.json.journal"):
            self.assert_spared("db merge db.json --out", name)

    def test_another_kind_of_file_is_spared(self):
        self.write("old.json", self.read("results.json"))
        self.write("other.json", self.read("suite.json"))
        for command in self.WRITERS:
            for name in ("other.json", f"times/{CASE}.csv"):
                self.assert_spared(command, name)
            if not command.startswith("bench"):
                self.assert_spared(command, "old.json")

    def test_an_input_is_spared_under_any_name(self):
        (self.folder / "soft").symlink_to("in")
        os.link(self.folder / "in", self.folder / "hard")
        for name in ("soft", "hard", "times/../in"):
            self.assert_spared(self.WRITERS[-1], name)

    def test_a_recording_spares_the_database(self):
        tune = "tune suite.json --force --record"
        self.write(f"other/{CASE}.csv", self.read("db.json"))
        self.lwstune(*tune.split(), "other", "--db", "db.json", code=2)
        self.assertEqual(self.read(f"other/{CASE}.csv"), self.read("db.json"))
        self.assert_spared(f"{tune} . --db", f"{CASE}.csv")
        self.assert_spared(f"{tune} new --db", "new")

    def test_a_command_replaces_its_own_output(self):
        for number, command in enumerate(self.WRITERS):
            for _ in range(2):
                self.lwstune(*command.split(), f"out{number}")
        for _ in range(2):
            self.lwstune("report", "db.json", "times", "--out", "times/report.html")
        self.tune("--mode", "rapid", "--force", "--record", "times")


class Pipes(FakeTest):
    def test_every_reader_takes_one(self):
        self.tune("--mode", "rapid", "--record", "times")
        self.assertIn("exact", self.bash(f"lwstune db lookup <(cat db.json) {CASE}"))
        self.assertIn(CASE, self.bash("cat db.json | lwstune db show /dev/stdin"))
        self.bash("lwstune db merge <(cat db.json) --out copy.json")
        self.assertEqual(self.read("copy.json"), self.read("db.json"))
        self.bash("lwstune report db.json --out a; lwstune report <(cat db.json) --out b")
        self.assertEqual(self.read("a"), self.read("b"))
        self.bash("lwstune report <(cat times/*.csv) --out c")
        self.assertIn("lws_x=", self.read("c"))
        gate = BENCH.replace("--processes 1", "--processes 5")
        self.bash(f'lwstune {gate} --db <(cat db.json) --against "$0" --out out.json')
        self.assertEqual(
            json.loads(self.read("out.json"))["benchmarks"][0]["launch_source"], "exact"
        )


class Journals(FakeTest):
    def test_one_is_shown_and_does_not_outlive_its_database(self):
        self.tune("--mode", "rapid")
        device = {key: value for key, value in self.record().items() if key != "entries"}
        update = {"device": device, "config_id": "left", "entry": self.entries()[CASE]}
        self.write("db.json.journal", json.dumps(update))
        shown = self.lwstune("db", "show", "db.json")
        self.assertIn("db.json.journal holds 1 update", shown.stderr)
        self.assertIn("2 entries", shown.stdout)

        (self.folder / "db.json").unlink()
        self.assertIn("db.json.journal", self.tune("--mode", "rapid").stderr)
        self.assertEqual(set(self.entries()), {CASE})
        self.lwstune("db", "merge", "db.json.orphan-1", "--out", "db.json")
        self.assertEqual(set(self.entries()), {CASE, "left"})


class DeviceVersions(FakeTest):
    def use_mali(self, release, lws):
        rules = [{"when": ["gather", f"lws={lws}"], "ns": 50000}]
        self.use_fake(driver="3.0", device_version=f"OpenCL 3.0 v1.{release}", rules=rules)

    def test_an_upgrade_makes_entries_stale_and_each_version_keeps_its_winner(self):
        self.use_mali("r32p1", 64)
        self.tune("--mode", "exhaustive")
        self.assertIn("tuned already", self.tune().stderr)
        self.assertEqual(self.look_up()["match"], "exact")

        self.use_mali("r38p1", 32)
        answer = self.look_up()
        self.assertEqual((answer["match"], answer["driver_changed"]), ("stale", True))
        rows = json.loads(
            self.lwstune(*BENCH.split(), "--db=db.json", "--benchmark_format=json").stdout
        )
        self.assertEqual(rows["benchmarks"][0]["launch_source"], "stale (driver changed)")
        self.assertNotIn("tuned already", self.tune("--mode", "exhaustive").stderr)
        for release, lws in (("r38p1", 32), ("r32p1", 64)):
            self.use_mali(release, lws)
            answer = self.look_up()
            self.assertEqual((answer["match"], answer["lws"][0]), ("exact", lws))

    def test_an_entry_without_a_version_hits(self):
        self.use_mali("r32p1", 64)
        self.tune("--mode", "rapid")
        document = json.loads(self.read("db.json"))
        del document["devices"][0]["entries"][CASE]["device_version"]
        self.write("db.json", json.dumps(document))
        self.use_mali("r38p1", 64)
        self.assertEqual(self.look_up()["match"], "exact")
        self.assertIn("tuned already", self.tune("--mode", "rapid").stderr)


class Clusters(FakeTest):
    def setUp(self):
        super().setUp()
        self.env["LD_PRELOAD"] = str(ROOT / "tests/fake_driver/libmany_cores.so")
        for core in range(4):
            self.write(
                f"sys/devices/system/cpu/cpu{core}/cpu_capacity", "446" if core < 2 else "1024"
            )

    def on(self, cores):
        return ["--device", "cpu", "--sysfs", "sys", "--cores", cores]

    def tune_on(self, cores, file="db.json"):
        return self.lwstune("tune", "suite.json", "--db", file, "--mode", "rapid", *self.on(cores))

    def cores_by_cluster(self, file):
        records = json.loads(self.read(file))["devices"]
        return {r["name"].rpartition(" (")[2]: r["entries"][CASE]["cores"] for r in records}

    def test_both_survive_tuning_and_merging(self):
        wanted = {"big cores 2-3)": "2", "little cores 0-1)": "0"}
        for core in "20":
            self.tune_on(core)
            self.tune_on(core, file=core)
        self.lwstune("db", "merge", "0", "2", "--out", "merged.json")
        self.assertEqual(self.cores_by_cluster("db.json"), wanted)
        self.assertEqual(self.cores_by_cluster("merged.json"), wanted)
        for core in "20":
            self.assertIn("tuned already", self.tune_on(core).stderr)
        self.assertIn("little", self.look_up("--device", "little")["device"]["name"])

    def test_a_released_entry_is_kept_for_its_own_cores(self):
        self.tune_on("2")
        self.write("db.json", self.read("db.json").replace(" (big cores 2-3)", ""))
        self.assertIn("tuned already", self.tune_on("2").stderr)
        self.tune_on("0")
        self.assertEqual(sorted(self.cores_by_cluster("db.json").values()), ["0", "2"])


class OwnKernels(KernelTest):
    def look_up(self, *args, code=0):
        return self.lwstune("db", "lookup", "db.json", "k_N=64", *args, code=code)

    def test_a_merge_keeps_the_winner_for_todays_source(self):
        self.case("y[i] = x[i];", local=["4"])
        self.lwstune("tune", "suite.json", "--db", "team.json", "--mode", "exhaustive")
        self.case("y[i] = 2 * x[i];", local=["4"])
        self.tune("--mode", "rapid")
        today = self.entry()
        # As from a board whose clock is wrong.
        team = self.read("team.json")
        self.write("team.json", team.replace('"date": "2', '"date": "3'))
        self.assertIn(
            "several sources", self.lwstune("db", "merge", "team.json", "--out", "db.json").stderr
        )
        self.assertIn("exact", self.look_up("--suite", "suite.json").stdout)
        self.assertIn(
            f"also, for source {today['source_hash'][:8]}",
            self.lwstune("db", "show", "db.json").stdout,
        )
        self.assertIn("tuned already", self.tune("--mode", "rapid").stderr)
        self.assertEqual(self.entry(), today)

        other = self.suite(flatten(64), name="other.json")
        self.assertIn("has no case k_N=64", self.look_up("--suite", other, code=2).stderr)


if __name__ == "__main__":
    unittest.main()
