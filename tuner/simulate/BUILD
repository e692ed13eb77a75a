load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:tuner_and_above"])

library(
    name = "simulate",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//kernels/cpu",
        "//tuner/case",
        "//tuner/family",
        "//tuner/suite",
        "//workloads/replay",
    ],
)
