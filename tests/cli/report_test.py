"""What `tune` records of a search, and what the report makes of each kind of file."""

import csv
import gzip
import itertools
import json
import re
import signal
import unittest
from collections.abc import Callable
from typing import Any

from harness import KernelTest, flatten, flatten_id

FLAT = f"times/{flatten_id(4096)}.csv"


def landscape(ms: Callable[..., object], **values: list[Any]) -> str:
    rows = [[*row, ms(*row)] for row in itertools.product(*values.values())]
    return "\n".join(",".join(map(str, row)) for row in [[*values, "time_ms"], *rows])


def best_times(search: dict[str, Any]) -> dict[str, dict[str, float]]:
    return {
        parameter["name"]: {value["name"]: value["best_ns"] for value in parameter["values"]}
        for parameter in search["parameters"]
    }


def reasons(search: dict[str, Any]) -> list[tuple[str, int, list[str]]]:
    return [(kind["reason"], kind["count"], kind["shared"]) for kind in search["rejections"]]


class ReportTest(KernelTest):
    def shown(self, *args: str) -> list[dict[str, Any]]:
        self.warnings = self.lwstune("report", *args, "--out", "r.html").stderr
        data = re.search(r'application/json">(.*?)</script>', self.read("r.html"))
        assert data
        return json.loads(data[1])["cases"]

    def only(self, *args: str) -> dict[str, Any]:
        (case,) = self.shown(*args)
        return case

    def rows(self, name: str) -> list[dict[str, str]]:
        return list(csv.DictReader(self.read(name).splitlines()))

    def edit_entry(self, **fields: object) -> None:
        database = json.loads(self.read("db.json"))
        next(iter(database["devices"][0]["entries"].values())).update(fields)
        self.write("db.json", json.dumps(database))


class UsersKernel(ReportTest):
    def test_each_file_tells_its_search_with_values_by_name(self) -> None:
        params = {"T": ["float", "int"], "S": [0.5, 2.5]}
        self.case("y[i] = (T)x[i];", params=params, local=[8], flops="3 * N")
        table = self.tune("--mode=exhaustive", "--record=times", "--t4=t4").stdout
        self.assertRegex(table, r"^case +default +tuned +speed-up +GFLOP/s +winner\n")
        self.assertNotIn("copy", table)
        rows = self.rows("times/k_N=64.csv")
        self.assertEqual(
            sorted((row["variant"], row["T"], row["S"]) for row in rows),
            [("k", name, scale) for name in params["T"] for scale in ("0.5", "2.5")],
        )
        for files in (["db.json"], ["times"], ["t4"], ["t4", "db.json", "times"]):
            case = self.only(*files)
            search = case["search"]
            self.assertEqual((case["name"], case["kind"], case["flops"]), ("k_N=64", "kernel", 192))
            self.assertEqual((search["tried"], search["candidates"]), (4, 4))
            self.assertEqual(reasons(search), [("wrong output", 2, ["T=int"])])
            best = best_times(search)
            self.assertEqual(
                {name: list(times) for name, times in best.items()},
                {"T": ["float", "int"], "S": ["0.5", "2.5"]},
            )
            self.assertEqual(best["T"], {"float": search["gains"][-1]["ns"], "int": 0})
            self.assertNotIn("otherFiles", search)

        self.edit_entry(source_hash="other")
        search = self.only("db.json", "times")["search"]
        self.assertNotIn("parameters", search)
        self.assertEqual(search["otherFiles"], ["times/k_N=64.csv"])

    def test_work_that_is_stated_later_needs_no_search(self) -> None:
        self.case("y[i] = x[i];", local=[8])
        self.tune()
        before = self.entry()
        self.case("y[i] = x[i];", local=[8], bytes="8 * N")
        self.assertIn("tuned already", self.tune().stderr)
        self.assertEqual(self.entry(), before | {"bytes": 512})
        self.assertEqual(self.only("db.json")["bytes"], 512)
        flags = ["--db=db.json", "--processes=1", "--benchmark_min_time=0.001", "--out=run.json"]
        self.assertNotIn("share of", self.lwstune("bench", "suite.json", *flags).stdout)
        self.assertAlmostEqual(self.only("run.json")["bytes"], 512, delta=1)
        for series in ([], ["--series-by", "none"]):
            self.assertEqual(self.only("db.json", "run.json", *series)["origin"], "results")

        for damage in (7, {"parameters": [{"name": "a", "values": 1}, 3]}):
            self.edit_entry(findings=damage)
            self.assertNotIn("parameters", self.only("db.json")["search"])


class Recordings(ReportTest):
    def setUp(self) -> None:
        super().setUp()
        self.suite(flatten(4096))

    def test_variants_have_names_and_rejections_their_reasons(self) -> None:
        faults = [{"when": ["ITEMS=2"], "fault": "build"}, {"when": ["gather"], "ns": 50000}]
        self.use_fake(rules=faults)
        self.tune("--mode=exhaustive", "--record=times")
        self.assertNotIn("searches", self.record())
        case = self.only("times", "db.json")
        search = case["search"]
        self.assertEqual((case["kind"], case["origin"]), ("op", "database"))
        self.assertEqual(search["parameters"][0]["name"], "variant")
        variants = best_times(search)["variant"]
        self.assertEqual((variants["gather"], variants["direct"]), (50000, 100000))
        rejected = [("failed to build", len(self.rejected()), ["items=2"])]
        self.assertEqual(reasons(search), rejected)
        self.assertEqual(reasons(self.only("db.json")["search"]), rejected)
        self.assertEqual(search["candidates"], self.entry()["candidates"])

    def test_a_search_that_goes_on_keeps_its_clock(self) -> None:
        self.use_fake(build_ms=200, spread=0.5)
        flags = ["--mode=exhaustive", "--record=times", "--jobs=1"]
        process = self.start("tune", "suite.json", "--db", "db.json", *flags)
        self.wait_until(lambda: self.read("log").count("build") >= 4)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 130)
        first = [float(row["search:seconds"]) for row in self.rows(FLAT)]
        self.assertGreater(first[-1], 0.2)
        self.assertEqual(self.only("db.json")["search"]["tried"], len(first))

        self.use_fake(spread=0.5)
        self.tune(*flags)
        both = [float(row["search:seconds"]) for row in self.rows(FLAT)]
        self.assertLess(len(first), len(both))
        self.assertEqual(both, sorted(both))
        for before, after in zip(first, both, strict=False):
            self.assertAlmostEqual(before, after, delta=0.0011)


