"""Parameters of every kind, macros, variants and stages of a user's kernel.

The wrong settings do less work than the right one, so only a check can keep them from winning.
"""

import json
import struct
import subprocess
import unittest

from harness import ROOT, KernelTest

COPY = "y[i] = x[i];"
X = {"name": "x", "type": "f32", "count": "N", "role": "in"}
Y = {"name": "y", "type": "f32", "count": "N", "role": "out"}


class ParametersTest(KernelTest):
    def gives(self, value, body, **fields):
        """A case whose right output is `value` in every element."""
        self.write("want.bin", struct.pack("64f", *[value] * 64))
        self.case(body, args=[X, {**Y, "expected": "want.bin"}], local=[4], **fields)

    def test_names(self):
        self.gives(40000, "y[i] = (T)40000;", params={"T": ["short", "unsigned short", "char"]})
        self.assert_winner(
            {"T": "unsigned short"}, {"k T=short lws=4": "not 40000", "k T=char lws=4": "not 40000"}
        )

    def test_types_that_agree_are_all_timed_with_no_reference(self) -> None:
        self.case("ACC v = x[i]; y[i] = v + v;", params={"ACC": ["float", "double"]}, local=[4])
        self.assert_winner({}, {})
        self.assertEqual((self.entry()["candidates"], self.entry()["evaluated"]), (2, 2))

    def test_a_range_of_fractions_is_as_people_would_write_it(self) -> None:
        self.gives(1, "y[i] = S == 0.3;", params={"S": {"range": [0.1, 0.4, 0.1]}})
        self.assert_winner({"S": 0.3}, {"k S=0.1 lws=4": "is 0,", "k S=0.2 lws=4": "is 0,"})

    def test_a_source_may_be_a_raw_string_of_cpp(self) -> None:
        self.write("a.opencl", '// For #include "a.opencl"\r\nR"(\r\n#define ONE 1\r\n)"\r\n// End')
        self.write("b.opencl", 'R"cl(\n#if P == 2\n#error here\n#endif\n)cl";\n')
        sources = ["a.opencl", "b.opencl", "my kernels/k.cl"]
        self.gives(1, "y[i] = ONE;", source=sources, params={"P": [1, 2]})
        self.assert_winner({"P": 1}, {"k P=2 lws=4": "b.opencl:3"})

    def test_floats_reach_the_kernel_and_expressions(self):
        params = {"S": [0.25, 2.0, "0.5f", 8.5]}
        self.gives(0.5, "y[i] = 1 / S;", params=params, constraints=["S * 2 < 17"])
        self.assert_winner({"S": 2.0}, {"k S=0.25 lws=4": "is 4,", "k S=0.5f lws=4": "is 2,"})

    def test_a_false_flag_is_not_defined(self):
        self.gives(1, "#ifndef SKIP\ny[i] = 1;\n#endif", params={"SKIP": [True, False]})
        log = self.assert_winner({"SKIP": False}, {"k SKIP=true lws=4": "wrote nothing"})
        self.assertNotIn("only tests", log)

    def test_a_false_flag_is_0_where_the_source_needs_a_value(self):
        guarded = "#ifndef F\n#define F 1\n#endif\n", "y[i] = 0;\n#if F\ny[i] = 1;\n#endif"
        for prelude, body in [("", "y[i] = F;"), guarded]:
            self.gives(0, body, prelude=prelude, params={"F": [True, False]})
            self.assert_winner({"F": False}, {"k F=true lws=4": "is 1, not 0"})

    def test_a_default_is_the_baseline(self):
        params = {"P": {"range": [2, "N / 8", 2]}, "T": ["int", "float"]}
        self.case("y[i] = (T)x[i] * P;", params=params, default={"P": 4, "T": "float", "LWS_X": 16})
        self.tune("--mode=rapid")
        self.assertEqual(self.entry()["params"], {"P": 4, "T": "float"})
        flags = ["--processes=1", "--benchmark_min_time=0.001", "--out=out.json"]
        self.lwstune("bench", "suite.json", *flags)
        self.assertIn("k P=4 T=float lws=16", self.read("out.json"))

    def test_macros_sources_and_the_devices_limits(self):
        self.write("first/a.cl", '#include "h.h"\n')
        self.write("first/h.h", "#define TEN 10\n")
        self.gives(
            10 + 4 + 8 + 4 + 1,
            "y[i] = TEN + REST + A + vec_step(V) + 1;\n#if UNITS < 1\n#error\n#endif",
            source=["first/a.cl", "my kernels/k.cl"],
            params={"P": [8, 6, "MAX_GROUP_SIZE + 1"], "W": [4]},
            define={"A": "2 * REST", "REST": "N % P", "V": "float{W}", "UNITS": "COMPUTE_UNITS"},
            constraints=["REST <= P <= MAX_GROUP_SIZE and LOCAL_MEM_BYTES >= 2 ** 10"],
        )
        self.assert_winner({"P": 6}, {"k P=8 W=4 lws=4": "is 15, not 27"})
        self.write("first/h.h", "#define TEN (10)\n")
        self.assertNotIn("tuned already", self.tune().stderr)

    def test_a_list_of_sizes_gives_a_case_for_each(self):
        self.case(COPY, sizes=[{"N": 8, "M": 1}, {"N": [16, 32], "M": 2}], local=[4])
        self.tune()
        self.assertEqual(list(self.entries()), ["k_M=1_N=8", "k_M=2_N=16", "k_M=2_N=32"])

    def test_mistakes_are_named(self):
        doubling = {f"A{i + 1}": f"{{A{i}}}" * 2 for i in range(60)}
        million = {"range": [0, 10**6]}
        rivals = [{"name": name} for name in "abcde"]
        for fields, reason in [
            ({"params": {"P": ["16x"]}}, "field 'params': 'P': '16x' is not an expression"),
            ({"params": {"P": ['a"b']}}, "cannot be a macro's value"),
            ({"params": {"P": {"range": [4, 4]}}}, "the range is empty"),
            ({"params": {"P": {"range": [0, 1e12]}}}, "limit of 1000000 values"),
            ({"params": {"T": ["a", "b"]}, "global": ["N / T"]}, "whose values are names"),
            ({"params": {"P": [1, 2]}, "default": {"P": 3}}, "3 is not one of the parameter's"),
            ({"default": {"Q": 3}}, "field 'default': 'Q': it is not one of the parameters"),
            (
                {"params": {"P": [1, 2]}, "default": {"P": 2}, "constraints": ["P < 2"]},
                "field 'default': with these values, field 'constraints'",
            ),
            ({"define": {"A": "B + 1", "B": "A"}}, "'A' follows from itself"),
            ({"define": {"A": "fmax(x[i], 0)"}}, "give it as a -D in 'options'"),
            ({"define": {"F(a)": "a"}}, "give a macro with arguments in 'options'"),
            ({"define": {"A0": "a", **doubling}}, "'A17' is longer than the limit of 65536"),
            ({"params": dict.fromkeys("ABCDE", million)}, "limit of 4000000 values in all"),
            ({"params": {"A": million}, "variants": rivals}, "limit of 4000000 values in all"),
            ({"params": {"P": [1, 0]}, "define": {"A": "N / P"}}, "'A': the expression 'N / P'"),
            ({"params": {"P": [1.5]}, "global": ["P * 3"]}, "is the fraction 4.5"),
            ({"params": {"P": [1]}, "args": [{**X, "count": "P"}, Y]}, "may use only the sizes"),
        ]:
            with self.subTest(reason):
                self.case(COPY, **fields)
                log = self.tune(code=2).stderr
                self.assertIn("suite.json: case 1", log)
                self.assertIn(reason, log)


