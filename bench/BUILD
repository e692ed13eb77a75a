load("//tools/rules:rules.bzl", "embedded", "library", "program")

package(default_visibility = [
    "//cli:__pkg__",
    "//tests:__subpackages__",
])

embedded(
    name = "built_in_suites",
    srcs = glob(["suites/*.json"]),
    visibility = ["//visibility:private"],
)

library(
    name = "suite",
    srcs = ["suite.cc"],
    hdrs = ["suite.h"],
    deps = [
        ":built_in_suites",
        "//third_party:re2",
        "//tuner:workload",
    ],
)

library(
    name = "runner",
    srcs = [
        "case_bench.cc",
        "runner.cc",
    ],
    hdrs = [
        "case_bench.h",
        "runner.h",
    ],
    deps = [
        "//bench/results",
        "//third_party:benchmark",
        "//tuner:worker",
    ],
)

program(
    name = "lookup_benchmark",
    srcs = ["lookup_benchmark.cc"],
    deps = [
        "//third_party:benchmark",
        "//tuner:lookup",
    ],
)