class OtherFiles(ReportTest):
    def effects(self, text: str) -> list[tuple[str, float]]:
        parameters = self.only(self.write("a.csv", text))["search"]["parameters"]
        return [(one["name"], round(one["effect"], 2)) for one in parameters]

    def test_a_parameters_effect_is_the_ratio_that_it_makes(self) -> None:
        text = landscape(lambda a, b, c: b * c, a=[1, 2, 3], b=[1, 2], c=[1, 5])
        self.assertEqual(self.effects(text), [("c", 5), ("b", 2), ("a", 1)])
        self.assertEqual(
            best_times(self.only("a.csv")["search"]),
            {"c": {"1": 1e6, "5": 5e6}, "b": {"1": 1e6, "2": 2e6}, "a": dict.fromkeys("123", 1e6)},
        )

    def test_parameters_that_matter_only_together_are_found(self) -> None:
        text = landscape(lambda a, b, c: 1 if b == c else 3, a=[1, 2], b=[1, 2], c=[1, 2])
        self.assertEqual(self.effects(text), [("b", 3), ("c", 3), ("a", 1)])

    def test_candidates_that_are_no_neighbours_still_show_an_effect(self) -> None:
        rows = [f"{i % 2},{i // 2 % 5},{i},{4 if i % 2 else 1}" for i in range(20)]
        text = "\n".join(["a,b,run,time_ms", *rows])
        self.assertEqual(self.effects(text)[0], ("a", 4))
        self.assertIn(("b", 1), self.effects(text))

    def test_a_released_recording_joins_its_case_and_a_namesake_does_not(self) -> None:
        self.use_fake()
        self.suite(flatten(4096))
        self.tune("--mode=rapid")
        self.write(FLAT, "variant,vec,lws_x,lws_y,lws_z,time_ms\n0,4,0,0,0,2\n1,0,64,1,1,1\n")
        self.assertEqual(self.only("db.json", "times")["search"]["file"], FLAT)
        self.assertEqual(self.only("times")["launch"], "1 lws=64")
        self.write("b/" + FLAT, "a,time_ms\n1,3\n")
        self.assertEqual([case["tuned"] for case in self.shown("times", "b")], [3e6, 1e6])

    def test_a_cache_of_kernel_tuner_has_seconds_flags_and_reasons(self) -> None:
        costs = {"compile_time": 900, "benchmark_time": 100}
        times = [(True, "a,b", 4), (False, "a,b", "CompilationFailedConfig"), (True, "c", 2)]
        cache = {
            str(i): {"fast": fast, "kind": kind, "time": time, **costs}
            for i, (fast, kind, time) in enumerate(times)
        }
        head = {"device_name": "GPU", "tune_params_keys": ["fast", "kind"]}
        self.write("in/conv.json.gz", gzip.compress(json.dumps({**head, "cache": cache}).encode()))
        case = self.only("in")
        self.assertEqual((case["name"], case["device"], case["default"]), ("conv", "GPU", 0))
        self.assertEqual(case["launch"], "fast=true kind=c")
        self.assertEqual(
            case["search"]["gains"], [{"seconds": 1, "ns": 4e6}, {"seconds": 3, "ns": 2e6}]
        )
        self.assertEqual(reasons(case["search"]), [("failed to build", 1, [])])

    def test_a_search_in_which_all_failed_is_explained(self) -> None:
        logs = ["hung", *(f"failed to build: log%0Aerror: /t/{n}.cl:{n}: no x" for n in (1, 2))]
        rows = [f"{i},{log},failed" for i, log in enumerate(logs)]
        case = self.only(self.write("a.csv", "\n".join(["a,search:reason,time_ms", *rows])))
        self.assertEqual(case["note"], "failed: no candidate worked")
        self.assertEqual(reasons(case["search"]), [("failed to build", 2, []), ("hung", 1, [])])
        (message,) = case["search"]["rejections"][0]["messages"]
        self.assertEqual((message["text"], message["count"]), ("log", 2))


class Runs(ReportTest):
    def write_run(self, name: str, ns: int, **context: str) -> None:
        rows = [{"name": "a", "real_time": ns}]
        self.write(f"runs/{name}.json", json.dumps({"context": context, "benchmarks": rows}))

    def test_the_table_has_the_last_run_in_the_historys_order(self) -> None:
        self.write_run("1", 100, date="2026-03-02")
        self.write_run("2", 200, date="2026-03-01")
        self.assertEqual(self.only("runs")["tuned"], 100)
        self.assertEqual(self.only("runs", "--order", "name")["tuned"], 200)

    def test_of_very_many_machines_the_latest_are_listed(self) -> None:
        for day in range(1, 31):
            self.write_run(str(day), day, date=f"2026-03-{day:02}", host_name=f"runner{day}")
        self.assertEqual(sorted(case["tuned"] for case in self.shown("runs")), [*range(7, 31)])
        self.assertIn("24 machines that ran last, of 30", self.warnings)


if __name__ == "__main__":
    unittest.main()
