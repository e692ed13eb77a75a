load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:tuner_and_above"])

library(
    name = "search",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//include:headers",
        "//runtime/database",
        "//workloads",
    ],
)
