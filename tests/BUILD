load("//tools/rules:rules.bzl", "library")

package(default_visibility = [":__subpackages__"])

filegroup(
    name = "data",
    srcs = glob(["data/*"]),
)

library(
    name = "allocations",
    testonly = True,
    srcs = ["support/allocations.cc"],
    hdrs = ["support/allocations.h"],
    alwayslink = True,
)

library(
    name = "scripted_host",
    testonly = True,
    srcs = ["support/scripted_host.cc"],
    hdrs = ["support/scripted_host.h"],
    deps = ["//workloads"],
)

library(
    name = "cases",
    testonly = True,
    srcs = [
        "support/golden.cc",
        "support/random_case.cc",
    ],
    hdrs = [
        "support/cl_fixture.h",
        "support/golden.h",
        "support/mutate.h",
        "support/random_case.h",
        "support/scratch.h",
    ],
    copts = ["-O1"],
    data = [":data"],
    deps = [
        "//kernels",
        "//third_party:nettle",
    ],
)

# These take files from users or do their own pointer arithmetic, and need no OpenCL driver.
test_suite(
    name = "sanitized",
    tests = [
        "//tests/analysis:results_test",
        "//tests/base:read_text_test",
        "//tests/capture:verdict_test",
        "//tests/fuzz:replay_test",
        "//tests/kernels:cpu_variants_test",
        "//tests/runtime:database_test",
        "//tests/runtime:shipped_test",
        "//tests/spec:unions_test",
        "//tests/tuner:search_test",
        "//tests/workloads:expression_test",
        "//tests/workloads:landscape_formats_test",
        "//tests/workloads:landscape_test",
        "//tests/workloads:npy_test",
        "//tests/workloads:python_expression_test",
        "//tests/workloads:space_test",
        "//tests/workloads:suite_test",
    ],
)
