"""What is refused, and what is not, from reading a kernel's source."""

import unittest

from harness import KernelTest, buffer

# More open conditions than are each tried both ways.
MANY = "".join(f"#ifdef cl_vendor_{i}\n#define HAS_{i}\n#endif\n" for i in range(9))


def arms(condition, first, second):
    return f"#if {condition}\n{first}\n#else\n{second}\n#endif"


class SourceTest(KernelTest):
    def check(self, refusal):
        log = self.lwstune("check", "suite.json", code=2 if refusal else 0)
        self.assertIn(refusal, log.stdout + log.stderr)


class OverridesTest(SourceTest):
    def check_each(self, preludes, refusal, **fields):
        fields = {"params": {"V": [4, 8]}, "local": [16], **fields}
        for prelude in preludes:
            with self.subTest(prelude):
                self.case("y[i] = x[i] + 0 * V;", prelude=prelude + "\n", **fields)
                self.check(refusal)

    def test_a_definition_that_nothing_can_avoid_is_refused(self):
        self.write("my kernels/v.h", "#if !defined(__V_H__)\n#define __V_H__\n#define V 1\n#endif")
        both = arms("defined(cl_khr_fp64)", "#define V 1", "#define V 2")
        preludes = [
            "#ifdef cl_khr_fp64\n#define V 1\n#else\n#define V 2\n#endif",
            arms("__OPENCL_VERSION__ > 100", both, "#define V 3"),
            arms("__OPENCL_VERSION__ > 100", "#define V 1", "#error too old"),
            MANY + both,
            "#if 1\n#define V 1\n#endif",
            "#define MODE 2\n#if MODE == 1\n#elif MODE == 2\n#define V 1\n#endif",
            "#if N > 32 && FROM_OPTIONS\n#define V 1\n#endif",
            "#ifdef V\n#undef V\n#define V 1\n#endif",
            '#include "v.h"\n#include "v.h"',
            "#ifdef __cplusplus\n#include <absent.h>\n#endif\n#define V 1",
        ]
        refusal = "defines the parameter V itself"
        self.check_each(preludes, refusal, define=["N"], options="-DFROM_OPTIONS")
        self.tune(code=2)
        self.check_each([both], "defines the macro V itself", params={}, define={"V": "N / 8"})
        sizes = {"N": 64, "V": 4}
        self.check_each([both], "defines the size V itself", params={}, sizes=sizes, define=["V"])

    def test_defaults_clamps_and_what_may_not_happen_are_legal(self):
        preludes = [
            "#ifndef V\n#define V 1\n#endif",
            "#if !defined(V)\n#define V 1\n#endif",
            arms("defined V", "", "#define V 1"),
            "#if V > 4\n#undef V\n#define V 4\n#endif",
            arms("V > 4", "#undef V\n#define V 8", "#undef V\n#define V 4"),
            "enum { kGiven = V };\n#undef V\n#define V kGiven",
            "#if 0\n#define V 1\n#endif",
            "#ifdef cl_vendor_absent\n#define V 1\n#endif",
        ]
        self.check_each(preludes, "")
        only = arms("defined(cl_khr_fp64)", "#define V 4", "#define V 4")
        self.check_each([only], "", params={"V": [4]})
        other = "#if W == 1\n#undef V\n#define V 1\n#endif"
        self.check_each([other], "", params={"V": [4, 8], "W": [1, 2]})
        flag = arms("defined(F)", "#undef F\n#define F 1", "#define F 0") + "\n#define V F"
        self.check_each([flag], "", params={"F": [True, False]})


class ImageCallsTest(SourceTest):
    HELPERS = """
      #define AT (int2)(0, 0)
      #define READ(kind, from) read_image##kind((from), AT).x
      float load(int unused, read_only image2d_t q) { return read_imagef(q, AT).x; }
      float outer(read_only image2d_t p, read_only image2d_t q) { return load(0, p) + READ(ui, q); }
    """

    def check_each(self, bodies, refusal, prelude="", **fields):
        image = {"image": "2d", "type": "u8", "channels": "rgba", "width": 8, "height": 1}
        fields["args"] = [{**image, "role": "in"}] * 2 + [buffer("out")]
        signature = "read_only image2d_t x, read_only image2d_t z, global float* y"
        for body in bodies:
            with self.subTest(body):
                self.case(body, signature, prelude=prelude + self.HELPERS, **fields)
                self.check(refusal)

    def test_the_wrong_function_is_found_through_helpers_and_macros(self):
        wrong = "y[i] = READ(f, x);"
        bodies = [
            "y[i] = load(0, x) + read_imageui(z, AT).x;",
            "y[i] = outer(x, z);",
            "y[i] = READ(f, x) + READ(ui, z) + get_image_width(x);",
            arms("FL", "y[i] = READ(ui, x);", wrong),
            arms("defined(cl_khr_fp64)", "y[i] = load(0, x);", wrong),
        ]
        refusal = "(x) of k: the source takes it with read_imagef"
        self.check_each(bodies, refusal, define={"FL": 0})
        self.check_each([wrong], refusal, MANY)
        self.check_each(["y[i] = outer(z, x);"], refusal.replace("(x)", "(z)"))

    def test_a_call_that_is_dead_or_takes_another_image_does_not_count(self):
        wrong, right = "y[i] = read_imagef(x, AT).x;", "y[i] = READ(ui, x);"
        bodies = [
            arms("FL", wrong, right),
            arms("FL", wrong, "y[i] = 0;"),
            arms("defined(cl_vendor_absent)", wrong, "y[i] = 0;"),
            f"if (FL) {wrong} else {right}",
            "y[i] = READ(ui, z) + get_image_width(x);",
        ]
        self.check_each(bodies, "", define={"FL": 0})
        macro = arms(
            "defined(cl_vendor_absent)", "#define GET read_imagef", "#define GET read_imageui"
        )
        self.check_each(["y[i] = GET(x, AT).x;"], "", MANY + macro)


if __name__ == "__main__":
    unittest.main()
