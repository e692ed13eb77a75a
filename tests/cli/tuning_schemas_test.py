"""What `tune --t4` writes, and the tests' T1 problems, against the published schemas."""

import json
import os
import sys
import unittest
from pathlib import Path
from typing import Any

from harness import KernelTest, flatten
from t1_problems import kernel_tuner_problem, ktt_problem

PACKAGES = os.environ.get("LWSTUNE_TUNING_SCHEMAS", "")


def faults_in(document: Any, schema_name: str) -> list[str]:
    sys.path.insert(0, PACKAGES)
    import jsonschema

    schema = json.loads(Path(PACKAGES, "kernel_tuner/schema", schema_name).read_text())
    validator = jsonschema.validators.validator_for(schema)(schema)
    return [error.message for error in validator.iter_errors(document)]


@unittest.skipUnless(PACKAGES, "tools/test fetches the schemas")
class SchemasTest(KernelTest):
    def written(self) -> Any:
        (path,) = self.folder.glob("t4/*.t4.json")
        document = json.loads(path.read_text())
        for name in ["results", "metadata"]:
            self.assertEqual(faults_in(document, f"T4/1.0.0/{name}-schema.json"), [])
        return document

    def test_results_with_every_kind_of_failure(self) -> None:
        faults = {"ITEMS=2": "build", "ITEMS=4": "wrong", "ITEMS=8": "refuse"}
        rules = [{"when": [word], "fault": fault} for word, fault in faults.items()]
        hang = {"when": ["direct", "VEC=4", "ITEMS=1", "lws=64"], "fault": "hang"}
        self.use_fake(rules=[*rules, hang])
        self.suite(flatten(4096))
        self.tune("--mode", "exhaustive", "--t4", "t4", "--timeout", "1s")
        document = self.written()
        self.assertEqual(
            {result["invalidity"] for result in document["results"]},
            {"correct", "compile", "correctness", "runtime", "timeout"},
        )
        document["results"][0]["invalidity"] = "ok"
        self.assertEqual(len(faults_in(document, "T4/1.0.0/results-schema.json")), 1)

    def test_the_problems_that_other_tests_read_are_t1(self) -> None:
        for problem in [ktt_problem(), kernel_tuner_problem()]:
            self.assertEqual(faults_in(problem, "T1/1.0.0/input-schema.json"), [])

    def test_results_of_the_cpu(self) -> None:
        self.suite(flatten(4096))
        self.tune("--mode", "rapid", "--t4", "t4", "--device", "cpu")
        self.assertEqual(len(self.written()["results"]), self.entry()["evaluated"])


if __name__ == "__main__":
    unittest.main()
