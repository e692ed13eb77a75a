"""What a release stored opens whole, and its entries are still used."""

import json
import math
import re
import subprocess
import unittest
from collections import defaultdict
from pathlib import Path

from release import DEVICE_FIELDS, OPS, ReleaseTest, sha256

from harness import ROOT

SOURCE_FILES = [path for path in ROOT.glob("kernels/**/*") if path.is_file()]
PRESENT_SOURCES = {sha256(path) for path in SOURCE_FILES}

# The suites that a database was tuned from. A release may have only some of either.
SUITES = {
    "captured": "suites/captured/suite.json",
    "cpu": "suites/ops.json",
    "ranged": "suites/own/ranged.json",
    "pocl": "suites/ops.json suites/own/suite.json suites/own/forms.json suites/own/t1.json",
    "h100-examples": " ".join(f"suites/examples/{k}.json" for k in ("matmul", "saxpy", "stencil")),
    "h100-large": "suites/large.json",
    "h100-networks": "suites/networks.json",
    "xeon-large": "suites/large.json",
}
# 0.2.0 shipped these with a case_hash other than its own, so it too tunes them again.
NOT_KEPT = {"matmul_N=256", "matmul_N=2048"}


def op_of(config_id):
    """None for a user's kernel."""
    return next((op for op in OPS if config_id.startswith(op + "_")), None)


def launch_text(entry):
    values = entry.get("recipe", entry).get("values", entry["params"])
    texts = {name: json.dumps(value).strip('"') for name, value in values.items()}
    words = [entry["variant"], *(f"{name}={text}" for name, text in texts.items())]
    if entry.get("lws"):
        words.append("lws=" + re.sub(r"(x1)+$", "", "x".join(map(str, entry["lws"]))))
    return " ".join(words)


def as_version_2(entry, version):
    """What docs/files.md says becomes of an entry, worked out apart from the migration."""
    entry = json.loads(json.dumps(entry))
    if version == 2:
        return entry
    entry.pop("places_for", None)
    if "device_version" in entry:
        entry["device_version"] = entry["device_version"]["text"]
    values = entry.get("recipe", {}).pop("values", {})
    entry["params"] = {name: values.get(name, one) for name, one in entry["params"].items()}
    if findings := entry.get("findings"):
        del findings["date"]
        entry |= {key: findings.pop(key) for key in ("flops", "bytes") if key in findings}
    return entry


def labelled_rows(search, key):
    rows = {}
    for row in search.get(key, []):
        params = {
            n: v for n, v in zip(search["parameters"], row["values"], strict=True) if v is not None
        }
        rows[launch_text(row | {"values": params, "params": params})] = row
    return rows


def case_line(config_id):
    """The case as configure.cc reads it."""
    op = op_of(config_id)
    layout, dtype, rest = re.fullmatch(rf"{op}_(?:(nchw|nhwc)_)?(\w+?)_(\d.*)", config_id).groups()
    numbers = re.findall(r"-?\d+", rest)
    if op == "flatten":
        numbers = [numbers[4], *numbers[2::-1]]
    return " ".join([op, layout or "nchw", dtype, *numbers]) + "\n"


