load("//tools/rules:rules.bzl", "test")

test(
    name = "clock_test",
    srcs = ["clock_test.cc"],
    data = ["//tests/fake_driver:libfake_opencl.so"],
    deps = [
        "//tests:cases",
        "//tuner:autotune",
        "//workloads",
    ],
)

test(
    name = "family_test",
    srcs = ["family_test.cc"],
    deps = [
        "//formats/landscape",
        "//formats/suite",
        "//tests:cases",
        "//tuner/family",
        "//tuner/simulate",
    ],
)

test(
    name = "library_test",
    srcs = ["library_test.cc"],
    env = {"POCL_WORK_GROUP_SPECIALIZATION": "0"},
    deps = [
        "//runtime/database",
        "//tests:cases",
        "//tuner:autotune",
    ],
)

test(
    name = "noise_test",
    srcs = ["noise_test.cc"],
    data = ["//tests/fake_driver:libfake_opencl.so"],
    deps = [
        "//tests:cases",
        "//tests:scripted_host",
        "//tests/fake_driver:script",
        "//tuner/case",
        "//workloads/op",
    ],
)

test(
    name = "fleet_test",
    srcs = [
        "fleet_test.cc",
        "landscapes.h",
    ],
    deps = [
        "//tuner/case",
        "//tuner/simulate",
    ],
)

test(
    name = "search_test",
    timeout = "long",
    srcs = [
        "landscapes.h",
        "search_test.cc",
    ],
    deps = [
        "//base:statistics",
        "//formats/landscape",
        "//tests:cases",
        "//tuner/case",
        "//tuner/simulate",
    ],
)
