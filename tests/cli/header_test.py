"""The exported C header, held against the library's own answers."""

import itertools
import json
import random
import subprocess
import unittest

from harness import CliTest, buffer, flatten

DEVICE = 'A "GPU" */ ??/ \\ é'
# Reads a device's name, and then sizes, and prints each launch as `db lookup --json` does.
PROGRAM = r"""
#include <stdio.h>
#include "tuned.h"
#include "tuned.h"
int main(int count, char** arguments) {
  long long m, n;
  size_t i;
  my_k_launch launch;
  while (count > 1 && scanf("%lld %lld", &m, &n) == 2) {
    lwstune_tuned_limits limits = {0, {1024, 1024, 1024}, 0};
    if (count > 2) sscanf(arguments[2], "%zu,%d", &limits.group_size, &limits.skip);
    if (!(count > 2 ? my_k_choose_within(arguments[1], &limits, m, n, &launch)
                    : my_k_choose(arguments[1], m, n, &launch))) {
      puts("null");
      continue;
    }
    printf("{\"match\": \"%s\", \"build\": %d, \"options\": \"%s\", \"counts\": {",
           launch.borrowed_from ? launch.borrowed_from : launch.selected ? "selected" : "exact",
           launch.build, launch.options);
#ifdef COUNTS
    printf("\"partial sums\": %lld", (long long)launch.count_partial_sums);
#endif
    printf("}, \"stages\": [");
    for (i = 0; i < launch.stage_count; ++i) {
      const lwstune_tuned_stage* s = &launch.stages[i];
      printf("%s[\"%s\", %u, [%zu, %zu, %zu], [%zu, %zu, %zu]]", i ? "," : "", s->kernel,
             (unsigned)s->dimensions, s->global[0], s->global[1], s->global[2], s->local[0],
             s->local[1], s->local[2]);
    }
    puts("]}");
  }
  return 0;
}
"""
TUNED = [(8, 8), (12, 64), (64, 16), (96, 480), (200, 96), (480, 480), (33, 24), (300, 12)]


