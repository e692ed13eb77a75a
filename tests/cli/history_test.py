"""history."""

import gzip
import json
import re
import subprocess
import unittest

from harness import CliTest
from results_files import HOSTILE, results


class History(CliTest):
    def setUp(self):
        super().setUp()
        for day in range(1, 13):
            times = {HOSTILE: 100 if day < 7 else 130, "spiked": 500 if day == 4 else 100}
            text = results(times, f"2024-05-{day:02}T09:30:00Z", commit=f"c{day}")
            self.write(f"runs/{day % 2}/{20 - day}.json", text)
        self.write("runs/cut short.json", '{"context": {')

    def test_it_names_the_commit_of_a_step(self):
        done = self.lwstune("history", "runs", "--format", "json")
        (device,) = json.loads(done.stdout)["devices"]
        (step,) = device["steps"]
        self.assertEqual((step["previous_commit"], step["commit"]), ("c6", "c7"))
        self.assertEqual((step["benchmark"], step["direction"]), (HOSTILE, "slower"))
        self.assertIn("cut short.json", done.stderr)
        text = self.lwstune("history", "runs").stdout
        self.assertRegex(text, r"c7 .* \+30.0% +slower")
        self.assertNotIn("\x1b", text)

    def test_a_folder_without_results_is_an_error(self):
        self.write("empty/notes.txt", "")
        self.lwstune("history", "empty", code=2)
        self.lwstune("history", "missing", code=2)

    def test_a_report_holds_names_as_data_and_spares_its_inputs(self):
        self.lwstune("report", "runs", "--out", "report.html")
        page = self.read("report.html")
        self.assertNotIn("<img", page)
        data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
        self.assertEqual(data["histories"][0]["series"][0]["name"], HOSTILE)
        self.lwstune("report", "runs", "--out", "runs/0/18.json", code=2)


class Runs(CliTest):
    """Sixteen commits, of which the ninth is 50% slower."""

    def write_runs(self, date=lambda i: f"2026-03-{i + 1:02}", context=lambda i: {}):
        for i in range(16):
            facts = {"commit": f"c{i}", "host_name": "ci", **context(i)}
            self.write(f"runs/run{i}.json", results({"a": 100 if i < 8 else 150}, date(i), **facts))

    def history(self, *flags):
        done = self.lwstune("history", "runs", "--format", "json", *flags)
        return json.loads(done.stdout)["devices"], done.stderr

    def assert_one_step(self, *flags):
        (device,), warnings = self.history(*flags)
        self.assertEqual([step["file"] for step in device["steps"]], ["runs/run8.json"])
        self.assertEqual(device["creeps"], [])
        return device["steps"][0], warnings


class Files(Runs):
    def test_packed_runs_are_read(self):
        self.write_runs()
        for i in range(8):
            plain = self.folder / f"runs/run{i}.json"
            self.write(f"runs/run{i}.json.gz", gzip.compress(plain.read_bytes()))
            plain.unlink()
        self.assert_one_step()
        self.lwstune("compare", "runs/run7.json.gz", "runs/run8.json", code=1)

    def test_a_benchmark_that_fails_in_the_last_run_is_named(self):
        self.write_runs()
        last = json.loads(self.read("runs/run15.json"))
        last["benchmarks"] = [{"name": "a", "error_occurred": True, "error_message": "no device"}]
        self.write("runs/run15.json", json.dumps(last))
        self.assertRegex(self.history()[1], "1 benchmark failed in the last run.* 'a'")


class Commits(Runs):
    def test_it_is_found_under_the_names_that_ci_services_use(self):
        for field in ("GIT_COMMIT_HASH", "GITHUB_SHA", "ci_commit_sha", "Build.SourceVersion"):
            self.write_runs(context=lambda i, field=field: {"commit": "", field: f"h{i}"})
            step, _ = self.assert_one_step()
            self.assertEqual((step["commit"], step["notes"]), ("h8", []))

    def test_any_other_field_can_be_named(self):
        self.write_runs(context=lambda i: {"change": i})
        self.assertEqual(self.assert_one_step("--commit-field=change")[0]["commit"], "8")
        self.assertIn("change", self.lwstune("history", "runs", "--commit-field=x", code=2).stderr)


