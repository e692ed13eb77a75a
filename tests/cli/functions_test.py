"""A user's C and C++ functions: calls, mistakes, faults and staleness."""

import json
import struct
import unittest

from harness import KernelTest, buffer

COUNT = {"type": "s32", "value": "N"}
ARGS = [buffer("in"), buffer("out"), COUNT]
SIGNATURE = "void f(const float* x, float* y, int n)"
DOUBLE = "for (int i = 0; i < n; ++i) y[i] = 2 * x[i];"


class FunctionTest(KernelTest):
    def function(self, text, file="f.cc", **fields):
        source = self.write(f"my code/{file}", text)
        case = {"source": source, "function": "f", "sizes": {"N": 1001}, "args": ARGS}
        self.suite({**case, **fields})

    def error(self, *flags, code=2):
        return self.lwstune("check", "suite.json", *flags, code=code).stderr

    def program(self, name, script):
        self.write(name, f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)
        return f"./{name}"

    def floats(self, *numbers):
        """A file of expected floats."""
        return self.write("expected.bin", struct.pack(f"{len(numbers)}f", *numbers))


class Calls(FunctionTest):
    def test_every_kind_of_argument_arrives(self):
        args = [
            {"type": "f32", "count": 4, "role": "in", "init": 3},
            {"fields": [{"type": "s16", "value": 5}, {"type": "f32", "value": 0.5}]},
            {
                "fields": [{"type": "u8", "init": 7}, {"type": "f32", "init": 2}],
                "count": 1,
                "role": "in",
            },
            {"role": "null"},
            {"type": "s32", "value": "-N"},
            {"type": "f32", "value": 0.25},
            {"type": "u8", "value": 1},
            {
                "type": "f32",
                "count": 7,
                "role": "out",
                "expected": self.floats(3, 5.5, 14, 1, -1001, 0.25, 1),
            },
        ]
        text = """
            #include <stdbool.h>
            #include <stdint.h>
            typedef struct { short a; float b; } Pair;
            struct Block { unsigned char c; float d; };
            static void f(const float rows[][2], const Pair pair,
                          const struct Block* __restrict block, void (*unused)(int, int),
                          int64_t wide, double fraction, bool flag, float* y) {
              y[0] = rows[1][1], y[1] = pair.a + pair.b, y[2] = block->c * block->d;
              y[3] = !unused, y[4] = wide, y[5] = fraction, y[6] = flag;
            }"""
        for file in ("f.c", "f.cc"):
            with self.subTest(file):
                self.function(text, file, args=args)
                self.assert_winner({}, {})

    def test_templates_overloads_references_and_defaults(self):
        text = """
            #include <numeric>
            #include <vector>
            namespace a::b {
            template <int kStep, class T> T sum(const T* x, int n) {
              const std::vector<T> copy(x, x + n);
              return std::accumulate(copy.begin(), copy.end(), T(kStep));
            }
            }
            float pick(const double*, int) { return 0; }
            float pick(const float* x, int n) { return a::b::sum<0>(x, n); }
            float last(const float& first, const long& n, int m = 0) { return first * n + m; }"""
        variants = [
            {"name": "template", "function": "a::b::sum<STEP>", "params": {"STEP": [0, 1]}},
            {"name": "overload", "function": "pick"},
            {"name": "default", "function": "last"},
        ]
        returns = {"type": "f32", "expected": self.floats(2002)}
        self.function(text, variants=variants, args=[buffer("in", init=2), COUNT], returns=returns)
        self.assert_winner({}, {"template STEP=1": "the result"})
        self.assertEqual((self.entry()["variant"], self.entry()["evaluated"]), ("default", 4))

    def test_options_follow_parameters_and_default_to_the_device(self):
        text = f"""
            #if !defined(__OPTIMIZE__) || (defined(__x86_64__) && !defined(__SSE4_2__))
            #error
            #endif
            {SIGNATURE} {{ for (int i = 0; i < n; ++i) y[i] = sizeof(TEXT) * x[i]; }}"""
        options = ["{LEVEL}", "-DTEXT='\"a b\"'"]
        self.function(text, "f.c", params={"LEVEL": ["", "-O0", "-O1"]}, options=options)
        self.assert_winner({}, {"f LEVEL=-O0": "failed to build"})
        self.assertNotIn("{", self.entry()["recipe"]["options"])
        self.function(text, options="-O{LEVEL}")
        self.assertIn("'{LEVEL}' is not one of the parameters", self.error())

    def test_a_reference_may_take_other_arguments(self):
        named = [{**arg, "name": name} for arg, name in zip(ARGS, "xyn", strict=True)]
        reference = {"function": "g", "args": ["n", "y", "x"]}
        text = f"{SIGNATURE} {{ for (int i = 0; i < n; ++i) y[i] = K * x[i]; }}"
        text += f"void g(int n, float* y, float* x) {{ {DOUBLE} }}"
        self.function(text, args=named, params={"K": [1, 2]}, reference=reference)
        self.assert_winner({"K": 2}, {"f K=1": "wrong output"})

    def test_an_updated_buffer_is_restored_for_every_call(self):
        text = "void f(int* y) { if (y[15] != 1) __builtin_trap();\n"
        text += "for (int i = 0; i < N; ++i) y[i] += K / K; }"
        for size, cold in ((16, False), (100000, False), (16, True)):
            with self.subTest(size=size, cold=cold):
                args = [buffer("inout", "s32", init=1, cold=cold)]
                self.function(
                    text, args=args, sizes={"N": size}, define=["N"], params={"K": [1, 2]}
                )
                self.assert_winner({}, {})
                self.lwstune("bench", "suite.json", "--db=db.json", "--cold", "--processes=1")

    def test_openmp(self):
        text = f"{SIGNATURE} {{\n#pragma omp parallel for num_threads(THREADS)\n{DOUBLE} }}"
        sizes = {"N": [1001, 2002]}
        self.function(text, "f.c", params={"THREADS": [2, 1, 3]}, options="-fopenmp", sizes=sizes)
        self.tune("--mode=rapid")
        self.assertEqual([entry.get("rejected", {}) for entry in self.entries().values()], [{}, {}])

    def test_a_precompiled_header_changes_nothing(self):
        """One parameter acts on a header, and one on the code between two."""
        self.write("my code/scale.h", "inline float scale() { return LATE == 3 ? 3 : 2; }\n")
        text = f"""
            #if CHECKED == 0
            #define NDEBUG
            #endif
            #include <algorithm>
            #include <cassert>
            #include "scale.h"
            {SIGNATURE} {{
              static_assert(LATE != 4, "four");
              assert(LATE != 5);
              std::transform(x, x + n, y, [](float v) {{ return scale() * v; }});
            }}"""
        self.function(text, params={"CHECKED": [0, 1], "LATE": [1, 2, 3, 4, 5]})
        rejected = {f"f CHECKED={on} LATE=3": "wrong output" for on in (0, 1)}
        rejected |= {f"f CHECKED={on} LATE=4": "failed to build" for on in (0, 1)}
        rejected["f CHECKED=1 LATE=5"] = "f.cc:10"
        self.assert_winner({}, rejected)

        compiler = self.program("logging", f'echo "$*" >> "{self.folder}/log"; exec cc "$@"')
        self.tune("--force", "--mode=exhaustive", "--jobs=1", "--compiler", compiler)
        self.assertEqual(self.read("log").count("c++-header"), 1)
        self.assertEqual(self.read("log").count(" -include "), 8)


