load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:tuner_and_above"])

library(
    name = "selector",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:statistics",
        "//runtime/database",
        "//spec/kernel",
        "//tuner/findings",
        "//tuner/measure",
        "//tuner/search",
        "//workloads",
    ],
)
