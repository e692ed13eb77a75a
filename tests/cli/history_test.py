"""history."""

import json
import re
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


if __name__ == "__main__":
    unittest.main()