class VariantsTest(KernelTest):
    OTHERS = """
      kernel void lazy(global const float* x, global float* y) { y[get_global_id(0)] = 0; }
      kernel void from_image(write_only image1d_t y, int offset, read_only image1d_t x) {
        int i = get_global_id(0);
        write_imagef(y, i, read_imagef(x, i) + offset);
      }"""

    def variants(self, *variants, body=COPY, **fields):
        self.write("others.cl", self.OTHERS)
        self.case(body, variants=variants, **{"args": [X, Y], "local": [4], **fields})

    def images(self):
        row = {"image": "1d", "type": "f32", "width": "N / 4"}
        args = [{**row, "role": "out"}, {"type": "s32", "value": "P"}, {**row, "role": "in"}]
        fields = {"source": "others.cl", "kernel": "from_image", "global": ["N / 4"]}
        return {"name": "images", **fields, "args": args, "params": {"P": [1, 0]}}

    def test_variants_work_on_the_same_data_in_buffers_or_images(self):
        lazy = {"name": "lazy", "source": "others.cl", "kernel": "lazy"}
        self.variants(
            lazy,
            self.images(),
            reference={"source": "my kernels/k.cl", "kernel": "k"},
        )
        self.assert_winner({"P": 0}, {"lazy lws=4": "is 0, not", "images P=1 lws=4": "64 of 64"})
        self.assertEqual(self.entry()["variant"], "images")
        flags = ["--db=db.json", "--processes=1", "--benchmark_min_time=0.001"]
        self.assertIn("exact", self.lwstune("bench", "suite.json", *flags, code=1).stdout)

    def test_a_variant_need_not_repeat_an_init(self) -> None:
        self.write("x.bin", struct.pack("64f", *range(64)))
        for init in [{"file": "x.bin"}, {"range": [2, 3]}]:
            self.variants({"name": "plain"}, self.images(), args=[{**X, "init": init}, Y])
            self.assert_winner({}, {"images P=1 lws=4": "64 of 64"})
        longer = {"name": "longer", "args": [{**X, "count": 128}, Y]}
        self.variants({"name": "plain"}, longer, args=[{**X, "init": {"file": "x.bin"}}, Y])
        self.assertIn("argument 0: it needs an 'init'", self.tune(code=2).stderr)

    def test_a_variant_that_cannot_run_here_is_left_out(self):
        self.variants(
            {"name": "broken", "options": "-DBROKEN"},
            {"name": "wide", "constraints": ["N > 1000"]},
            {"name": "plain", "local": None},
            body="#ifdef BROKEN\n#error not here\n#endif\n" + COPY,
        )
        log = self.tune().stderr
        self.assertRegex(log, r"(?s)without variant 'broken'.*my kernels/k.cl:4.*not here")
        self.assertIn("without variant 'wide': field 'constraints'", log)
        self.assertEqual((self.entry()["variant"], self.entry()["candidates"]), ("plain", 7))

    def test_an_edit_to_any_variants_source_makes_the_entry_stale(self):
        self.variants({"name": "plain"}, self.images())
        self.tune()
        self.write("others.cl", self.OTHERS + "\n// edited")
        lookup = self.lwstune("db", "lookup", "db.json", "k_N=64", "--suite", "suite.json")
        self.assertIn("stale (source changed)", lookup.stdout)

    def test_mistakes_are_named(self):
        for other, reason in [
            ({"kernel": "k"}, "variant 2: field 'name': it is missing"),
            ({"name": "a"}, "another variant is named 'a'"),
            ({"name": "b", "sizes": {"N": 1}}, "field 'sizes': there is no such field"),
            ({"name": "b", "global": ["M"]}, "variant 'b': field 'global'"),
            ({"name": "b", "args": [X, {**Y, "count": 8}]}, "its number of elements must be"),
            ({"name": "b", "args": [X, {**Y, "role": "scratch"}]}, "it lacks an output"),
            ({"name": "b", "args": [X, Y, X]}, "variant 'b': field 'args': argument 2 is one too"),
            ({"name": "b", "kernel": "kk"}, "no kernel 'kk'"),
        ]:
            with self.subTest(reason):
                self.variants({"name": "a"}, other)
                self.assertIn(reason, self.lwstune("check", "suite.json", code=2).stderr)


