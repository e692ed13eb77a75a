load("//tools/rules:rules.bzl", "test")

test(
    name = "expression_test",
    srcs = ["expression_test.cc"],
    deps = [
        "//spec/expression",
        "//tests:cases",
    ],
)

test(
    name = "landscape_test",
    srcs = ["landscape_test.cc"],
    deps = [
        "//formats/landscape",
        "//tests:cases",
    ],
)

test(
    name = "landscape_formats_test",
    srcs = ["landscape_formats_test.cc"],
    deps = [
        "//formats/tuners",
        "//tests:cases",
    ],
)

test(
    name = "npy_test",
    srcs = ["npy_test.cc"],
    deps = [
        "//spec/kernel",
        "//tests:cases",
    ],
)

test(
    name = "precompiled_headers_test",
    srcs = ["precompiled_headers_test.cc"],
    deps = [
        "//backends/host/runner",
        "//tests:cases",
    ],
)

test(
    name = "python_expression_test",
    srcs = ["python_expression_test.cc"],
    deps = [
        "//formats/t1/python",
        "//spec/expression",
        "//tests:cases",
    ],
)

test(
    name = "space_test",
    srcs = ["space_test.cc"],
    deps = [
        "//tests:cases",
        "//workloads/kernel",
    ],
)

test(
    name = "suite_test",
    srcs = ["suite_test.cc"],
    deps = [
        "//bench/suites",
        "//tests:cases",
    ],
)