class Mistakes(FunctionTest):
    def test_a_mismatch_names_the_argument(self):
        pair = {"fields": [{"type": "f32", "count": 3}], "count": 1, "role": "in"}
        vector = {"type": "f32", "value": [1, 2, 3, 4]}
        mistakes = [
            ("const double* x, float* y, int n", ARGS, r"0 \(x\).* another type than f32"),
            ("const float* x, int* y, int n", ARGS, r"1 \(y\).* another type than f32"),
            ("const float* x, const float* y, int n", ARGS, r"1 \(y\).* only reads it"),
            ("float x, float* y, int n", ARGS, r"0 \(x\).* takes no pointer"),
            ("float** x, float* y, int n", ARGS, r"0 \(x\).* another type than f32"),
            ("float* x, float* y, int* n", ARGS, r"2 \(n\).* takes a pointer here"),
            ("float* x, float* y, float n", ARGS, r"2 \(n\).* cannot hold s32"),
            ("float* x, float* y, short n", ARGS, "declared as 'short n'"),
            ("float* x, float* y", ARGS, "argument 2: the function takes fewer"),
            ("float* x, float* y, int n, int m", ARGS, "more arguments than these 3"),
            ("Two* x, float* y, int n", [pair, *ARGS[1:]], r"0 \(x\).* not of 12 bytes"),
            ("Two x, float* y, int n", [vector, *ARGS[1:]], r"0 \(x\).* not take 16 bytes"),
        ]
        for file in ("f.c", "f.cc"):
            for parameters, args, message in mistakes:
                with self.subTest(file=file, parameters=parameters):
                    text = f"typedef struct {{ float a, b; }} Two;\nvoid f({parameters}) {{}}"
                    self.function(text, file, args=args)
                    self.assertRegex(self.error(), message)
            self.function(SIGNATURE + "{}", file, returns={"type": "f32"})
            self.assertIn("field 'returns': the function returns nothing that f32", self.error())
            self.function(SIGNATURE + "{}", file, function="g")
            self.assertRegex(self.error(), "no function 'g'|'g' was not declared")
        self.function("#include <vector>\nvoid f(const std::vector<float>& x, float* y, int n) {}")
        self.assertIn("not plain data", self.error())
        self.function("template <class T> void f(const T* x, T* y, float* n) {}")
        self.assertIn("argument 2 (n): no overload", self.error())

    def test_what_only_a_kernel_has_is_refused(self):
        kernel = {"name": "b", "function": None, "kernel": "k", "global": 1}
        for fields, message in (
            ({"global": ["N"]}, "field 'global': a 'function' has none"),
            ({"function": "f(x); int g"}, "is not a function's name"),
            ({"args": [*ARGS, buffer("local")]}, "argument 3: a function takes no local memory"),
            ({"args": [buffer("in")]}, "give 'returns'"),
            ({"variants": [{"name": "a"}, kernel]}, "cannot have a 'kernel' too"),
        ):
            self.function(SIGNATURE + "{}", **fields)
            self.assertIn(message, self.error())

    def test_the_compiler_must_be_there_and_for_this_processor(self):
        self.function(f"{SIGNATURE} {{ {DOUBLE} }}")
        other = self.program("other", "echo riscv64-linux-gnu")
        self.assertIn("builds for riscv64, but the device is", self.error("--compiler", other))
        self.assertIn("runs only on cpu", self.error("--device=cl:0"))
        self.env["PATH"] = str(self.folder)
        self.assertIn("apt-get install g++", self.error(code=3))


