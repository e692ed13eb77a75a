"""T1 tuning problems in the place of suites."""

import gzip
import itertools
import json
import math
import struct
import unittest
from typing import Any

from harness import KernelTest
from t1_problems import (
    KERNEL_TUNER_SOURCE,
    KTT_SOURCE,
    Problem,
    condition,
    kernel_tuner_problem,
    ktt_problem,
    parameter,
    vector,
)


class T1Test(KernelTest):
    def setUp(self) -> None:
        super().setUp()
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.write("scale.cl", KTT_SOURCE)
        self.write("blur.cl", KERNEL_TUNER_SOURCE)

    def save(self, problem: Problem) -> str:
        return self.write("suite.json", json.dumps(problem))

    def converted(self, problem: Problem) -> dict[str, Any]:
        return json.loads(self.lwstune("convert", self.save(problem)).stdout)["cases"][0]

    def trials(self) -> list[dict[str, Any]]:
        (path,) = self.folder.glob("t4/*.t4.json")
        return json.loads(path.read_text())["results"]

    def test_an_entry_stays_current_when_generated_data_lie_elsewhere(self) -> None:
        self.save(ktt_problem())
        self.tune("--mode", "rapid")
        before = self.entries()
        self.env["XDG_CACHE_HOME"] = str(self.folder / "another cache")
        self.tune("--mode", "rapid")
        self.assertEqual(self.entries(), before)

    def test_a_problem_of_ktt_is_tuned_against_its_reference(self) -> None:
        self.save(ktt_problem())
        said = self.tune("--mode", "exhaustive", "--t4", "t4").stderr
        self.assertIn("ignored: Budget (use --budget), Search (use --mode)", said)
        self.assertEqual(list(self.entries()), ["scale"])
        found = {}
        for trial in self.trials():
            values = trial["configuration"]
            self.assertEqual(set(values), {"GROUP", "ITEMS", "SKIP", "T", "HALVES"})
            self.assertIsInstance(values["SKIP"], bool)
            found[values["GROUP"], values["T"], values["SKIP"]] = trial["invalidity"]
        expected = {
            (8, "float", False): "correct",
            (16, "float", False): "correct",
            (16, "unsigned int", False): "correct",
            (8, "float", True): "correctness",
            (16, "float", True): "correctness",
        }
        self.assertEqual(found, expected)
        flags = ["--db", "db.json", "--processes", 1]
        self.assertIn("SKIP=false", self.lwstune("bench", "suite.json", *flags).stdout)

    def test_an_absolute_threshold_is_kept(self) -> None:
        problem = ktt_problem()
        problem["ConfigurationSpace"]["Conditions"] = [
            condition("GROUP == 8 and T < 'g' and not SKIP")
        ]
        reference = problem["KernelSpecification"]["ReferenceArguments"][0]
        reference.update(FillType="BinaryRaw", DataSource="right.bin")
        self.save(problem)
        for error, code in [(0.009, 0), (0.011, 1)]:
            right = [3 * (i % 10) + 0.5 + (error if i == 9 else 0) for i in range(256)]
            self.write("right.bin", struct.pack("256f", *right))
            self.tune("--mode", "rapid", code=code)

    def test_a_problem_of_kernel_tuner_is_launched_as_there(self) -> None:
        self.write(
            "problems/blur.json.gz", gzip.compress(json.dumps(kernel_tuner_problem()).encode())
        )
        flags = ["--db", "db.json", "--mode", "exhaustive", "--t4", "t4"]
        said = self.lwstune("tune", "problems/blur.json.gz", *flags).stderr
        self.assertIn("the Default of width is ignored", said)
        self.assertIn("-std=c++11 is ignored", said)
        self.assertEqual(list(self.entries()), ["my_blur_ProblemX=1000"])
        self.assertEqual([trial["invalidity"] for trial in self.trials()], ["correct"] * 4)
        self.assertEqual(
            self.trials()[0]["configuration"], {"block_size_x": 16, "tile": 3, "width": 5}
        )

    def test_buffers_with_no_access_type_may_be_only_read(self) -> None:
        problem = kernel_tuner_problem()
        for argument in problem["KernelSpecification"]["Arguments"]:
            argument.pop("AccessType", None)
            argument.pop("Output", None)
        self.save(problem)
        self.tune("--mode", "rapid")
        self.assertEqual((self.entry()["evaluated"], self.rejected()), (4, {}))

    def test_a_global_size_is_used_where_it_alone_follows_a_parameter(self) -> None:
        problem = kernel_tuner_problem()
        kernel = problem["KernelSpecification"]
        del kernel["GridDivX"]
        self.assertEqual(
            self.converted(problem)["global"], ["ceil_div(1000, block_size_x) * block_size_x"]
        )
        kernel.update(GlobalSizeType="OpenCL", GlobalSize={"X": "ProblemSize[0] // tile"})
        self.assertEqual(self.converted(problem)["global"], ["(1000 // tile)"])

    def test_values_are_pythons(self) -> None:
        lists = [
            "1, 2, 0x10",
            "range(10, -5, -4)",
            "[-7 // 2, -7 % 3, 7 % -3, -2**2, 2**3**2, 1 | 2 == 3, ~5 ^ 1]",
            "[round(2.5), round(3.5), int(-7 / 2), 7.5 // 2]",
            "sorted({a * b for a in (1, 2, 3) for b in range(a, 7) if b % 2 or a == 2})",
            "[math.ceil(9 / i) for i in [2, 4]] + [max(3, 40), sum(range(9)), 0 or 77, [5, 6][-1]]",
            "[x if 1 < x <= 3 else 10 * x for x in reversed(range(5)) if x not in [0]]",
        ]
        problem = ktt_problem()
        for i, values in enumerate(lists):
            problem["ConfigurationSpace"]["TuningParameters"].append(parameter(f"P{i}", values))
        params = self.converted(problem)["params"]
        for i, values in enumerate(lists):
            self.assertEqual(params[f"P{i}"], list(eval(values, {"math": math})), values)

    def test_conditions_on_strings_leave_the_candidates_that_python_does(self) -> None:
        values = {"GROUP": [8, 16], "T": ["float", "unsigned int"], "S": ["4", "16", "0.5f"]}
        problem = ktt_problem()
        space = problem["ConfigurationSpace"]
        space["TuningParameters"].append(parameter("S", repr(values["S"]), "string"))
        text = "len(T) > 5 and S != '0.5f' and int(S) > GROUP or S in ['4'] and T < 'g'"
        space["Conditions"] = [condition(text), condition("not SKIP")]
        settings = [
            dict(zip(values, one, strict=True)) for one in itertools.product(*values.values())
        ]
        (case,) = json.loads(self.lwstune("check", self.save(problem), "--json").stdout)["cases"]
        self.assertEqual(case["candidates"], sum(eval(text, one) for one in settings))

    def test_defaults_that_break_a_condition_are_left_out(self) -> None:
        problem = kernel_tuner_problem()
        problem["ConfigurationSpace"]["TuningParameters"][0]["Default"] = 32
        result = self.lwstune("convert", self.save(problem))
        self.assertIn("the Default of block_size_x and tile is ignored", result.stderr)
        self.assertNotIn("default", json.loads(result.stdout)["cases"][0])

    def test_types_and_memory_of_every_kind(self) -> None:
        problem = ktt_problem()
        self.write("table.bin", bytes(24))
        problem["KernelSpecification"]["Arguments"] += [
            vector("v", "ReadWrite", 8, "Random", Type="double4", FillValue=40),
            {
                "Type": "custom",
                "TypeSize": 12,
                "MemoryType": "Vector",
                "FillType": "BinaryRaw",
                "DataSource": "table.bin",
            },
            {"Type": "float2", "MemoryType": "Local", "Size": "GROUP + 1"},
            {"Type": "half2", "MemoryType": "Scalar", "FillValue": 0.5},
            {"Type": "uint64", "MemoryType": "Scalar", "FillValue": 2**64 - 1},
        ]
        expected = [
            {
                "name": "v",
                "type": "f64",
                "count": 32,
                "role": "inout",
                "init": {"range": [0, 40]},
                "tolerance": 1e-4,
            },
            {"type": "u8", "count": 24, "role": "inout", "init": {"file": "table.bin"}},
            {"type": "f32", "count": "(GROUP + 1) * 2", "role": "local"},
            {"type": "f16", "value": [0.5, 0.5]},
            {"type": "u64", "value": 2**64 - 1},
        ]
        self.assertEqual(self.converted(problem)["args"][3:], expected)

    def test_a_mistake_names_the_problems_field(self) -> None:
        kernel, space = "KernelSpecification", "ConfigurationSpace"
        mistakes = [
            ([kernel, "Language"], "CUDA", "the kernel is in CUDA, and lwstune tunes only OpenCL"),
            ([kernel, "KernelFile"], "none.cl", "there is no file none.cl"),
            ([kernel, "LocalSize", "X"], "GRUOP", "the name 'GRUOP' is unknown"),
            ([kernel, "GlobalSize"], None, "it is missing"),
            ([kernel, "Arguments", 0, "Size"], "4 * GROUP", "max(GROUP) is its largest value"),
            ([kernel, "Arguments", 0, "FillType"], "Script", "use BinaryRaw"),
            ([kernel, "Arguments", 0, "DataSource"], "1 / (i - 3)", "where i is 3: it divides by"),
            ([kernel, "Arguments", 2, "Type"], "real", "'real' is not one of"),
            ([kernel, "ReferenceArguments", 0, "TargetName"], "x", "that the kernel may write"),
            ([space, "TuningParameters", 0, "Values"], "[1, -2]", "-2 is not of the Type uint"),
            ([space, "TuningParameters", 1, "Name"], "GROUP", "is called GROUP too"),
            ([space, "Conditions", 0, "Expression"], "open(T)", "function open with 1 argument"),
        ]
        for path, value, message in mistakes:
            problem = parent = ktt_problem()
            for step in path[:-1]:
                parent = parent[step]
            parent[path[-1]] = value
            self.save(problem)
            field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
            said = self.tune(code=2).stderr
            self.assertIn(f"suite.json: field '{field[1:]}': ", said)
            self.assertIn(message, said)
        self.assertFalse((self.folder / "db.json").exists())


if __name__ == "__main__":
    unittest.main()