class StagesTest(KernelTest):
    SOURCE = """
      kernel void spread(global const float* x, global float* t) {
        size_t i = get_global_id(0);
        for (int copy = 0; copy < COPIES; ++copy) {
          if (P != 1 || i > 0) t[i * COPIES + copy] = x[i];
        }
        if (P == 2) t[get_global_size(0) * COPIES] = 0;
      }
      kernel void gather(global const float* t, global float* y, int copies) {
        size_t i = get_global_id(0);
        y[i] = t[i * copies + copies - 1] + (get_local_size(0) == 2 ? 1 : 0);
      }"""

    def stages(self, second=None, **fields):
        self.write("k.cl", self.SOURCE)
        scratch = {"name": "t", "type": "f32", "count": "N * COPIES", "role": "scratch"}
        copies = {"type": "s32", "value": "COPIES"}
        stages = [
            {"kernel": "spread", "global": ["N"], "local": [4], "args": ["x", "t"]},
            {"kernel": "gather", "global": ["N"], "args": ["t", "y", copies], **(second or {})},
        ]
        case = {"source": "k.cl", "sizes": {"N": 64}, "args": [X, scratch, Y], "stages": stages}
        self.suite({**case, "params": {"COPIES": [1], "P": [0]}, **fields})

    def test_scratch_is_poisoned_and_guarded_at_each_candidates_size(self):
        params = {"COPIES": [2, 1, 3], "P": [0, 1, 2]}
        self.stages({"local": [8]}, params=params, constraints=["P == 0 or COPIES == 1"])
        rejected = {
            "spread COPIES=1 P=1 lws=4": "element 0 is -nan",
            "spread COPIES=1 P=2 lws=4": "past the end of argument 1 (t)",
        }
        self.assert_winner({"P": 0}, rejected)
        self.assertEqual(self.entry()["evaluated"], 5)

    def test_a_later_stages_local_size_is_searched(self):
        self.stages()
        self.assert_winner({}, {"spread COPIES=1 P=0 stage2.lws=2 lws=4": "64 of 64 differ"})
        self.assertEqual(self.entry()["candidates"], 7)

    def test_a_later_stage_may_leave_its_local_size_to_the_driver(self):
        self.stages({"local": "auto"})
        self.assert_winner({}, {})
        self.assertEqual(self.entry()["candidates"], 1)
        self.assertEqual([one["local"] for one in self.entry()["recipe"]["stages"]][1:], [None])

    def test_stages_are_checked_against_a_reference_of_one_kernel(self):
        self.write("plain.cl", "kernel void k(global float* x, global float* y) {\n")
        self.write("rest.cl", "y[get_global_id(0)] = x[get_global_id(0)]; }")
        reference = {"source": ["plain.cl", "rest.cl"], "kernel": "k", "global": ["N"]}
        self.stages(
            {"local": [8]},
            params={"COPIES": [1], "P": [1, 0]},
            reference={**reference, "args": ["x", "y"]},
        )
        self.assert_winner({"P": 0}, {"spread COPIES=1 P=1 lws=4": "element 0"})

    def test_mistakes_are_named(self):
        for second, reason in [
            ({"args": ["t", "z"]}, "stage 2: field 'args': argument 1: none of the case's"),
            ({"args": ["t", "y"]}, "stage 2: field 'args': argument 2 (copies) of gather"),
            ({"args": ["t", Y]}, "belongs in the case's 'args'"),
            ({"local": [5]}, "stage 2: fields 'global' and 'local': no launch is legal"),
            ({"kernel": "gatherr"}, "stage 2: the source has no kernel 'gatherr'"),
        ]:
            with self.subTest(reason):
                self.stages(second)
                self.assertIn(reason, self.tune(code=2).stderr)


