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
        self.assertEqual(layers_under("lookup"), {"base", "kernels", "runtime"})
        self.assertEqual(layers_under("launch"), {"base", "kernels", "runtime"})
        self.assertEqual(layers_under("runtime"), {"base", "kernels", "runtime"})

    def test_a_lookup_links_no_op_and_no_opencl(self):
        self.assertEqual({p for p in packages_under("lookup") if "kernels" in p}, {"kernels/core"})

    def test_tuning_in_process_links_the_search_and_no_worker(self):
        self.assertIn("tuner/search", packages_under("autotune"))
        self.assertNotIn("workloads/worker", packages_under("autotune"))


if __name__ == "__main__":
    unittest.main()
