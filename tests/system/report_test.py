"""The report, as a browser shows it."""

import hashlib
import json
import os
import random
import tempfile
import unittest

from browser import Browser
from harness import CliTest, flatten, flatten_id

HOSTILE = "</script><img src=x onerror=alert(1)><!-- \"'&amp;"
NAMES = [f"im2col_nchw_qasymm8_signed_{i:04}x512x28x28_k3x3_s1x1_p1,1,1,1" for i in range(1000)]


def results(device, day, tuned):
    context = {"date": f"2024-05-{day:02}", "commit": f"c{day}", "device_name": device}
    rows = [
        {"name": f"{name}/{role}", "real_time": ns}
        for name, time in tuned.items()
        for role, ns in (("tuned", time), ("default", 9000), ("copy", 900))
    ]
    return json.dumps({"context": context, "benchmarks": rows})


def write_kernel(test, name="gemm_N=64", value="wide"):
    """A database, a recording and results, all of one case."""
    device = {"backend": "opencl", "name": "GPU", "vendor": "v", "driver": "1", "compute_units": 4}
    entry = {"variant": "tiled", "params": {"TILE": 16}, "case_hash": "c", "date": "2024-05-02"}
    entry |= {"time_ns": 2e6, "default_time_ns": 8e6, "copy_time_ns": 1e5}
    devices = [{**device, "entries": {name: entry}}]
    test.write("k/db.json", json.dumps({"format": "lwstune-db", "version": 1, "devices": devices}))
    run = json.loads(results("GPU", 1, {name: 3e6}))
    run["context"]["device_compute_units"] = 4
    test.write("k/run.json", json.dumps(run))
    test.write(
        "k/any name.csv",
        "variant,TILE,search:seconds,search:reason,time_ms,"
        "search:case,search:candidates,search:flops\n"
        f"plain,8,1,,8,{name},50,1e9\n"
        f"plain,16,2,,7\n{value},8,3,wrong output: {value},failed\ntiled,8,6,,3\ntiled,16,10,,2\n",
    )


