load("//tools/rules:rules.bzl", "library", "program", "test")

library(
    name = "simulated_gate",
    srcs = ["simulated_gate.cc"],
    hdrs = ["simulated_gate.h"],
    deps = [
        "//analysis/compare",
        "//base",
    ],
)

program(
    name = "gate_rates",
    srcs = ["gate_rates.cc"],
    deps = [
        ":simulated_gate",
        "//third_party:fmt",
    ],
)

test(
    name = "compare_test",
    srcs = ["compare_test.cc"],
    deps = [
        ":simulated_gate",
        "//analysis/compare",
        "//tests:cases",
    ],
)

test(
    name = "history_test",
    srcs = ["history_test.cc"],
    deps = ["//analysis/history"],
)

test(
    name = "results_test",
    srcs = ["results_test.cc"],
    deps = [
        "//analysis/compare",
        "//tests:cases",
    ],
)