class HeaderTest(CliTest):
    def setUp(self):
        super().setUp()
        self.env["OCL_ICD_VENDORS"] = str(self.folder / "none")

    def store(self, device=DEVICE, **fields):
        """Tunes on made-up times, in which the best tile grows with the sizes."""
        rows = [
            f"{m},{n},{tile},{width},{1 + abs(m + n - 40 * tile) / 100 + 1 / width},gpu"
            for (m, n), tile, width in itertools.product(TUNED, (1, 3, 8, 24), (1, 4))
        ]
        self.write("times.csv", "\n".join(["M,N,T,V,time_us,search:device", *rows]))
        case = {"name": "my-k", "sizes": [{"M": m, "N": n} for m, n in TUNED]}
        case |= {
            "covers": {"M": [3, 500], "N": [1, 480]},
            "params": {"T": [1, 3, 8, 24], "V": [1, 4]},
        }
        self.suite({**case, **fields})
        self.lwstune("simulate", "times.csv", "--suite=suite.json", "--db=db.json", "--seeds=1")
        self.write("db.json", self.read("db.json").replace('"gpu"', json.dumps(device)))

    def build(self, *flags, compiler=("cc", "-std=c99")):
        self.lwstune("db", "export", "db.json", "--format", "c", "--out", "tuned.h")
        strict = ["-O2", "-Wall", "-Wextra", "-pedantic", "-Werror"]
        source = self.write("main.c", PROGRAM)
        subprocess.run(
            [*compiler, *strict, source, "-o", "main", *flags], cwd=self.folder, check=True
        )

    def by_header(self, sizes, device=DEVICE, *limits):
        text = "".join(f"{m} {n}\n" for m, n in sizes)
        done = subprocess.run(
            [self.folder / "main", device, *limits],
            input=text,
            capture_output=True,
            text=True,
            check=True,
        )
        return [json.loads(line) for line in done.stdout.splitlines()]

    def by_library(self, m, n):
        process = self.start("db", "lookup", "db.json", f"my-k_M={m}_N={n}", "--json")
        found = json.loads(process.communicate()[0])
        if found["match"] == "default":
            return None
        stages = [
            [one["kernel"], len(one["global"]), [*one["global"], 1, 1][:3], one["local"] or [0] * 3]
            for one in found["stages"]
        ]
        return {name: found[name] for name in ("match", "options", "counts")} | {"stages": stages}

    def assert_answers_as_the_library(self):
        draw = random.Random(1)
        sizes = [*TUNED, *itertools.product((2, 3, 500, 501), (0, 1, 480, 481))]
        sizes += [
            (int(500 ** draw.random()), 4 * int(120 ** draw.random()) - draw.choice((0, 0, 1)))
            for _ in range(80)
        ]
        builds = {}
        for (m, n), answer in zip(sizes, self.by_header(sizes), strict=True):
            if answer and (build := answer.pop("build")) >= 0:
                self.assertEqual(builds.setdefault(build, answer["options"]), answer["options"])
            self.assertEqual(answer, self.by_library(m, n), (m, n))
        return builds

    def test_tiles_and_constraints(self):
        tiles = ["ceil_div(M, T) * 2", "N / V"]
        self.store(
            constraints=["N % V == 0", "M * N < 240000 or T > 3"],
            local=[2, "V"],
            bounds_checked=True,
            **{"global": tiles},
        )
        self.build()
        self.assertGreater(len(self.assert_answers_as_the_library()), 2)
        first = self.read("tuned.h")
        self.assertLess(len(first), 50000)
        self.assertNotIn("math.h", first)
        self.build(compiler=("c++", "-std=c++17", "-xc++"))
        self.assertEqual(self.read("tuned.h"), first)
        self.assertEqual(self.by_header(TUNED[:1], "another"), [None])

    def test_stages_counts_macros_and_every_operation(self):
        scratch = buffer(
            "scratch", count="(M >> 1 | 2) + (N & 7) + (M - N) // T % 5 + 9", name="partial sums"
        )
        self.store(
            define={"N": "N", "PARTS": "max(M - 90, -N) // T", "NAME": "a{M}b"},
            constraints=[
                "floor(log2(M)) != 5 or V == 1",
                "N ** 2 / (M - 7.5) != 2 or T == 1",
                "M * 0.5 % 2.5 < 2 or T < 8",
            ],
            args=[buffer("out", count=1), scratch],
            stages=[
                {
                    "kernel": "first",
                    "global": ["round_up(M, T) * min(N, 64)"],
                    "local": ["min(N, 64) * T"],
                },
                {"kernel": "second", "global": ["N << V", "M", "abs(M - N) + 1"], "local": "auto"},
            ],
        )
        self.build("-DCOUNTS", "-lm")
        self.assert_answers_as_the_library()

    def test_each_device_gets_its_own(self):
        devices = ["b", "a", "ab", "é", "c"]
        for place, device in enumerate(devices):
            self.store(device, options=f"-DDEVICE={place}")
        self.build()
        for place, device in enumerate(devices):
            self.assertIn(f"-DDEVICE={place}", self.by_header([(77, 77)], device)[0]["options"])
        self.assertEqual(self.by_header([(77, 77)], "aa"), [None])

    def test_another_device_borrows_within_its_limits(self):
        devices = ["Mali-G52 r1p0", "Mali-G610", "Mali-T860", "NVIDIA A100", "NVIDIA H100 PCIe"]
        for device in devices:
            self.store(device, local=["T"], **{"global": ["T * N"]})
        self.build()
        for device, lender in {
            "Mali-G52 MC2": "Mali-G52 r1p0",
            "Immortalis-G715": "Mali-G610",
            "NVIDIA H100 80GB HBM3": "NVIDIA H100 PCIe",
            "NVIDIA H200": "NVIDIA H100 PCIe",
            "Tesla T4": "NVIDIA A100",
            "Mali-T860": "selected",
        }.items():
            self.assertEqual(self.by_header([(77, 77)], device)[0]["match"], lender, device)
        self.assertEqual(self.by_header([(77, 77)], "QUALCOMM Adreno(TM) 640"), [None])

        def launches(*limits):
            return self.by_header([(480, 480), (470, 470)], "Mali-G57", *limits)

        self.assertEqual(launches("1024,0"), launches())
        self.assertEqual([one["stages"][0][3][0] for one in launches()], [24, 24])
        for one in launches("16,0"):
            self.assertLessEqual(one["stages"][0][3][0], 16)
        self.assertNotEqual(launches("1024,1")[1]["options"], launches()[1]["options"])
        self.assertEqual(launches("0,0"), [None, None])

    def test_what_cannot_be_written_is_named_and_no_file_is_lost(self):
        export = ("db", "export", "db.json", "--format=c", "--out")
        self.suite(flatten(64))
        self.tune("--device=cpu", "--mode=rapid")
        self.assertIn(
            "no entry for a kernel of your own", self.lwstune(*export, "a.h", code=2).stderr
        )
        self.store()
        self.lwstune(*export, self.write("mine.h", "int x;"), code=2)
        self.assertEqual(self.read("mine.h"), "int x;")
        self.store(name="my_k")
        self.assertIn("would have one name in C", self.lwstune(*export, "a.h", code=2).stderr)


if __name__ == "__main__":
    unittest.main()
