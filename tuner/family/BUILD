load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:tuner_and_above"])

library(
    name = "family",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//runtime/database",
        "//tuner/case",
        "//tuner/findings",
        "//tuner/search",
        "//tuner/selector",
        "//workloads",
    ],
)
