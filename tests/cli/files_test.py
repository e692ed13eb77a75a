"""No command loses a stored winner or a user's file."""

import csv
import gzip
import json
import os
import subprocess
import unittest

from harness import BINARY, ROOT, CliTest, KernelTest, flatten, flatten_id

CASE = flatten_id(4096)
BENCH = "bench suite.json --processes 1 --benchmark_min_time=0.0001 --benchmark_filter=tuned"
# As 0.2.0 wrote them, cut down.
RELEASED_OUTPUTS = {
    "csv": "variant,items,vec,lws_x,lws_y,lws_z,time_ms\n0,1,16,256,1,1,0.11\n1,1,0,0,0,0,failed\n",
    "json": '{\n"context": {\n "lwstune_version": "0.2.0"\n},\n"benchmarks": [\n]\n}\n',
    "html": """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; \
img-src data:">
<link rel="icon" href="data:,">
<title>lwstune report</title>
<style></style>
""",
}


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
            "newer": whole.replace('"version": 2', '"version": 3'),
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

    def test_a_file_that_lwstune_did_not_write_is_spared(self):
        theirs = json.loads(self.read("results.json"))
        del theirs["context"]["lwstune_version"]
        files = {
            "other.cl": "kernel void precious(void) {}",
            "blank": "\n",
            "index.html": "<!DOCTYPE html>\n<title>lwstune report</title><p>my own page",
            "package.json": '{"name": "my-project"}',
            "theirs.json": json.dumps(theirs),
            "theirs.csv": 'name,iterations,real_time,cpu_time\n"BM_copy/8",1,2,2\n',
            "quoted.json": json.dumps({"notes": json.loads(self.read("results.json"))}),
            "annotated.json": self.read("results.json") + "This run was on battery.\n",
            "archived.json.gz": gzip.compress(self.read("results.json").encode()),
            "remarks.csv": "# measured in May\na;1;1;1\n",
            "scores.csv": "alice;1;2;3\n",
        }
        for name, text in files.items():
            self.write(name, text)
            for command in self.WRITERS[:-1]:
                with self.subTest(f"{command} {name}"):
                    self.assert_spared(command, name)
        self.lwstune("profile", "--out", "theirs.json", "--", "true", code=2)
        self.assertEqual(self.read("theirs.json"), files["theirs.json"])
        self.assert_spared(f"{BENCH} --benchmark_out_format=csv --out", "theirs.csv")
        self.lwstune(*self.WRITERS[-1].split(), "other.cl")
        self.assertEqual(self.read("other.cl"), "abcd")

    def test_a_recording_spares_other_peoples_times(self):
        t4 = {"metadata": {"autotuner": "KTT"}, "results": [{"invalidity": "correct"}]}
        for flag, name, text in (
            ("--record", f"{CASE}.csv", "variant,tile,time_ms\nmine,1,0.5\n"),
            ("--record", f"{CASE}.csv", "tile,time_ms\n0,0.5\n"),
            ("--t4", f"{CASE}.t4.json", json.dumps(t4)),
        ):
            self.write("log", "")
            self.write(f"theirs/{name}", text)
            self.assertIn(name, self.tune("--force", flag, "theirs", code=2).stderr)
            self.assertEqual((self.read(f"theirs/{name}"), self.read("log")), (text, ""))

    def test_a_boards_journal_spares_a_namesake(self):
        # With no ssh to be found, a run that passes the guard ends at once.
        self.env["PATH"] = str(self.folder)
        command = [*BENCH.split(), "--on", "board.invalid", "--out", "new.json"]
        self.write("new.json.partial", "half a download")
        self.assertIn("new.json.partial", self.lwstune(*command, code=2).stderr)
        self.write("new.json.partial", '\n{"run":"0123456789abcdef","setting":{')
        self.lwstune(*command, code=3)

    def test_an_empty_file_or_one_of_a_release_is_replaced(self):
        for command in self.WRITERS:
            self.lwstune(*command.split(), self.write("empty", ""))
            self.assertTrue(self.read("empty"))
        for name, command in (
            ("old.html", ["report", "db.json", "--out", "old.html"]),
            ("old.json", [*BENCH.split(), "--out", "old.json"]),
            (f"old/{CASE}.csv", "tune suite.json --db new.json --mode rapid --record old".split()),
        ):
            text = RELEASED_OUTPUTS[name.rpartition(".")[2]]
            self.write(name, text)
            self.lwstune(*command)
            self.assertNotEqual(self.read(name), text)

    def test_results_in_any_format_are_replaced(self):
        for flags in (
            "--shard=2/2",
            "--benchmark_out_format=csv",
            "--benchmark_out_format=console",
        ):
            self.lwstune(*BENCH.split(), flags, "--out", "results.json")
        self.lwstune(*BENCH.split(), "--out", "results.json")

    def test_streams_are_written_to(self):
        export = "lwstune db export rows.json --out"
        self.assertEqual(self.bash(f"{export} /dev/null; {export} >(cat)"), "a;1;1;1\n")
        self.assertEqual(self.bash(f"{export} /dev/stdout"), "a;1;1;1\n")
        self.bash(f"(echo before; {export} /dev/stdout; echo after) > all")
        self.assertEqual(self.read("all"), "before\na;1;1;1\nafter\n")
        self.bash("lwstune db merge rows.json --out /dev/stdout >> db.json")
        self.assertEqual(set(self.entries()), {CASE})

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
        writers = {f"out{number}": command for number, command in enumerate(self.WRITERS)}
        writers["times/report.html"] = "report db.json times --out"

        def outputs():
            for name, command in writers.items():
                self.lwstune(*command.split(), name)
            return [self.read(name) for name in writers]

        outputs()
        other = flatten_id(8192)
        self.suite(flatten(8192))
        self.tune("--mode", "rapid")
        self.lwstune(*BENCH.split(), "--out", "results.json")
        self.lwstune("db", "import", self.write("acl.csv", "b;2;2;2\n"), "--db", "rows.json")
        self.write("in", "wxyz")
        report, results, rows, tensor, page = outputs()
        for text in (report, results):
            self.assertEqual((CASE in text, other in text), (False, True))
        self.assertEqual((rows, tensor), ("a;1;1;1\nb;2;2;2\n", "wxyz"))
        self.assertEqual((page.count("</html>"), other in page), (1, True))

    def test_a_recording_replaces_an_earlier_one(self):
        self.lwstune("report", "db.json", "times", "--out", "times/report.html")
        self.use_fake(ns=7_000_000)
        self.tune("--mode", "rapid", "--force", "--record", "times")
        rows = csv.DictReader(self.read(f"times/{CASE}.csv").splitlines())
        self.assertEqual({round(float(row["time_ms"]), 3) for row in rows}, {7})


