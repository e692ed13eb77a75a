load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:tuner_and_above"])

library(
    name = "measure",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:statistics",
        "//workloads",
    ],
)
