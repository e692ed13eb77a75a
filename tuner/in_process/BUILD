load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:tuner_and_above"])

# lwstune/autotune.h: search in the caller's process.
library(
    name = "in_process",
    srcs = glob(["*.cc"]),
    deps = [
        "//backends",
        "//base:cores",
        "//base:io",
        "//include:headers",
        "//kernels",
        "//runtime/database",
        "//runtime/launch",
        "//runtime/ops",
        "//tuner/case",
        "//workloads/kernel",
        "//workloads/op",
    ],
)