class FilesTest(ReleaseTest):
    def setUp(self):
        super().setUp()
        self.sources = self.load("sources.json")
        self.version = self.load("databases/fake.json")["version"]
        # A file that is missing from the test's data would pass for a changed one.
        pinned = {path for ops in self.sources.values() for op in ops.values() for path in op}
        self.assertLessEqual(pinned, {str(path.relative_to(ROOT)) for path in SOURCE_FILES})

    def is_unchanged(self, backend, config_id):
        """By the files' contents, wherever they are now, and not by lwstune's own hash."""
        op = op_of(config_id)
        return op is None or set(self.sources[backend][op].values()) <= PRESENT_SOURCES

    def assert_hit(self, match, backend, config_id):
        allowed = ["exact"] if self.is_unchanged(backend, config_id) else ["exact", "stale"]
        self.assertIn(match.split()[0], allowed, config_id)

    def document(self, name):
        """The database as the release left it, with its journal replayed."""
        document = json.loads((self.release / name).read_text())
        journal = self.release / f"{name}.journal"
        for line in journal.read_text().split("\n") if journal.exists() else []:
            # A line without a device says which database the journal is for.
            if '"device":' in line:
                update = json.loads(line)
                (record,) = [r for r in document["devices"] if r | update["device"] == r]
                for key, table in (("entry", "entries"), ("search", "searches")):
                    if update[key]:
                        record.setdefault(table, {})[update["config_id"]] = update[key]
        return document

    def assert_migrated(self, new, old):
        if old["version"] == 2:
            self.assert_holds(new, old)
            return
        for before, after in zip(old["devices"], new["devices"], strict=True):
            entries = {key: as_version_2(one, 1) for key, one in before["entries"].items()}
            rest = {key: value for key, value in before.items() if key != "searches"}
            self.assert_holds(after, rest | {"entries": entries})
            for config_id, search in before.get("searches", {}).items():
                self.assert_same_search(after["searches"][config_id], search)
        self.assertEqual((new["version"], new.get("imported")), (2, old.get("imported")))

    def assert_same_search(self, new, old):
        trials = labelled_rows(new, "trials")
        for table, field in (("ratios", "ratio"), ("rejected", "reason")):
            self.assertEqual(
                {k: row[field] for k, row in trials.items() if field in row}, old[table]
            )
        for label, seconds in old.get("trial_seconds", {}).items():
            self.assertEqual(trials[label]["seconds"], seconds)
        builds = {k: row["seconds"] for k, row in labelled_rows(new, "builds").items()}
        self.assertEqual(builds, old.get("build_seconds", {}))
        self.assertEqual(labelled_rows(new, "illegal").keys(), set(old.get("illegal", [])))
        self.assertEqual(new["source_hash"] + new.get("case_hash", ""), old["source_hash"])
        for key in old.keys() & {"mode", "seconds", "last_gain", "converged", "device_version"}:
            self.assertEqual(new[key], old[key], key)

    def has_database(self, name):
        return (self.release / f"databases/{name}.json").exists()

    def suites_of(self, name):
        return [suite for suite in SUITES[name].split() if (self.release / suite).exists()]

    def records(self):
        for name in self.stored("databases/*.json"):
            for record in self.document(name)["devices"]:
                yield name, record

    def move_to(self, name, record, device, version=None):
        """Writes db.json, with the record as if a device of this machine had been tuned."""
        for entry in record["entries"].values():
            entry.pop("device_version", None)
            if version:
                dated = {"date": entry["date"], "text": version}
                entry["device_version"] = dated if self.version == 1 else version
        for selector in record.get("selectors", {}).values():
            selector.pop("device_version", None)
        present = json.loads(self.lwstune("devices", "--json").stdout)
        (found,) = [one for one in present if one["device"] == device]
        record = record | {field: found[field] for field in DEVICE_FIELDS}
        document = {**self.load(name), "devices": [record]}
        self.write("db.json", json.dumps(document))