class ReferenceTest(KernelTest):
    PLAIN = """kernel void plain(global const float* x, global float* y) {
      for (size_t i = get_global_id(0); i < 64; i += get_global_size(0)) y[i] = x[i];
    }
    """

    def test_a_constraint_on_the_local_size_does_not_bind_another_launch(self):
        for launch in ({"global": [1]}, {"global": [7], "local": "auto"}):
            reference = {"kernel": "plain", **launch}
            self.case(COPY, prelude=self.PLAIN, constraints=["LWS_X == 8"], reference=reference)
            self.assert_winner({}, {})

    def test_nor_does_local_memory_that_the_reference_lacks(self):
        tile = {"name": "tile", "type": "f32", "count": "LWS_X", "role": "local"}
        for launch in ({}, {"local": "auto"}):
            self.case(
                COPY,
                "global const float* x, global float* y, local float* tile",
                prelude=self.PLAIN,
                args=[X, Y, tile],
                constraints=["LWS_X == 8"],
                reference={"kernel": "plain", "global": [1], "args": ["x", "y"], **launch},
            )
            self.assert_winner({}, {})

    def test_it_takes_the_cases_global_size_though_the_first_variant_has_stages(self):
        staged = {"name": "staged", "stages": [{"kernel": "k", "global": ["N"], "local": [8]}]}
        self.case(COPY, prelude=self.PLAIN, variants=[staged], reference="plain")
        (case,) = self.cases()
        del case["kernel"]
        self.suite(case)
        self.assert_winner({}, {})

    def test_a_default_local_size_is_not_for_a_variant_whose_first_stage_has_its_own(self):
        stage = {"kernel": "k", "global": ["N"]}
        variants = [
            {"name": "fixed", "stages": [{**stage, "local": [8]}]},
            {"name": "free", "stages": [stage]},
        ]
        self.case(COPY, variants=variants, default={"LWS_X": 16})
        (case,) = self.cases()
        del case["kernel"], case["global"]
        self.suite(case)
        self.assert_winner({}, {})


