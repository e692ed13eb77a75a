"""What an application links when it depends on each public label."""

import re
import unittest
from pathlib import Path


def packages_under(label):
    text = Path(f"tests/runtime/{label}.libraries").read_text()
    return set(re.findall(r"//([^:]*):", text))


def layers_under(label):
    return {package.split("/")[0] for package in packages_under(label)} - {"include", "third_party"}


class LayersTest(unittest.TestCase):
    def test_looking_up_and_launching_link_no_search_worker_or_benchmark(self):
        lower = {"base", "spec", "backends", "runtime"}
        self.assertEqual(layers_under("lookup"), lower)
        self.assertEqual(layers_under("launch"), lower)
        self.assertEqual(layers_under("runtime"), lower | {"kernels"})

    def test_a_lookup_links_no_opencl(self):
        self.assertNotIn("backends/opencl", packages_under("lookup"))

    def test_tuning_in_process_links_the_search_and_no_worker(self):
        self.assertIn("tuner/search", packages_under("autotune"))
        self.assertNotIn("workloads/worker", packages_under("autotune"))


if __name__ == "__main__":
    unittest.main()