class Databases(FilesTest):
    def test_a_rewrite_loses_nothing(self):
        for name in self.stored("databases/*.json"):
            with self.subTest(name):
                copy = Path(name).name
                self.lwstune("db", "merge", name, "--out", copy)
                self.assert_migrated(self.load(copy), self.document(name))

    def test_the_first_write_keeps_the_old_file_and_its_journal(self):
        for name in self.stored("databases/*.json"):
            self.lwstune("db", "merge", name, "--out", name)
            self.assert_migrated(self.load(name), self.document(name))
            for old in self.stored(name + "*") if self.version == 1 else []:
                kept = self.folder / old.replace(".json", ".json.v1")
                self.assertEqual(sha256(kept), sha256(self.release / old), old)

    def test_show_lists_every_entry_and_changes_no_file(self):
        for name, record in self.records():
            lines = self.lwstune("db", "show", name).stdout.splitlines()
            shown = {(line.split()[0], line.split("  ")[-1]) for line in lines if line}
            for config_id, entry in record["entries"].items():
                self.assertIn((config_id, launch_text(entry)), shown, name)
        for name in self.stored("databases/*"):
            self.assertEqual(sha256(self.folder / name), sha256(self.release / name), name)

    def test_every_entry_is_an_exact_hit(self):
        self.use_fake()
        for name, record in self.records():
            if record["name"] == "Fake GPU":
                self.use_fake(driver=record["driver"])
            device = "cpu" if record["backend"] == "cpu" else record["name"]
            for config_id, entry in record["entries"].items():
                flags = ["--device", device, "--json"]
                answer = json.loads(self.lwstune("db", "lookup", name, config_id, *flags).stdout)
                self.assertEqual(launch_text(answer), launch_text(entry), config_id)
                if answer["device"]["driver"] == record["driver"]:
                    self.assert_hit(answer["match"], record["backend"], config_id)
                else:
                    # A virtual machine may give one name to processors of two instruction sets.
                    self.assertEqual((device, answer["match"]), ("cpu", "stale"))

    def test_an_application_is_given_every_entry(self):
        self.use_fake()
        for name, record in self.records():
            backend = record["backend"]
            # A config_id does not say all about a view. The test below has those.
            entries = {
                config_id: entry
                for config_id, entry in record["entries"].items()
                if op_of(config_id)
                and not re.search(r"_(in|out)\d", config_id)
                and self.is_unchanged(backend, config_id)
            }
            # The device that stands in may have fewer cores, or smaller groups.
            for entry in entries.values():
                if backend == "cpu":
                    entry["params"]["threads"] = 1
                elif entry["lws"]:
                    entry["lws"][0] = min(entry["lws"][0], 256)
            self.move_to(name, record, "cpu" if backend == "cpu" else "cl:0")
            answers = subprocess.check_output(
                [ROOT / "tests/released/configure", self.folder / "db.json", backend],
                input="".join(map(case_line, entries)),
                env=self.env,
                text=True,
            )
            wanted = [f"{key}\texact\t{launch_text(entry)}" for key, entry in entries.items()]
            self.assertEqual(answers.splitlines(), wanted, name)

    def test_stored_winners_give_the_right_output(self):
        for name, device in (("cpu", "cpu"), ("pocl", "cl:0")):
            (record,) = self.document(f"databases/{name}.json")["devices"]
            self.move_to(f"databases/{name}.json", record, device)
            flags = f"--db db.json --device {device} --cores all --processes 1 --out out.json"
            flags += " --benchmark_filter=/tuned --benchmark_min_time=0.0001"
            self.lwstune("bench", *self.suites_of(name), *flags.split())
            rows = {row["name"].split("/")[0]: row for row in self.load("out.json")["benchmarks"]}
            self.assertEqual(rows.keys(), record["entries"].keys())
            for config_id, row in rows.items():
                if self.is_unchanged(record["backend"], config_id):
                    launch = launch_text(record["entries"][config_id])
                    self.assertEqual((row["launch_source"], row["launch"]), ("exact", launch))

    def test_tune_keeps_every_entry(self):
        """So each suite still means the same cases, with the same source_hash and case_hash."""
        for name in filter(self.has_database, SUITES):
            self.use_fake()
            (record,) = self.document(f"databases/{name}.json")["devices"]
            backend = record["backend"]
            device = "cpu" if backend == "cpu" else "cl:0"
            keys = sorted(record["entries"].keys() - NOT_KEPT)
            kept = [key for key in keys if self.is_unchanged(backend, key)]
            if not kept:
                continue
            with self.subTest(name):
                self.move_to(f"databases/{name}.json", record, device)
                before = self.load("db.json")
                # An empty sysfs, since cores of two sizes are told apart.
                self.write("sys/devices/system/cpu/online", "")
                flags = f"--db db.json --device {device} --sysfs sys --mode rapid --budget 20s"
                if len(kept) < len(record["entries"]):
                    flags += f" --filter ^({'|'.join(map(re.escape, kept))})$"
                out = self.lwstune("tune", *self.suites_of(name), *flags.split()).stdout
                self.lwstune("db", "merge", "db.json", "--out", "db.json")
                self.assert_migrated(self.load("db.json"), before)
                self.assertEqual(self.entries().keys(), record["entries"].keys())
                self.assertEqual(set(kept) - set(out.split()), set())
                self.assertEqual(self.read("log"), "")

    def test_apply_finds_what_was_tuned_for_a_capture(self):
        if not self.has_database("captured"):
            self.skipTest("this release could not capture")
        (record,) = self.document("databases/captured.json")["devices"]
        self.lwstune("tune", SUITES["captured"], "--db", "db.json", "--mode", "rapid")
        (tuned_here,) = self.entries().values()
        self.move_to("databases/captured.json", record, "cl:0", tuned_here["device_version"])
        done = self.lwstune("apply", "--db", "db.json", "--", "python3", "suites/program.py")
        self.assertRegex(done.stderr, r"\b1 hit")

    def test_imported_rows_come_back(self):
        for name in self.stored("imported/*.csv"):
            stem = Path(name).stem
            self.lwstune("db", "export", f"databases/{stem}.json", "--out", f"{stem}.csv")
            self.assertEqual(self.read(f"{stem}.csv"), self.read(name))


