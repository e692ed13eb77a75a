load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "check",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends",
        "//backends:backend",
        "//backends/host",
        "//base",
        "//include:headers",
        "//spec/kernel",
        "//spec/source",
        "//workloads",
    ],
)