class Report(CliTest):
    @classmethod
    def setUpClass(cls):
        profile = tempfile.TemporaryDirectory(
            dir=os.environ.get("TEST_TMPDIR"), ignore_cleanup_errors=True
        )
        cls.addClassCleanup(profile.cleanup)
        cls.page = Browser(profile.name)
        cls.addClassCleanup(cls.page.close)

    def show(self, *paths, **size):
        self.lwstune("report", *paths, "--out", "report.html")
        self.page.open(self.folder / "report.html", **size)

    def tearDown(self):
        for trouble in (
            "Runtime.exceptionThrown",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        ):
            self.assertEqual(self.page.seen(trouble), [])
        urls = [sent["request"]["url"] for sent in self.page.seen("Network.requestWillBeSent")]
        fetched = [url for url in urls if not url.startswith("data:")]
        self.assertEqual(fetched, [(self.folder / "report.html").as_uri()])

    def write_everything(self):
        for day in range(1, 9):
            times = {name: 1000 + i for i, name in enumerate(NAMES)}
            times[NAMES[7]] *= 2 if day >= 5 else 1
            self.write(f"all/{day}.json", results("GPU A", day, times))
        self.write("all/b.json", results("GPU B", 1, {NAMES[0]: 500}))
        self.use_fake(rules=[{"when": ["gather", "lws=64"], "ns": 50000}])
        self.suite(flatten(4096))
        self.lwstune("tune", "suite.json", "--db=all/db.json", "--mode=exhaustive", "--record=all")

    def test_a_thousand_cases_sort_and_filter(self):
        self.write("run.json", results("GPU", 1, {name: 1000 + i for i, name in enumerate(NAMES)}))
        self.show("run.json")
        self.assertEqual(self.page.texts("#cases td.name"), NAMES)
        first = self.page.texts("#cases tbody tr:first-child td.number")
        self.assertEqual(first, ["9.00 µs", "1.00 µs", "900 ns", "9.00×", "0.90"])
        self.page.run(
            "[...document.querySelectorAll('th button')]"
            ".find((button) => button.textContent === 'speed-up').click()"
        )
        self.assertEqual(self.page.texts("#cases td.name"), NAMES[::-1])
        self.page.run("document.getElementById('filter').focus()")
        self.page.call("Input.insertText", text="IM2COL _042")
        self.wait_until(lambda: len(self.page.texts("#cases td.name")) < 1000)
        self.assertEqual(self.page.texts("#cases td.name"), NAMES[429:419:-1])

    def test_any_mix_of_files_gets_its_sections(self):
        self.write_everything()
        self.show("all")
        sections = ["Summary", "Built-in ops", "History", "Devices", "Searches"]
        self.assertEqual(self.page.texts("h2"), sections)
        self.assertEqual(self.page.texts("#devices .best"), ["500 ns"])
        self.assertEqual(self.page.texts("#searches h3"), [flatten_id(4096)])
        column = self.page.run(
            "(({cellIndex}) => document.querySelector('.map table').rows[1].cells[cellIndex]"
            ".textContent)(document.querySelector('.winner'))"
        )
        self.assertEqual(column, "64")
        self.assertEqual(len(self.page.texts("#history line.step")), 1)
        self.assertRegex(self.page.texts("#history .card")[0], r"_0007x.*\+100.0% at 2024-05-05 c5")

    def test_a_kernel_is_drawn_once_and_leads_with_its_own_figures(self):
        write_kernel(self)
        self.show("k")
        self.assertEqual(self.page.texts("h2"), ["Kernel"])
        self.assertEqual(self.page.texts(".figure b"), ["2.00 ms", "4.00×", "500", "10%"])
        (text,) = self.page.texts("main")
        self.assertEqual((text.count("gemm_N=64"), text.count("copy")), (1, 0))
        self.assertEqual(self.page.texts(".effects th"), ["variant", "TILE"])
        self.assertEqual(
            self.page.texts(".values tr"),
            ["plain7.00 ms", "tiled2.00 ms", "widefailed", "83.00 ms", "162.00 ms"],
        )
        self.assertEqual(self.page.texts(".values .fastest th"), ["tiled", "16"])
        gains = [
            "8.00 ms after 1 s",
            "7.00 ms after 2 s",
            "3.00 ms after 6 s",
            "2.00 ms after 10 s",
        ]
        self.assertEqual(self.page.texts(".progress .gain"), gains)
        self.assertEqual(self.page.texts(".reason > p"), ["1 wrong output"])
        self.assertEqual(self.page.texts(".advice"), [])

    def test_a_launch_is_shown_word_by_word(self):
        run = json.loads(results("GPU", 1, {"gemm_N=64": 3e6}))
        run["benchmarks"][0]["label"] = "tiled TILE=16, exact"
        self.show(self.write("run.json", json.dumps(run)))
        self.assertEqual(self.page.texts(".launch span"), ["tiled", "TILE=16", "exact"])

    def test_the_page_says_how_to_get_what_its_files_lack(self):
        write_kernel(self)
        self.show("k/run.json")
        self.assertRegex(" ".join(self.page.texts(".advice")), "flops or bytes.*database")

    def test_a_history_has_commits_a_band_and_its_changes(self):
        draw = random.Random(0)
        commits = [hashlib.sha1(bytes([run])).hexdigest() for run in range(100)]
        for run, commit in enumerate(commits):
            levels = {"steps": 1000 if run < 40 else 1300, "creeps": 1000 + 1.2 * run}
            rows = [{"name": k, "real_time": ns * draw.gauss(1, 0.01)} for k, ns in levels.items()]
            context = {"date": f"{1926 + run}-01-01", "commit": commit}
            self.write(f"runs/{run}.json", json.dumps({"context": context, "benchmarks": rows}))
        self.show("runs")
        self.assertEqual(self.page.texts("#history h3"), ["creeps", "steps"])
        ticks = self.page.texts("#history .card:first-child .tick")
        self.assertEqual([ticks[0], ticks[-1]], [commits[0][:7], commits[-1][:7]])
        self.assertRegex(" ".join(self.page.texts(".mark")), r"^creep \+1?\d\.\d% \+(29|30)\.\d%$")
        self.assertIn(commits[40][:12], self.page.texts("#history .card")[1])
        in_band = self.page.run(
            "[...document.querySelectorAll('#history svg')].map((chart) =>"
            " [...chart.querySelector('.times').points].filter("
            "(point) => chart.querySelector('.band').isPointInFill(point)).length)"
        )
        for runs in in_band:
            self.assertIn(runs, range(85, 100))

    def test_a_kernel_of_many_sizes_gets_a_map_of_its_builds(self):
        kinds = ["float", "a <img src=x>"]
        sizes = [{"M": m, "N": n} for m in (8, 30, 90) for n in (8, 90)]
        rows = [
            f"{one['M']},{one['N']},{kind},{1 + ((one['M'] < 50) == (kind != 'float'))}"
            for one in sizes
            for kind in kinds
        ]
        self.write("times.csv", "\n".join(["M,N,T,time_us", *rows]))
        case = {"name": "k", "sizes": sizes, "covers": {"M": [8, 90], "N": [8, 90]}}
        self.suite({**case, "params": {"T": kinds}})
        self.lwstune("simulate", "times.csv", "--suite=suite.json", "--db=db.json", "--seeds=1")
        self.show("db.json", width=360, height=740)
        self.assertEqual(self.page.texts("#builds .figure b"), ["0.79", "1.00", "1.00", "1.00"])
        self.assertEqual(
            self.page.texts(".builds li"),
            ["kernel T=float (4 sizes)", "kernel T=a <img src=x> (2 sizes)"],
        )
        self.assertEqual(len(self.page.texts(".tuned-size")), 6)
        self.assertEqual(self.page.texts("img"), [])
        self.assertEqual(self.page.run("document.documentElement.scrollWidth"), 360)

    def test_it_fits_a_phone(self):
        self.write_everything()
        write_kernel(self, name="a_very_long_name_" * 5 + "N=1")
        self.show("all", "k", width=360, height=740)
        self.assertEqual(self.page.run("document.documentElement.scrollWidth"), 360)
        sideways = "((box) => box.scrollWidth > box.clientWidth)(document.querySelector('.scroll'))"
        self.assertFalse(self.page.run(sideways))
        self.assertTrue(self.page.run("document.querySelector('.sorter').offsetHeight > 0"))

    def test_names_stay_text(self):
        name = HOSTILE.replace("/", "")
        for day in (1, 2):
            run = json.loads(results(HOSTILE, day, {name: 1000}))
            run["context"]["commit"] = HOSTILE
            self.write(f"all/{day}.json", json.dumps(run))
        self.write("all/<img src=y>.csv", "<img src=z>,time_ms\n1,2\n2,failed\n")
        write_kernel(self, value=HOSTILE)
        self.show("all", "k")
        self.assertIn(name + HOSTILE, self.page.texts("#kernels td.name"))
        self.assertEqual(self.page.texts("#searches h3"), ["<img src=y>", "gemm_N=64"])
        self.assertIn("<img src=z>", self.page.texts("h5"))
        self.assertIn(HOSTILE, self.page.texts(".values th"))
        self.assertEqual(self.page.texts(".reason code"), [HOSTILE])
        self.assertEqual(self.page.texts("img"), [])


if __name__ == "__main__":
    unittest.main()