class RequiredSizeTest(KernelTest):
    REQUIRED = "__attribute__((reqd_work_group_size(8, 1, 1)))"

    def test_auto_means_the_required_size(self):
        self.case("y[i] = x[i];", attribute=self.REQUIRED, local="auto")
        self.assert_winner({}, {})
        self.lwstune("bench", "suite.json", "--db", "db.json", "--processes=1")

    def test_a_stage_that_is_padded_to_it_must_state_it(self):
        def padded(**second):
            stages = [{"kernel": "k", "global": [60]}, {"kernel": "k", "global": [60], **second}]
            self.case(COPY, attribute=self.REQUIRED, bounds_checked=True, stages=stages)
            (case,) = self.cases()
            del case["kernel"], case["global"]
            self.suite(case)

        padded()
        self.assertIn("field 'local': it is needed", self.tune(code=2).stderr)
        padded(local=[8])
        self.assert_winner({}, {})
        self.assertEqual([one["global"] for one in self.entry()["recipe"]["stages"]], [[64], [64]])


class LargeGroupsTest(KernelTest):
    """On a driver that gives a limit of 8 work items for each kernel, and takes 32."""

    def setUp(self) -> None:
        super().setUp()
        self.env["OPENCL_LAYERS"] = str(ROOT / "tests/fake_driver/libunderstated_groups.so")

    def groups(self, **fields: object) -> str:
        self.case(COPY, params={"G": [8, 32, 64]}, default={"G": 32}, local=["G"], **fields)
        return self.assert_winner({}, {})

    def test_the_stated_limit_holds_unless_the_case_says_otherwise(self) -> None:
        self.assertRegex(self.groups(), "baseline is k G=8 lws=8: .* at most 8 .*'large_groups'")
        self.assertEqual(self.entry()["evaluated"], 1)

    def test_what_the_driver_takes_is_timed_and_what_it_refuses_is_no_fault(self) -> None:
        self.assertNotIn("cannot run", self.groups(large_groups=True))
        self.assertEqual(self.entry()["evaluated"], 2)

    def test_an_application_launches_the_winner_if_the_driver_takes_it(self) -> None:
        source = ROOT / "examples/kernels/saxpy.cl"
        (case,) = json.loads(source.with_suffix(".json").read_text())["cases"]
        fields = {"sizes": {"N": 1 << 20}, "params": {"VEC": [8]}, "large_groups": True}
        self.suite({**case, **fields, "source": str(source), "local": [32]})
        self.tune("--mode=rapid")
        database = json.loads(self.read("db.json"))
        (entry,) = database["devices"][0]["entries"].values()
        for size, answer in {32: "tuned", 64: "untuned"}.items():
            entry["lws"][0] = size
            self.write("db.json", json.dumps(database))
            command = [ROOT / "examples/saxpy_from_c", "db.json", source]
            output = subprocess.check_output(command, cwd=self.folder, env=self.env, text=True)
            self.assertEqual(output, f"{answer} -DVEC=8: the last y is 3145725\n")


if __name__ == "__main__":
    unittest.main()
