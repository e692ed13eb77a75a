"""The report, as a browser shows it."""

import json
import os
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
        sections = ["Summary", "Cases", "Devices", "Local sizes", "History"]
        self.assertEqual(self.page.texts("h2"), sections)
        self.assertEqual(self.page.texts("#devices .best"), ["500 ns"])
        self.assertEqual(self.page.texts("#landscapes h3"), [flatten_id(4096)])
        column = self.page.run(
            "(({cellIndex}) => document.querySelector('.map tr').cells[cellIndex].textContent)"
            "(document.querySelector('.winner'))"
        )
        self.assertEqual(column, "64")
        self.assertEqual(len(self.page.texts("#history line.step")), 1)
        self.assertRegex(self.page.texts("#history .card")[0], r"_0007x.*\+100.0% at 2024-05-05 c5")

    def test_it_fits_a_phone(self):
        self.write_everything()
        self.show("all", width=360, height=740)
        self.assertEqual(self.page.run("document.documentElement.scrollWidth"), 360)
        sideways = "((box) => box.scrollWidth > box.clientWidth)(document.querySelector('.scroll'))"
        self.assertFalse(self.page.run(sideways))
        self.assertTrue(self.page.run("document.querySelector('.sorter').offsetHeight > 0"))

    def test_names_stay_text(self):
        name = HOSTILE.replace("/", "")
        for day in (1, 2):
            self.write(f"all/{day}.json", results(HOSTILE, day, {name: 1000}))
        self.write("all/<img src=y>.csv", "<img src=z>,time_ms\n1,2\n2,failed\n")
        self.show("all")
        self.assertEqual(self.page.texts("#cases td.name"), [name])
        self.assertEqual(self.page.texts("#summary h3"), [HOSTILE])
        self.assertEqual(self.page.texts("#landscapes h3"), ["<img src=y>"])
        self.assertEqual(self.page.texts("img"), [])


if __name__ == "__main__":
    unittest.main()