class ImportedRows(CliTest):
    OLD = "lws\ngemm;4;4;1\nconv;1;1;1\n"
    NEW = "lws\nconv;8;8;1\ngemm;16;2;1\n"

    def take(self, rows, file="db.json"):
        return self.lwstune("db", "import", self.write("acl.csv", rows), "--db", file)

    def export(self, file="db.json", out="/dev/stdout", code=0):
        return self.lwstune("db", "export", file, "--out", out, code=code)

    def test_a_later_import_wins(self):
        self.take("lws\npool;2;2;2\ngemm;4;4;1\n")
        self.assertIn("1 of them replaced", self.take(self.NEW + "gemm;9;9;9\n").stderr)
        self.assertEqual(self.export().stdout, self.NEW.replace("lws\n", "lws\npool;2;2;2\n"))

    def test_it_wins_a_merge_in_any_order(self):
        for earlier, later in ((self.OLD, self.NEW), (self.NEW, self.OLD)):
            self.take(earlier, "a")
            self.take(later, "b")
            for files in ("ab", "ba"):
                self.lwstune("db", "merge", *files, "--out", self.write("db.json", ""))
                self.assertEqual(self.export().stdout, later)

    def test_it_wins_over_a_released_row_and_a_clock_that_was_ahead(self):
        for stamp in ({}, {"imported_at_us": 2**52}):
            row = {"header": "", "lws": [9, 9, 9], "row": 1, **stamp}
            old = {"format": "lwstune-db", "version": 1, "devices": [], "imported": {"a": row}}
            self.write("old.json", json.dumps(old))
            self.write("db.json", json.dumps(old))
            self.take("a;1;1;1\n")
            self.lwstune("db", "merge", "old.json", "--out", "db.json")
            self.assertEqual(self.export().stdout, "a;1;1;1\n")

    def test_an_export_loses_no_row(self):
        self.take(self.NEW)
        for rows, reason in (
            (self.NEW + "pool;2;2;2\n", "line 4: pool;2;2;2"),
            (self.NEW + "gemm;2;2;2\n", "has 16;2;1"),
            ("lws wbsm\ngemm;16;2;1;3\n", "has 16;2;1"),
            (self.NEW + "pool;2", "acl.csv"),
        ):
            self.assertIn(reason, self.export(out=self.write("acl.csv", rows), code=2).stderr)
            self.assertEqual(self.read("acl.csv"), rows)
        for rows in ("lws\n", "gemm;16;2;1\r\n", "lws wbsm\nconv;8;8;1;0\n"):
            self.export(out=self.write("acl.csv", rows))
            self.assertEqual(self.read("acl.csv"), self.NEW)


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
