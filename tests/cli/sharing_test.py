"""A database keeps every winner, and holds nothing of the user's data or machine."""

import json
import struct
import unittest

from harness import KernelTest, buffer


class KeptTest(KernelTest):
    def winners(self):
        record = self.record()
        others = record.get("other_entries", {}).get("k_N=64", [])
        return [one["params"] for one in [*record["entries"].values(), *others]]

    def test_a_mistake_in_the_suite_costs_no_winner_and_no_search(self):
        fields = {"params": {"P": list(range(200))}, "local": [16]}
        self.case("y[i] = x[i];", **fields)
        self.tune("--mode=rapid")
        before = self.record()
        self.assertIn("searches", before)
        self.write("wrong.bin", b"A" * 256)
        fields["params"] = {"P": [self.entry()["params"]["P"]]}
        args = [buffer("in"), buffer("out", expected="wrong.bin")]
        for flags in ([], ["--force"]):
            self.case("y[i] = x[i];", args=args, **fields)
            self.tune(*flags, code=1)
            self.assertEqual(self.record(), before)

    def test_a_namesake_displaces_a_winner_but_deletes_none(self):
        for gain in (1, 2, 3):
            self.case(f"y[i] = {gain} * x[i] + 0 * P;", params={"P": [gain]}, local=[16])
            self.assertEqual("displaced the winner" in self.tune().stderr, gain > 1)
        self.assertEqual(self.winners()[0], {"P": 3})
        self.assertCountEqual(self.winners(), [{"P": 1}, {"P": 2}, {"P": 3}])
        self.case("y[i] = 1 * x[i] + 0 * P;", params={"P": [1]}, local=[16])
        self.assertIn("tuned already", self.tune().stderr)
        self.assertEqual(self.winners()[0], {"P": 1})

    def test_wrong_sample_data_costs_no_winner(self):
        args = [buffer("in", init=0), buffer("out", expected="want.bin")]
        self.case("y[i] = x[i];", local=[16], args=args, sample_data=True)
        self.write("want.bin", bytes(256))
        self.tune()
        before = self.record()
        self.write("want.bin", b"A" * 256)
        self.tune("--force", code=1)
        self.assertEqual(self.record(), before)

    def test_a_mistake_in_one_case_costs_no_winner_of_another(self):
        args = [buffer("in"), buffer("out", check="sorted"), buffer("scratch", "s32", 1, init=0)]
        signature = "global const float* x, global float* y, global int* n"
        self.case("y[atomic_inc(n)] = x[i];", signature, local=[16], args=args)
        self.tune()
        before = self.entry()
        (right,) = self.cases()
        unsorted = {**right, "sizes": {"N": 1 << 18}, "args": [args[0], buffer("out"), args[2]]}
        self.suite(right, unsorted)
        # Whether its order varies depends on the machine.
        self.start("tune", "suite.json", "--db=db.json").communicate()
        self.assertEqual(self.entries()["k_N=64"], before)


class PrivateTest(KernelTest):
    def test_no_shared_file_quotes_data_logs_or_folders(self):
        self.write("x.bin", struct.pack("64i", *[123456789] * 64))
        self.write("y.bin", struct.pack("64i", *[123456789] * 64))
        args = [
            buffer("in", "s32", init={"file": str(self.folder / "x.bin")}),
            buffer("out", "s32", expected="y.bin"),
            buffer("out", "s32", check="sum"),
        ]
        self.case(
            "\n#if P == 2\nsecret_formula;\n#endif\ny[i] = x[i] + (P == 1); z[i] = i * (P != 3);",
            "global const int* x, global int* y, global int* z",
            source=str(self.folder / "my kernels/k.cl"),
            options=f"-I {self.folder}",
            params={"P": [1, 0, 2, 3]},
            default={"P": 0},
            local=[16],
            args=args,
        )
        here = {name: self.folder / name for name in ("suite.json", "db.json", "out", "r.json")}
        flags = ["--db", here["db.json"], "--record", here["out"], "--t4", here["out"]]
        log = self.lwstune("tune", here["suite.json"], *flags).stderr
        self.assertEqual(len(self.rejected()), 3)
        for private in ("123456790", "secret_formula"):
            self.assertIn(private, log)
        self.write("y.bin", struct.pack("64i", *[123456780] * 64))
        timing = ["--processes=1", "--benchmark_min_time=0.001", "--out", here["r.json"]]
        log = self.lwstune("bench", here["suite.json"], *timing, code=1).stderr
        self.assertIn("123456780", log)
        self.assertNotIn("12345678", self.read("r.json"))
        self.lwstune("report", here["db.json"], here["out"], here["r.json"], "--out=report.html")
        for path in (here["db.json"], self.folder / "report.html", *here["out"].iterdir()):
            for private in ("1234567", "secret_formula", str(self.folder), "the sum is 0"):
                self.assertNotIn(private, path.read_text(), path)

    def test_a_report_does_not_repeat_what_an_earlier_release_stored(self):
        self.case("y[i] = x[i];", local=[16])
        self.tune()
        document = json.loads(self.read("db.json"))
        document["devices"][0]["entries"]["k_N=64"]["rejected"] = {
            "k lws=1": "wrong output: in argument 1 (y), element 0 is 123456790, not 123456789; "
            "64 of 64 differ, by up to 1.23456 at element 0",
            "k lws=2": "failed to build: the kernel does not compile:\nerror: /home/me/k: secret",
            "k lws=4": "refused: /home/me/my data/x.bin: its length has changed",
        }
        self.write("db.json", json.dumps(document))
        self.lwstune("report", "db.json", "--out=report.html")
        for private in ("23456", "secret", "/home/me", "my data"):
            self.assertNotIn(private, self.read("report.html"))
        for kept in ("element 0 is wrong; 64 of 64 differ", "x.bin: its length has changed"):
            self.assertIn(kept, self.read("report.html"))


if __name__ == "__main__":
    unittest.main()