class Faults(FunctionTest):
    def test_each_is_a_result_and_the_search_goes_on(self):
        faults = {
            'static_assert(K < 0, "no");': "failed to build",
            "*(volatile int*)nullptr = 1;": "crashed: Segmentation fault",
            "for (;;) keep = 1;": "hung",
            "exit(0);": "exited: code 0",
            'asm volatile(".byte 0x0f, 0x0b, 0, 0");': "crashed: Illegal instruction",
            'throw std::runtime_error("thrown");': "thrown",
            "keep = x[n];": "outside its buffers: past the end of argument 0 (x)",
            "keep = x[-1];": "outside its buffers: before the start of argument 0 (x)",
            "keep = x[n + 100000];": "outside its buffers",
            "y[n] = 0;": "outside its buffers: past the end of argument 1 (y)",
            "const_cast<float*>(x)[0] += 1;": "whose role is in",
            "return;": "wrote nothing",
            "if ((unsigned long)x % 16 != 0) --n;": "with buffers that are not aligned",
            "missing();": "failed to build",
        }
        # It is right, and must not be taken for a fault where a buffer ends at its guard page.
        aligned = "if ((unsigned long)x % 64 != 0) abort();"
        bodies = ["", *faults, aligned]
        arms = "".join(f"#if K == {i}\n{body}\n#endif\n" for i, body in enumerate(bodies))
        self.function(
            "#include <cstdlib>\n#include <stdexcept>\nvolatile float keep;\nvoid missing();\n"
            f"{SIGNATURE} {{\n{arms}{DOUBLE} }}",
            params={"K": list(range(len(bodies)))},
        )
        reasons = self.reasons(self.tune("--mode=exhaustive", "--timeout=1s").stderr)
        self.assertEqual(reasons.keys(), {f"f K={i + 1}" for i in range(len(faults))})
        for i, reason in enumerate(faults.values()):
            self.assertIn(reason, reasons[f"f K={i + 1}"])

    def test_a_baseline_that_crashes_gives_way(self):
        text = f"{SIGNATURE} {{ if (K == 0) __builtin_trap(); {DOUBLE} }}"
        self.function(text, params={"K": [0, 1]})
        self.assert_winner({"K": 1}, {"f K=0": "crashed"})

    def test_builds_share_no_state(self):
        """Neither a static of an inline function, nor the denormals that -ffast-math turns off."""
        text = f"""
            inline int& factor() {{ static int value = K; return value; }}
            {SIGNATURE} {{
              volatile float tiny = 1e-40f;
              for (int i = 0; i < n; ++i) y[i] = factor() / K * x[i] + (tiny * 2 > 0);
            }}"""
        self.function(text, params={"K": [1, 2], "MATH": ["", "-ffast-math"]}, options="{MATH}")
        self.assert_winner({}, {})


