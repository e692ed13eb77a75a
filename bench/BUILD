load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/rules:rules.bzl", "library", "program")

library(
    name = "role",
    hdrs = [
        "role.h",
        "turn_order.h",
    ],
    visibility = ["//:bench_and_above"],
)

program(
    name = "lookup_benchmark",
    srcs = ["lookup_benchmark.cc"],
    deps = [
        "//base",
        "//base:io",
        "//runtime/database",
        "//third_party:benchmark",
        "//tuner:lookup",
    ],
)

program(
    name = "space_benchmark",
    srcs = ["space_benchmark.cc"],
    deps = [
        "//formats/suite",
        "//spec/kernel",
        "//workloads/kernel",
    ],
)

program(
    name = "launch_benchmark",
    srcs = ["launch_benchmark.cc"],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = [
        "//base",
        "//base:statistics",
    ],
)

cc_binary(
    name = "sgemm_benchmark",
    srcs = ["sgemm_benchmark.c"],
    copts = ["-std=c99"],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = ["//tuner:launch"],
)

program(
    name = "cpu_peers_benchmark",
    srcs = ["cpu_peers_benchmark.cc"],
    deps = [
        "//backends/host",
        "//base:statistics",
        "//bench/suites",
        "//runtime/ops",
        "//third_party:dl",
        "//workloads/op",
    ],
)
