load("//tools/rules:rules.bzl", "embedded", "library", "program")

package(default_visibility = [
    "//tuner:above",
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

program(
    name = "lookup_benchmark",
    srcs = ["lookup_benchmark.cc"],
    deps = [
        "//third_party:benchmark",
        "//tuner:lookup",
    ],
)