class Entries(FunctionTest):
    def setUp(self):
        super().setUp()
        self.function(f"{SIGNATURE} {{ {DOUBLE} }}", params={"LEVEL": [2, 3]}, options="-O{LEVEL}")

    def is_kept(self, *flags):
        return "tuned already" in self.tune("--mode=rapid", *flags).stderr

    def launch_source(self, *flags):
        self.lwstune(
            "bench", "suite.json", "--db=db.json", "--out=out.json", "--processes=1", *flags
        )
        return json.loads(self.read("out.json"))["benchmarks"][0]["launch_source"]

    def test_another_compiler_or_option_makes_one_stale(self):
        newer = self.program(
            "newer", '[ "$1" != --version ] || exec echo "cc (X) 99.1"; exec cc "$@"'
        )
        self.env["TMPDIR"] = str(self.folder / "tmp")
        (self.folder / "tmp").mkdir()
        self.assertFalse(self.is_kept())
        self.assertTrue(self.is_kept("--compiler=gcc"))
        self.assertEqual(self.launch_source(), "exact")
        self.assertNotEqual(self.launch_source("--compiler", newer), "exact")
        self.assertFalse(self.is_kept("--compiler", newer))
        self.assertIn("99.1", self.entry()["device_version"])
        self.suite({**self.cases()[0], "options": "-O{LEVEL} -funroll-loops"})
        self.assertFalse(self.is_kept("--compiler", newer))
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_so_does_a_header_that_an_option_names(self):
        text = f"void f();\n{SIGNATURE} {{ for (int i = 0; i < n; ++i) y[i] = A * B * x[i]; }}"
        self.function("#include <b.h>\n" + text, "f.c", options="-include a.h -isystem more")
        for a, b in ((1, 1), (2, 1), (2, 2)):
            self.write("a.h", f"#define A {a}\n")
            self.write("more/b.h", f"#define B {b}\n")
            self.assertFalse(self.is_kept())

    def test_a_suite_may_have_kernels_and_functions(self):
        function = self.cases()[0]
        self.case("y[i] = x[i];", local=[1])
        self.suite(function, *self.cases())
        self.assertIn("2 passed", self.error(code=0))
        self.tune("--mode=rapid")
        devices = json.loads(self.read("db.json"))["devices"]
        entries = {device["backend"]: list(device["entries"]) for device in devices}
        self.assertEqual(entries, {"cpu": ["f_N=1001"], "opencl": ["k_N=64"]})
        self.assertIn("--device cpu", self.lwstune("bench", "suite.json", code=2).stderr)
        self.assertEqual(self.launch_source("--device=cpu"), "exact")
        self.lwstune("report", "db.json", "out.json", "--out=report.html")
        self.assertIn("f_N=1001", self.read("report.html"))


if __name__ == "__main__":
    unittest.main()