class Machines(Runs):
    def test_another_processor_is_not_blamed_on_a_commit(self):
        def processor(i):
            return {"caches": [{"level": 2, "size": 2**19 << i // 8}], "mhz_per_cpu": 2400 + i}

        self.write_runs(context=processor)
        step, _ = self.assert_one_step()
        self.assertTrue(step["processor_changed"])
        self.assertIn("from L2 512 KiB to L2 1024 KiB", step["notes"][0])
        self.assertNotIn("c8", self.lwstune("history", "runs").stdout)
        devices, _ = self.history("--series-by", "caches")
        self.assertEqual([device["steps"] for device in devices], [[], []])

    def test_changing_host_names_get_a_warning_and_can_be_joined(self):
        for names in (16, 7):
            self.write_runs(context=lambda i, n=names: {"host_name": f"r{i % n}", "num_cpus": 4})
            done = self.lwstune("history", "runs")
            self.assertIn("--series-by none", done.stderr)
            self.assertNotIn("0 steps", done.stdout)
            self.assertIn("--series-by", self.lwstune("report", "runs", "--out", "r.html").stderr)
            for fields in ("none", " None", "num_cpus", "num_cpus, "):
                step, warnings = self.assert_one_step("--series-by", fields)
                self.assertEqual((step["notes"], warnings), ([], ""))
            joined = self.lwstune("report", "runs", "--out", "r.html", "--series-by", "none")
            self.assertNotIn("--series-by", joined.stderr)

    def write_programs(self, benchmark, host):
        for i in range(16):
            for program in "pqrs":
                facts = {"host_name": host(i), "executable": f"build{i}/{program}"}
                text = results({benchmark(program): 100}, f"2026-03-{i + 1:02}", **facts)
                self.write(f"runs/{i}{program}.json", text)

    def test_so_do_those_whose_jobs_run_several_programs(self):
        self.write_programs(lambda program: program, lambda i: f"r{i}")
        self.assertIn("--series-by none", self.history()[1])
        self.assertEqual(self.history("--series-by", "none")[1], "")

    def test_programs_that_share_a_benchmarks_name_get_a_warning(self):
        self.write_programs(lambda _: "BM_sort", lambda _: "ci")
        self.assertRegex(self.history()[1], "'BM_sort'.* 'executable' .* --series-by")

    def test_a_field_that_names_the_machine_keeps_runs_apart(self):
        for host, names in (("", ["new", "old"]), ("ci", ["ci on new", "ci on old"])):
            self.write_runs(
                context=lambda i, h=host: {"host_name": h, "machine": "old" if i < 8 else "new"}
            )
            devices, _ = self.history()
            self.assertEqual([(d["device"], d["steps"]) for d in devices], [(n, []) for n in names])

    def test_any_other_field_is_named_at_the_step_and_can_keep_runs_apart(self):
        self.write_runs(context=lambda i: {"rack": "a" if i < 8 else "b", "job": i})
        self.assertEqual(self.assert_one_step()[0]["notes"], ["rack changed from a to b"])
        devices, _ = self.history("--series-by", "host_name,rack")
        self.assertEqual(
            [(d["device"], d["steps"]) for d in devices],
            [("host_name=ci, rack=a", []), ("host_name=ci, rack=b", [])],
        )

    def test_a_field_that_no_run_has_is_an_error(self):
        self.write_runs()
        error = self.lwstune("history", "runs", "--series-by", "host_nam", code=2).stderr
        self.assertRegex(error, "'host_nam'.* host_name")
        self.lwstune("history", "runs", "--series-by", ",", code=2)

    def test_the_commit_may_have_another_name(self):
        self.write_runs(context=lambda i: {"commit": "", "commit_hash": f"h{i}"})
        self.assertEqual(self.assert_one_step()[0]["commit"], "h8")


def shuffled_date(i):
    return f"2026-03-{i * 7 % 16 + 1:02}"


class Order(Runs):
    def git(self, *arguments, folder="."):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", "-C", self.folder / folder, *identity, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit_sixteen(self, folder="."):
        self.git("init", folder=folder)
        for i in range(16):
            self.git("commit", "--allow-empty", "-m", str(i), folder=folder)
        return self.git("rev-list", "--reverse", "HEAD", folder=folder).split()

    def test_by_name_counts_numbers_by_value_and_needs_no_date(self):
        for date in (shuffled_date, lambda i: ""):
            self.write_runs(date)
            self.assertEqual(self.assert_one_step("--order", "name")[1], "")

    def test_by_git_takes_commits_as_runs_record_them(self):
        commits = self.commit_sixteen()
        self.git("tag", "v1.0", commits[3])
        names = [commit[: 7 + i] for i, commit in enumerate(commits)]
        names[3], names[8] = "v1.0", names[8] + "-dirty"
        self.write_runs(shuffled_date, lambda i: {"commit": names[i]})
        self.assertEqual(self.assert_one_step("--order", "git")[1], "")
        self.assertIn("--order git", self.history()[1])
        for commit in ("0123456789abcdef", "--all", "HEAD\nHEAD", ""):
            self.write("runs/stray.json", results({"a": 900}, commit=commit, host_name="ci"))
            self.assertIn("passed over runs/stray.json", self.assert_one_step("--order", "git")[1])

    def test_by_git_uses_the_repository_that_holds_the_results(self):
        self.write_runs()
        commits = self.commit_sixteen("runs")
        self.write_runs(shuffled_date, lambda i: {"commit": commits[i]})
        self.assert_one_step("--order", "git")
        self.write_runs(context=lambda i: {"commit": commits[i]})
        self.assertEqual(self.assert_one_step()[1], "")

    def test_by_git_without_the_commits_is_an_error(self):
        self.write_runs()
        self.assertIn("clone", self.lwstune("history", "runs", "--order", "git", code=2).stderr)
        self.lwstune("history", "runs", "--order", "size", code=2)

    def test_a_date_with_two_readings_gets_a_message(self):
        self.write_runs(lambda i: f"{i % 8 + 3:02}/{i // 8 + 1:02}/25 09:00:00")
        self.assertRegex(self.history()[1], "ambiguous.*month first.*--order name")
        self.assertEqual(self.assert_one_step("--order", "name")[1], "")

    def test_a_date_with_one_reading_settles_the_others(self):
        self.write_runs(lambda i: f"{i % 8 + 7:02}/{i // 8 + 1:02}/25 09:00:00")
        self.assertIn("day first", self.assert_one_step()[1])
        self.write_runs(lambda i: f"{i // 8 + 1:02}/{i % 8 + 7:02}/25 09:00:00")
        self.assertEqual(self.assert_one_step()[1], "")


class Creep(CliTest):
    def test_a_smooth_rise_is_reported_with_its_commits(self):
        for i in range(31):
            text = results({"a": 100 + 0.3 * i}, f"2026-03-{i + 1:02}", commit=f"c{i}")
            self.write(f"runs/{i}.json", text)
        self.assertRegex(self.lwstune("history", "runs").stdout, r"c0 +c30 +30 +a .*\+9.0% +slower")
        (device,) = json.loads(self.lwstune("history", "runs", "--format=json").stdout)["devices"]
        (creep,) = device["creeps"]
        self.assertEqual((creep["previous_commit"], creep["commit"]), ("c0", "c30"))
        self.assertEqual(device["steps"], [])
        self.assertNotIn("creep", self.lwstune("history", "runs", "--threshold", "10%").stdout)


if __name__ == "__main__":
    unittest.main()