class Resuming(FilesTest):
    def test_every_search_is_continued(self):
        on_fake = [one for one in self.records() if one[1]["name"] == "Fake GPU"]
        cut = [(name, record) for name, record in on_fake if "searches" in record]
        self.assertIn("databases/killed.json", dict(cut))
        for name, record in cut:
            with self.subTest(name):
                self.use_fake(spread=0.5)
                self.lwstune("tune", "suites/flatten.json", "--db", name, "--mode", "exhaustive")
                (after,) = self.load(name)["devices"]
                self.assertFalse(after.get("searches"))
                self.assertFalse((self.folder / f"{name}.journal").exists())
                for config_id, search in record["searches"].items():
                    self.assertTrue(after["entries"][config_id]["finished"])
                    if self.is_unchanged("opencl", config_id):
                        self.assert_not_repeated(config_id, search)
                for config_id, entry in record["entries"].items():
                    if entry["finished"] and self.is_unchanged("opencl", config_id):
                        self.assert_holds(
                            after["entries"][config_id],
                            as_version_2(entry, self.version),
                            config_id,
                        )

    def assert_not_repeated(self, config_id, search):
        size = config_id.split("_")[2]
        lines = set(re.findall(rf"launch (.*) bytes={size}\n", self.read("log")))
        launched = [set(line.lower().split()) for line in lines]
        timed = search.get("ratios") or [
            key for key, row in labelled_rows(search, "trials").items() if "ratio" in row
        ]
        tried = [set((key if "lws" in key else key + " lws=0").split()) for key in timed]
        again = [words for words in tried if any(words <= launch for launch in launched)]
        self.assertTrue(launched)
        # The default and the finalists may be timed again.
        self.assertLess(len(again), len(tried) / 2)


class Results(FilesTest):
    def test_compare_reads_every_row(self):
        for name in self.stored("results/**/*.json"):
            with self.subTest(name):
                self.check_compared(name)

    def compare(self, base, new, code):
        done = self.lwstune("compare", base, new, "--format", "json", code=code)
        return {one["name"]: one for one in json.loads(done.stdout)["benchmarks"]}

    def check_compared(self, name):
        document = self.load(name)
        samples, means = defaultdict(list), {}
        for row in document["benchmarks"]:
            if row["run_type"] == "iteration":
                samples[row["run_name"]].append(row)
            elif row["aggregate_name"] == "mean":
                means[row["run_name"]] = [row]
        # Aggregates count only where there are no other rows.
        rows = means | samples
        untimed = {
            benchmark: "skipped" if own[0].get("skipped") else "failed"
            for benchmark, own in rows.items()
            if own[0].get("error_occurred")
        }
        found = self.compare(name, name, code=int("failed" in untimed.values()))
        whole = {f"program/{part}" for part in ("wall", "builds", "transfers")}
        self.assertEqual(found.keys(), rows.keys() | (whole if "runs" in document else set()))
        for benchmark, verdict in untimed.items():
            self.assertEqual(found[benchmark]["verdict"], verdict, benchmark)
            del rows[benchmark]
        self.assertTrue(rows)
        for benchmark, own in rows.items():
            times = [
                row["real_time"] * ratio for row in own for ratio in row.get("process_ratios", [1])
            ]
            self.assertIn(found[benchmark]["verdict"], ["same", "too noisy"], benchmark)
            for side in ("base_ns", "new_ns"):
                self.assertGreater(found[benchmark][side], min(times) * 0.999999, benchmark)
                self.assertLess(found[benchmark][side], max(times) * 1.000001, benchmark)

        # A median hides a row that is dropped. A time that is not finite fails its benchmark.
        for index in range(max(map(len, rows.values()))):
            spoiled = {benchmark: own[index] for benchmark, own in rows.items() if own[index:]}
            changed = [
                row | {"real_time": math.nan} if row in spoiled.values() else row
                for row in document["benchmarks"]
            ]
            self.write("spoiled.json", json.dumps(document | {"benchmarks": changed}))
            found = self.compare(name, "spoiled.json", code=1)
            for benchmark in spoiled:
                self.assertEqual(found[benchmark]["verdict"], "failed", (benchmark, index))

    def test_a_report_shows_every_file(self):
        for name in self.stored("results/**/*.json") + self.stored("databases/*.json"):
            if name.startswith("results"):
                cases = {row["name"].split("/")[0] for row in self.load(name)["benchmarks"]}
            else:
                cases = {key for one in self.document(name)["devices"] for key in one["entries"]}
            self.lwstune("report", name, "--out", "report.html")
            page = self.read("report.html")
            self.assertEqual([case for case in cases if case not in page], [], name)

    def test_a_landscape_is_read_whole(self):
        for name in self.stored("landscapes/*.csv"):
            times = [line.split(",")[-1] for line in self.read(name).splitlines()[1:]]
            flags = ["--evaluations", len(times), "--seeds", 1, "--json", "--trace"]
            answer = json.loads(self.lwstune("simulate", name, *flags).stdout)
            # Random search with an evaluation for each row must meet the best.
            self.assertAlmostEqual(answer["random_of_optimum"], 1)
            self.assertTrue(answer["trace"])
            for step in answer["trace"]:
                time = times[step["row"] - 1]
                self.assertEqual(step["time_ms"], time if time == "failed" else float(time))
            self.lwstune("report", name, "--out", "report.html")
            self.assertIn(Path(name).stem, self.read("report.html"))


if __name__ == "__main__":
    unittest.main()
