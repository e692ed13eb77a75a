load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:tuner_and_above"])

library(
    name = "case",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:statistics",
        "//results:databases",
        "//runtime/database",
        "//third_party:fmt",
        "//tuner/measure",
        "//tuner/search",
        "//workloads",
    ],
)
